package result

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/internal/jsonout"
)

// WriteCSV writes each answer in VeloQ's layout: comment lines, a header of the rows' top-level fields in sorted order,
// and the rows, with exact numbers and nested values as JSON. An empty line separates answers.
func WriteCSV(w io.Writer, answers []Answer) error {
	var records [][]string
	for i, a := range answers {
		if i > 0 {
			records = append(records, nil)
		}
		comment := func(name, value string) {
			if value != "" {
				records = append(records, []string{csvText("# " + name + "=" + value)})
			}
		}
		comment("query", a.Name)
		comment("command", a.command())
		comment("trace", a.TracePath)
		if a.Error != nil {
			comment("error", a.Error.Code+": "+a.Error.Message)
		}
		var rows []jsonout.Object
		switch {
		case a.Table != nil:
			comment("count", fmt.Sprint(len(a.Table.Rows)))
			comment("total_matched", fmt.Sprint(a.Table.matched()))
			rows = a.Table.objects()
		case a.Data != nil:
			rows = []jsonout.Object{{{Name: "data", Value: a.Data}}}
		default:
			continue
		}
		grid, err := csvGrid(rows)
		if err != nil {
			return err
		}
		records = append(records, grid...)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvGrid(rows []jsonout.Object) ([][]string, error) {
	columns := map[string]int{}
	for _, row := range rows {
		for _, member := range row {
			columns[member.Name] = 0
		}
	}
	if len(columns) == 0 {
		columns["key"] = 0
	}
	header := slices.Sorted(maps.Keys(columns))
	for i, name := range header {
		columns[name], header[i] = i, csvText(name)
	}
	grid := [][]string{header}
	for _, row := range rows {
		record := make([]string, len(header))
		for _, member := range row {
			cell, err := csvCell(member.Value)
			if err != nil {
				return nil, err
			}
			record[columns[member.Name]] = cell
		}
		grid = append(grid, record)
	}
	return grid, nil
}

func csvCell(value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		return csvText(v), nil
	case int64, bool:
		return fmt.Sprint(v), nil
	}
	data, err := jsonout.Compact(value)
	if err != nil {
		return "", err
	}
	// Going through maps sorts the keys.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var sorted any
	if err := decoder.Decode(&sorted); err != nil {
		return "", err
	}
	if text, ok := sorted.(string); ok {
		return csvText(text), nil
	}
	data, err = jsonout.Compact(sorted)
	return semicolonFormula.ReplaceAllString(string(data), `\u003b$1`), err // JSON can spell the semicolon another way.
}

// semicolonFormula matches what would start a formula in a spreadsheet that splits lines at semicolons, as in much of Europe.
var semicolonFormula = regexp.MustCompile(`;([ "\\]*[=+\-@])`)

// csvText keeps text from acting on a terminal, and puts an apostrophe before what a spreadsheet would take for a formula.
func csvText(text string) string {
	text = semicolonFormula.ReplaceAllString(human.Plain(text), ";'$1")
	if start := strings.TrimLeft(text, " "); start != "" && strings.ContainsAny(start[:1], "=+-@") {
		return "'" + text
	}
	return text
}
