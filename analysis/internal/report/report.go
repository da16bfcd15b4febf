// Package report draws tables and charts as one self-contained HTML page.
//
// Geometry is in SVG attributes, as percentages, so that a chart fits any width without scaling its text and
// the page needs no inline style. The page is complete without its script, which adds sorting and zooming.
// The VS Code extension bundles report.css and report.js, and shows the page's main element in its panel.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strconv"
	"sync"
)

// A Page is a report. All its strings are plain text.
type Page struct {
	Title    string
	Notes    []Note // Those about no one answer.
	Sections []Section
}

// A Section is one answer. It has at most one kind of chart.
type Section struct {
	Name     string
	Subject  string // What was asked, and of which trace.
	Headline string
	Notes    []Note

	Bars   *Bars
	Series *Series
	Flames []*Flame

	Table   *Table
	Records [][]Field // For rows that read better downwards, and for an answer that is no table.
}

// Failed reports whether the section has an error.
func (s Section) Failed() bool {
	return slices.ContainsFunc(s.Notes, func(n Note) bool { return n.Error })
}

// A Field is one line of a record.
type Field struct {
	Depth       int
	Name, Value string
}

// A Note is an error or a warning.
type Note struct {
	Error               bool
	Code, Message, Hint string
	Line                int    // In the document, from 1; 0 if unknown.
	Quote               string // The text there.
}

// A Table is rows of formatted cells.
type Table struct {
	Columns []Column
	Rows    [][]Cell
	Caption string // How many rows these are, and of how many.
	Folded  bool   // Closed at first, because the chart says it better.
}

// A Column is a table's heading.
type Column struct {
	Heading, Doc string
	Numeric      bool
	Bars         bool
}

// A Cell is one value of a table.
type Cell struct {
	Text  string
	Full  string  // The whole or exact value, if Text is less.
	Prose bool    // Sentences, which wrap. Other text is cut where the room ends.
	Tail  bool    // Text that is cut loses its start, not its end.
	Key   string  // The number to sort by, in a numeric column.
	Bar   float64 // From 0 to 1, in a column with bars.
}

var (
	//go:embed *.tmpl
	templates embed.FS
	//go:embed report.css
	style string
	//go:embed report.js
	script string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.tmpl").Funcs(template.FuncMap{
		"percent": percent,
		"style":   func() template.CSS { return template.CSS(style) },
		// A whole element, because the template would strip the comments of a script and so change its digest.
		"script": func() template.HTML { return template.HTML("<script>" + script + "</script>") },
		"policy": func() string {
			return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + digest(style) + "; script-src " + digest(script)
		},
	}).ParseFS(templates, "*.tmpl"))
})

// Write writes the page. Its content security policy lets it load nothing, and run only its own script.
func (p Page) Write(w io.Writer) error {
	return pageTemplate().Execute(w, p)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// percent writes a fraction as an SVG length.
func percent(fraction float64) string {
	return strconv.FormatFloat(float64(int64(fraction*1e6+0.5))/1e4, 'f', -1, 64) + "%"
}
