// Package report draws tables and charts as one self-contained HTML page.
//
// Geometry is in SVG attributes, as percentages, so that a chart fits any width without scaling its text and
// the page needs no inline style. The script adds sorting and zooming, and draws timelines. Its source is in web/,
// and its bundle is checked in, so that building needs no Node.js. The VS Code extension uses the same source and
// style sheets, and shows the page's main element in its panel.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	Rejected bool     // The headline is a verdict against it.
	Scope    []string // What the figures are of, a fact each.
	Budgets  []Budget
	Notes    []Note

	Bars     *Bars
	Series   *Series
	Flames   []*Flame
	Roofline *Roofline
	Remarks  []string // Sentences that stand after the rows.
	// A timeline has too many rows for a table, so it stands alone.
	Timeline *Timeline

	Table   *Table
	Records []Record // For rows that read better downwards, and for an answer that is no table.
}

// Failed reports whether the section has an error, or a verdict against it.
func (s Section) Failed() bool {
	return s.Rejected || slices.ContainsFunc(s.Notes, func(n Note) bool { return n.Error })
}

// A Budget is one item of a query's expect, with its verdict.
type Budget struct {
	Met                 bool
	Mark, Item, Finding string
}

// A Record is a row as fields and values.
type Record struct {
	Fields []Field
	Link   *TimelineLink
}

// A Field is one entry of a record: a text, or a list of objects as a table.
type Field struct {
	Depth       int
	Name, Value string
	Table       *Table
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
	Links   []*TimelineLink // One for each row, if any row has one.
	Caption string          // How many rows these are, and of how many.
	Folded  bool            // Closed at first, because the chart says it better.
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
	Prose bool    // Sentences, which wrap between words.
	Long  bool    // A name that may wrap anywhere, so that all that tells it from its neighbours stays in view.
	Key   string  // The number to sort by, in a numeric column.
	Bar   float64 // From 0 to 1, in a column with bars.
}

var (
	//go:embed *.tmpl
	templates embed.FS
	//go:embed report.css
	pageStyle string
	//go:embed timeline.css
	timelineStyle string
	//go:embed report.bundle.js
	script string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	style := pageStyle + timelineStyle
	return template.Must(template.New("page.tmpl").Funcs(template.FuncMap{
		"percent":   percent,
		"breakable": breakable,
		"prose":     prose,
		"style":     func() template.CSS { return template.CSS(style) },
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

var codeSpan = regexp.MustCompile("`([^`]+)`")

// prose returns a message as HTML, in which what the message has between backticks is code.
func prose(message string) template.HTML {
	return template.HTML(codeSpan.ReplaceAllString(template.HTMLEscapeString(message), `<code class="quoted">$1</code>`))
}

// wordEnds are where a long name is best broken, since it has no spaces.
var wordEnds = strings.NewReplacer("_", "_<wbr>", "/", "/<wbr>", "::", "::<wbr>", "&lt;", "<wbr>&lt;")

// breakable returns a name as HTML that wraps between its words.
func breakable(name string) template.HTML {
	return template.HTML(wordEnds.Replace(template.HTMLEscapeString(name)))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// percent writes a fraction as an SVG length.
func percent(fraction float64) string {
	return strconv.FormatFloat(float64(int64(fraction*1e6+0.5))/1e4, 'f', -1, 64) + "%"
}
