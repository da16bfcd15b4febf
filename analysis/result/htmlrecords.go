package result

import (
	"encoding/json"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
	"veloq-lsp/internal/jsonout"
)

// htmlItems is the most rows of a table within a record.
const htmlItems = 200

// htmlRecords returns the rows as fields and values, or nil if they read better as a table.
func (a Answer) htmlRecords() (records []report.Record) {
	rows, _ := a.records(Layout{})
	for _, fields := range rows {
		var record report.Record
		for _, f := range fields {
			switch {
			case f.list != nil:
				record.Fields = append(record.Fields, report.Field{Depth: f.depth, Name: f.name, Table: a.itemTable(f.list)})
			case !f.listed && f.name != "key": // A key repeats the other fields.
				record.Fields = append(record.Fields, report.Field{Depth: f.depth, Name: f.name, Value: f.value})
			}
		}
		records = append(records, record)
	}
	return records
}

// itemTable lays out a list of objects, with a column for each of their members.
func (a Answer) itemTable(list []any) *report.Table {
	items := treeLines("", list)
	table := &report.Table{}
	if len(items) > htmlItems {
		table.Caption, items = human.Count(htmlItems)+" of "+human.Count(len(items)), items[:htmlItems]
	}
	var columns textTable
	for _, line := range items {
		object, _ := line.item.(jsonout.Object)
		for _, member := range object {
			if member.Name != "key" && member.Value != nil { // A key repeats the other members.
				columns.index(member.Name)
			}
		}
	}
	table.Rows = make([][]report.Cell, len(items))
	for i, name := range columns.texts {
		column := report.Column{Heading: spaced(title(name))}
		texts, keys := make([]string, len(items)), make([]string, len(items))
		for row, line := range items {
			object, _ := line.item.(jsonout.Object)
			if at := slices.IndexFunc(object, func(m jsonout.Member) bool { return m.Name == name }); at >= 0 && object[at].Value != nil {
				texts[row] = a.inline(name, object[at].Value)
				if number, ok := object[at].Value.(json.Number); ok {
					column.Numeric, keys[row] = true, number.String()
				}
			}
		}
		table.Columns = append(table.Columns, column)
		for row, cell := range textCells(texts) {
			if cell.Key = keys[row]; i == 0 {
				cell.Text = items[row].indent + cell.Text
			}
			table.Rows[row] = append(table.Rows[row], cell)
		}
	}
	return table
}
