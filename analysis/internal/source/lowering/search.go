package lowering

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

var searchVerb = source.Verb{
	Name:    "search",
	Doc:     "Lists TOSA operators in the order in which they were emitted, each with its origin.",
	Fields:  filterFields(),
	Limit:   100,
	Filters: axisNames(),
	Link:    linkRow,
	Bind: source.Funcs{
		Plan: func(_ context.Context, args schema.Args, from source.Trace) (relation.Relation, error) {
			t := from.(*trace)
			rel := relation.Relation{Columns: t.recordColumns()}
			for _, r := range t.filter(args, "") {
				rel.Rows = append(rel.Rows, t.recordCells(r))
			}
			return rel, nil
		},
		Headline: func(_ schema.Args, _ source.Trace, table *result.Table) string {
			return human.Plural(table.Matched, "operator")
		},
		Drill: func(_ schema.Args, _ source.Trace, table *result.Table, row int) (source.Starter, bool) {
			id, ok := table.Cell(row, "event_id").(int64)
			ids := []string{strconv.FormatInt(id, 10)}
			return source.Starter{Name: "record-" + ids[0], Comment: "All that one record says.", Verb: "inspect", Args: schema.Args{idsKey: ids}}, ok
		},
	}.Bind,
}

var keyColumn = relation.Col("key", result.Text, "Names the row.").Detailed()

// placeColumns say where a row's line is, for linkRow.
var placeColumns = []relation.Column{
	relation.Col("source", result.Text, "The code of that line at the time of the export."),
	relation.Col("file", result.Text, "The line's file, as it was recorded.").Detailed(),
	relation.Col("line_number", result.ID, "The line's number, from 1.").Detailed(),
}

func placeCells(r *record) []any {
	f := r.stack.user()
	if f == nil {
		return make([]any, len(placeColumns))
	}
	return []any{human.TextCell(f.Source), f.File, int64(f.Line)}
}

func linkRow(table *result.Table, row int) (result.SourceLine, bool) {
	file, ok := table.Cell(row, "file").(string)
	line, _ := table.Cell(row, "line_number").(int64)
	code, _ := table.Cell(row, "source").(string)
	return result.SourceLine{File: file, Line: int(line), Code: code}, ok
}

// recordColumns are a record's value on each axis, and its plain fields under the names that the file gives them.
func (t *trace) recordColumns() []relation.Column {
	origin := relation.Col("record_file", result.Text, "The file that holds the record.")
	origin.Detail = t.fileCount < 2
	columns := []relation.Column{keyColumn, origin, relation.Col("event_id", result.ID, "The record's number in its file.")}
	for _, a := range axes {
		column := relation.Col(strings.ReplaceAll(a.name, "-", "_"), result.Text, a.doc)
		column.Detail = a.name == "passes" || a.name == "call"
		columns = append(columns, column)
	}
	return slices.Concat(columns, placeColumns, []relation.Column{
		relation.Col("aten_info.node_name", result.Text, "The FX node after all passes.").Detailed(),
		relation.Col("aten_info.operator_name", result.Text, "That node's target.").Detailed(),
		relation.Col("tosa_info.node_name", result.Text, "The operator's first output tensor in the .tosa file.").Detailed(),
		relation.Col("tosa_info.operator_name", result.Text, "The TOSA operator as the file spells it.").Detailed(),
		relation.Col("tosa_info.operator_id", result.ID, "Its number in TOSA's schema.").Detailed(),
	})
}

func (t *trace) recordCells(r *record) []any {
	key := "record|" + strconv.Itoa(r.position)
	if t.fileCount > 1 {
		key += "|" + t.files[r]
	}
	cells := []any{key, human.TextCell(t.files[r]), numberCell(r.id)}
	for _, a := range axes {
		cells = append(cells, human.TextCell(a.value(t, r)))
	}
	var info tosa
	if r.tosa != nil {
		info = *r.tosa
	}
	return slices.Concat(cells, placeCells(r),
		[]any{human.TextCell(r.node.v), human.TextCell(r.operator.v), human.TextCell(info.output.v), human.TextCell(info.name.v), numberCell(info.id)})
}

func numberCell(n number) any {
	if !known(n.at) {
		return nil
	}
	return n.v
}
