package diagnostics

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"
)

// A File is one document of a report, with what was found in it.
type File struct {
	Path        string // As it is to be shown.
	Text        string
	Diagnostics []Diagnostic
	// Cited holds the other files that the diagnostics' related places lie in, by Related.Path.
	Cited map[string]File
}

// A Place is a span as reports give it: in lines and code points, counted from 1, with the end excluded.
type Place struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"end_line"`
	EndColumn int    `json:"end_column"`
}

// A Record is a diagnostic as JSON output has it.
type Record struct {
	Place
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
}

// Records returns the diagnostics of the files, each file's in the order of its text. It is never nil.
func Records(files []File) []Record {
	records := []Record{}
	for _, found := range findings(files) {
		records = append(records, Record{found.place, found.Severity, found.Code, found.Message, found.Hint})
	}
	return records
}

// WriteJSON writes {"diagnostics": [records]}.
func WriteJSON(w io.Writer, files []File) error {
	return writeJSON(w, map[string]any{"diagnostics": Records(files)})
}

func writeJSON(w io.Writer, value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(PrintableJSON(text.Bytes()))
	return err
}

// A finding is a diagnostic whose spans have become places.
type finding struct {
	Diagnostic
	lines   *Lines
	place   Place
	related []relatedPlace
}

type relatedPlace struct {
	Place
	message string
}

func findings(files []File) []finding {
	var all []finding
	for _, file := range files {
		own := NewLines(file.Text)
		cited := map[string]*Lines{}
		for path, other := range file.Cited {
			cited[path] = NewLines(other.Text)
		}
		byOffset := func(a, b Diagnostic) int { return cmp.Compare(a.Span.Start, b.Span.Start) }
		for _, d := range slices.SortedStableFunc(slices.Values(file.Diagnostics), byOffset) {
			found := finding{Diagnostic: d, lines: own, place: own.place(file.Path, d.Span)}
			for _, related := range d.Related {
				if related.Path == "" {
					found.related = append(found.related, relatedPlace{own.place(file.Path, related.Span), related.Message})
				} else if lines := cited[related.Path]; lines != nil {
					found.related = append(found.related, relatedPlace{lines.place(file.Cited[related.Path].Path, related.Span), related.Message})
				}
			}
			all = append(all, found)
		}
	}
	return all
}

func (l *Lines) place(path string, span Span) Place {
	start, end := l.Position(span.Start, CodePoints), l.Position(max(span.Start, span.End), CodePoints)
	return Place{path, start.Line + 1, start.Column + 1, end.Line + 1, end.Column + 1}
}
