package diagnostics

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

var (
	githubLevels   = map[Severity]string{Error: "error", Warning: "warning"}
	githubData     = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// WriteGitHub writes each diagnostic as a workflow command, which GitHub Actions shows as an annotation.
func WriteGitHub(w io.Writer, files []File) error {
	out := bufio.NewWriter(w)
	for _, found := range findings(files) {
		place := found.place
		fmt.Fprintf(out, "::%s file=%s,line=%d,endLine=%d", cmp.Or(githubLevels[found.Severity], "notice"),
			githubProperty.Replace(Printable(filepath.ToSlash(place.Path))), place.Line, place.EndLine)
		if place.Line == place.EndLine { // Columns are refused on an annotation of several lines.
			fmt.Fprintf(out, ",col=%d,endColumn=%d", place.Column, place.EndColumn)
		}
		fmt.Fprintf(out, ",title=%s::%s\n", githubProperty.Replace(found.Code), githubData.Replace(found.messageAndHint()))
	}
	return out.Flush()
}

func (f finding) messageAndHint() string {
	if f.Hint == "" {
		return Printable(f.Message)
	}
	return Printable(f.Message) + "\n" + Printable(f.Hint)
}

// WriteGitHubFaults writes an error annotation for each failure that has no place in a document.
func WriteGitHubFaults(w io.Writer, faults []string) error {
	out := bufio.NewWriter(w)
	for _, fault := range faults {
		fmt.Fprintf(out, "::error::%s\n", githubData.Replace(Printable(fault)))
	}
	return out.Flush()
}
