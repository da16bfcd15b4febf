package result

import (
	"encoding/csv"
	"encoding/json"
	"io"

	"strings"

	"veloq-lsp/internal/jsonout"
)

// WriteFlatCSV writes the answers as one plain table, for a spreadsheet or a data frame: a header and the rows, with exact
// numbers. Each axis and each field of an object has a column; a list stays JSON. If there are several answers,
// the first column names each row's query.
func WriteFlatCSV(w io.Writer, answers []Answer) error {
	var header textTable
	var rows []map[int]any
	for _, a := range answers {
		flat, err := a.flatRows()
		if err != nil {
			return err
		}
		if len(answers) > 1 {
			header.index("query")
		}
		for _, name := range a.flatColumns() {
			header.index(name)
		}
		for _, fields := range flat {
			row := map[int]any{}
			for _, field := range fields {
				row[header.index(field.Name)] = field.Value
			}
			if len(answers) > 1 {
				row[0] = a.Name
			}
			rows = append(rows, row)
		}
	}
	if len(header.texts) == 0 {
		return nil
	}
	out, record := csv.NewWriter(w), make([]string, len(header.texts))
	for i, name := range header.texts {
		record[i] = csvText(name)
	}
	_ = out.Write(record) // Error reports the writer's first error.
	for _, row := range rows {
		for i := range record {
			var err error
			if record[i], err = csvCell(row[i]); err != nil {
				return err
			}
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

// flatName drops the prefix of an axis, unless another column has that name.
func (t *Table) flatName(column Column) string {
	if name, isAxis := strings.CutPrefix(column.Name, "axes."); isAxis && t.index(name) < 0 {
		return name
	}
	return column.Name
}

// flatColumns lists the columns that are known without the rows, so that an answer without any still has its header.
func (a Answer) flatColumns() (names []string) {
	if a.Table == nil {
		return nil
	}
	for _, column := range a.Table.Columns {
		if column.Type != JSON {
			names = append(names, a.Table.flatName(column))
		}
	}
	return names
}

func (a Answer) flatRows() (rows []jsonout.Object, err error) {
	if a.Table == nil {
		if a.Data == nil {
			return nil, nil
		}
		data, err := jsonout.Compact(a.Data)
		return []jsonout.Object{flatten(nil, "data", parseJSON(data))}, err
	}
	names := make([]string, len(a.Table.Columns))
	for i, column := range a.Table.Columns {
		names[i] = a.Table.flatName(column)
	}
	for _, cells := range a.Table.Rows {
		var row jsonout.Object
		for i, cell := range cells {
			if raw, ok := cell.(json.RawMessage); ok {
				cell = parseJSON(raw)
			}
			row = flatten(row, names[i], cell)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// flatten adds a value to a row: an object as a field for each of its members, such as by_type_ns.kernel.
func flatten(row jsonout.Object, name string, value any) jsonout.Object {
	switch value := value.(type) {
	case nil:
		return row
	case jsonout.Object:
		for _, member := range value {
			row = flatten(row, name+"."+member.Name, member.Value)
		}
		return row
	}
	return append(row, jsonout.Member{Name: name, Value: value})
}
