// Package output lists the formats in which answers are written, for the command line and the language server alike.
// JSON is not among them, since each command has a JSON document of its own.
package output

import (
	"cmp"
	"io"
	"slices"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Content is what a format writes.
type Content struct {
	Answers []result.Answer
	File    diagnostics.File // The document that asked for the answers; zero for a one-query command.
	Layout  result.Layout
	Trace   string // If the user named a trace and no document, its path. A report then has that for its title.
}

// A Format is one way to write answers.
type Format struct {
	Name    string
	Aliases []string
	// OneQuery marks the formats that a one-query command offers too.
	OneQuery bool
	// Terminal marks the format that is laid out for the user's terminal, with the diagnostics below it.
	Terminal bool
	// FailsWithEnvelope marks VeloQ's formats, in which a one-query command that fails writes a JSON envelope.
	FailsWithEnvelope bool
	// AllRows marks an export: it is given all the rows of each query that sets no limit.
	AllRows bool
	Write   func(io.Writer, Content) error
}

var formats = []Format{
	{
		Name: "table", Aliases: []string{"tbl", "text"}, OneQuery: true, Terminal: true, FailsWithEnvelope: true,
		Write: func(w io.Writer, c Content) error { return result.WriteText(w, c.Answers, c.Layout) },
	},
	{
		Name: "csv", OneQuery: true, FailsWithEnvelope: true,
		Write: func(w io.Writer, c Content) error { return result.WriteCSV(w, c.Answers) },
	},
	{
		Name:  "markdown",
		Write: func(w io.Writer, c Content) error { return result.WriteMarkdown(w, c.Answers, c.Layout) },
	},
	{
		Name: "html", OneQuery: true,
		Write: func(w io.Writer, c Content) error {
			c.File.Path = cmp.Or(c.Trace, c.File.Path)
			return result.WriteHTML(w, c.File, c.Answers)
		},
	},
	{
		Name: "flat-csv", OneQuery: true, AllRows: true,
		Write: func(w io.Writer, c Content) error { return result.WriteFlatCSV(w, c.Answers) },
	},
	{
		Name: "perfetto", OneQuery: true, AllRows: true,
		Write: func(w io.Writer, c Content) error { return result.WritePerfetto(w, c.Answers) },
	},
}

// Find returns the format with this name or alias.
func Find(name string) (Format, bool) {
	for _, format := range formats {
		if format.Name == name || slices.Contains(format.Aliases, name) {
			return format, true
		}
	}
	return Format{}, false
}

// Names lists all the formats, the one for terminals first.
func Names() (names []string) {
	for _, format := range formats {
		names = append(names, format.Name)
	}
	return names
}

// OneQueryNames lists the formats of a one-query command.
func OneQueryNames() (names []string) {
	for _, format := range formats {
		if format.OneQuery {
			names = append(names, format.Name)
		}
	}
	return names
}
