package locate

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"veloq-lsp/internal/folder"
)

// maxOffered is the most entries of one folder that completion looks at.
const maxOffered = 2000

// traceName matches the names that traces have. Only the content tells for sure, but completion cannot read every file.
var traceName = regexp.MustCompile(`(?i)\.(jsonl?|gz|trace|sqlite|nsys-rep)$`)

// Entries lists the folders and the likely traces that may follow the last slash of a path that is being typed.
// Each has the path's folder as it was typed, and a folder ends in a slash.
func Entries(dir, typed string) (entries []string) {
	written := typed[:strings.LastIndex(typed, "/")+1]
	p, err := expand(written)
	if err != nil || p.isRemote() {
		return nil
	}
	path := filepath.FromSlash(p.expanded)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	found, _ := folder.List(path, maxOffered) // A folder that cannot be read has nothing to offer.
	for _, entry := range found {
		info, err := os.Stat(filepath.Join(path, entry.Name())) // It follows links, which runs' folders often are.
		switch {
		case err != nil || folder.Skipped(entry.Name()):
		case info.IsDir():
			entries = append(entries, written+entry.Name()+"/")
		case traceName.MatchString(entry.Name()):
			entries = append(entries, written+entry.Name())
		}
	}
	return entries
}
