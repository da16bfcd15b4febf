package result

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
	"veloq-lsp/diagnostics"
)

const (
	htmlRows      = 2000 // The most rows of one table: a browser lays out more too slowly to follow typing.
	htmlCellWidth = 400
	htmlNameWidth = 80

	unwrappedNameWidth = 28  // A longer name in a table may wrap,
	wrappedNameWidth   = 120 // and is shortened to this.
)

// WriteHTML writes a document's answers as one page with their charts and sortable tables, and its errors and warnings.
// The page loads nothing, and follows the reader's light or dark theme.
func WriteHTML(w io.Writer, file diagnostics.File, answers []Answer) error {
	general, notes := reportNotes(file, answers)
	page := report.Page{Title: human.Plain(filepath.Base(file.Path)), Notes: general}
	timelines := shownTimelines(answers)
	for i, a := range answers {
		section := a.section(notes[i])
		a.linkToTimelines(&section, timelines)
		page.Sections = append(page.Sections, section)
	}
	return page.Write(w)
}

func (a Answer) section(notes []report.Note) report.Section {
	section := report.Section{Name: human.Plain(a.Name), Subject: human.Plain(human.Join(a.Verb, a.TracePath)), Headline: human.Plain(a.wideHeadline()), Notes: notes}
	section.Rejected, section.Budgets = a.Failed(), htmlBudgets(a.Budgets)
	if section.Scope = a.plainScope(); len(section.Scope) > 0 {
		section.Subject = human.Plain(a.Verb)
	}
	for _, remark := range a.Remarks {
		section.Remarks = append(section.Remarks, human.Plain(remark))
	}
	if section.Timeline = a.timelineChart(); section.Timeline != nil {
		return section
	}
	if a.Table != nil && len(a.Table.Rows) > 0 {
		section.Bars, section.Series, section.Flames = a.barChart(), a.seriesChart(), a.flameCharts()
		section.Roofline = a.rooflineChart()
	}
	if section.Records = a.htmlRecords(); a.Table != nil && section.Records == nil {
		section.Table = a.htmlTable()
		section.Table.Folded = section.Series != nil || section.Flames != nil || a.Table.Chart.isStacked() && section.Bars != nil && (section.Bars.Dense() || a.Table.hasManyRanks())
	}
	return section
}

func (a Answer) htmlTable() *report.Table {
	t := a.Table
	rows := t.Rows[:min(len(t.Rows), htmlRows)]
	table := &report.Table{Caption: rowCount(len(rows), t), Rows: make([][]report.Cell, len(rows))}
	if table.Caption == "" {
		table.Caption = human.Plural(len(rows), "row")
	}
	for _, column := range t.htmlColumns() {
		longest := 0.0
		if column.Name == t.Main && column.Type.numeric() && len(rows) > 1 && !t.Chart.isStacked() {
			for _, row := range rows {
				longest = max(longest, magnitude(row[column.Index]))
			}
		}
		table.Columns = append(table.Columns, report.Column{
			Heading: spaced(column.Title), Doc: column.Doc, Numeric: column.Type.numeric(), Bars: longest > 0,
		})
		texts := a.texts(column.Index, len(rows))
		for i, text := range texts {
			if column.Name == statusColumn && text == inBoth { // Only the exceptions are worth reading.
				texts[i] = ""
			}
		}
		if !column.Type.numeric() {
			for i, cell := range textCells(texts) {
				table.Rows[i] = append(table.Rows[i], cell)
			}
			continue
		}
		for i, row := range rows {
			cell := a.numberCell(column.Column, row[column.Index], texts[i])
			if longest > 0 {
				cell.Bar = magnitude(row[column.Index]) / longest
			}
			table.Rows[i] = append(table.Rows[i], cell)
		}
	}
	return table
}

// texts formats a column's first cells.
func (a Answer) texts(column, rows int) []string {
	texts := make([]string, rows)
	for row := range texts {
		texts[row] = human.Plain(a.Format(a.Table.Columns[column], a.Table.Rows[row][column]))
	}
	return texts
}

// textCells returns a column's cells. A name is shortened to what tells it from the others, and then wraps rather than be cut.
func textCells(texts []string) []report.Cell {
	cells := make([]report.Cell, len(texts))
	for i, short := range human.Names(texts, wrappedNameWidth) {
		whole := texts[i]
		if isProse(whole) {
			cells[i] = report.Cell{Text: human.Cut(whole, htmlCellWidth), Prose: true}
		} else {
			cells[i] = report.Cell{Text: short, Long: len(short) > unwrappedNameWidth}
		}
		if cells[i].Text != whole || cells[i].Long {
			cells[i].Full = whole
		}
	}
	return cells
}

// isProse tells sentences from signatures and call paths, which have spaces too.
func isProse(text string) bool {
	return len(text) > roomyText && strings.Count(text, " ") > len(text)/10 && !human.EndTells(text) && human.Name(text, 0) == text
}

// htmlColumns puts the main figure's share right after it and its comparison, since the last columns may be out of view.
func (t *Table) htmlColumns() []shownColumn {
	columns := t.shown()
	named := func(name string) int {
		return slices.IndexFunc(columns, func(c shownColumn) bool { return c.Name == name })
	}
	main, share := named(t.Main), named("share_pct")
	if main < 0 || share <= main {
		return columns
	}
	to, moved := main+1, columns[share]
	for isComparison(columns[to].Name) {
		to++
	}
	return slices.Insert(slices.Delete(columns, share, share+1), to, moved)
}

func (a Answer) numberCell(column Column, value any, text string) report.Cell {
	cell := report.Cell{Text: text}
	switch value := value.(type) {
	case int64:
		if unit := map[Type]string{Duration: " ns", Timestamp: " ns", Bytes: " bytes"}[column.Type]; unit != "" {
			cell.Full = human.Count(value) + unit
		}
		if column.Type == Timestamp && a.TraceSpan != nil {
			value -= a.TraceSpan.Origin // JavaScript's numbers cannot hold nanoseconds since the epoch.
		}
		cell.Key = fmt.Sprint(value)
	case float64:
		if magnitude(value) > 0 || value == 0 {
			cell.Key = fmt.Sprint(value)
		}
	}
	return cell
}

// spaced writes a column's title as words, which may wrap.
func spaced(title string) string {
	return strings.NewReplacer("_", " ", " %", "\u00a0%").Replace(title)
}

// magnitude returns the size of a numeric cell, or 0 if it has no finite one.
func magnitude(cell any) float64 {
	if v := math.Abs(human.Float(cell)); v <= math.MaxFloat64 {
		return v
	}
	return 0
}

// hasColumns reports whether the table has all these columns, and there are some.
func (t *Table) hasColumns(names ...string) bool {
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return t.index(name) < 0 })
}
