package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A pattern is a file, folder or glob, with ~ and ${VAR} expanded.
type pattern struct {
	written    string
	expanded   string // With forward slashes.
	expansions []expansion
}

type expansion struct{ written, value string }

var (
	expandable = regexp.MustCompile(`^~(?:/|$)|\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	remote     = regexp.MustCompile(`^([\\/]{2}|[A-Za-z][A-Za-z0-9+.-]+://)`)
)

func expand(written string) (pattern, error) {
	p := pattern{written: written}
	var failure error
	p.expanded = expandable.ReplaceAllStringFunc(filepath.ToSlash(written), func(token string) string {
		var value, slash string
		if token[0] == '~' {
			token, slash = "~", token[1:]
			value, _ = os.UserHomeDir()
		} else {
			value = os.Getenv(token[2 : len(token)-1])
		}
		if value == "" && failure == nil {
			failure = fmt.Errorf("%s is not set", token)
		}
		value = filepath.ToSlash(value)
		p.expansions = append(p.expansions, expansion{token, value})
		return value + slash
	})
	return p, failure
}

// isRemote reports whether the pattern is a URL or a UNC path. On Windows, merely looking at one sends credentials.
func (p pattern) isRemote() bool {
	volume := filepath.VolumeName(filepath.FromSlash(p.expanded))
	return remote.MatchString(p.written) || len(volume) > len("C:") ||
		remote.MatchString(p.expanded) && p.expanded[0] != '/' // A variable that holds / may lead to two of them.
}

// label returns a path that the pattern led to as the user would write it, with nothing expanded.
func (p pattern) label(path string) string {
	if path == p.expanded {
		return p.written
	}
	var label strings.Builder
	rest := path
	for _, e := range p.expansions {
		before, after, found := strings.Cut(rest, e.value)
		if !found { // The variable held a glob.
			return fmt.Sprintf("%s (%s)", p.written, filepath.Base(path))
		}
		label.WriteString(before + e.written)
		rest = after
	}
	return label.String() + rest
}
