package document

import "strings"

// IsYAMLNamed reports whether path ends, in any letter case, in a lower-case stem such as ".veloq" and then ".yaml" or ".yml".
func IsYAMLNamed(path, stem string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, stem+".yaml") || strings.HasSuffix(path, stem+".yml")
}
