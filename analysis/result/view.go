package result

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// The objects and the column that a comparison with a baseline adds to each row.
const (
	baselinePrefix = "baseline."
	deltaPrefix    = "delta."
	changePrefix   = "change_pct."
	statusColumn   = "status"
	inBoth         = "both" // The status of a row that both traces have.
)

// A shownColumn is a column as tables for people have it.
type shownColumn struct {
	Column
	Index int    // Of its cell in a row.
	Title string // Without the unit, which the cells carry.
}

// numeric reports whether the type's cells are numbers, which are aligned on the right.
func (t Type) numeric() bool { return t != Text && t != Boolean && t != JSON }

// shown returns the columns that people are shown, in order: those that are no detail and have a value in some row.
// Of a comparison it has the main column's baseline, delta and change, beside that column.
func (t *Table) shown() []shownColumn {
	compared := t.compared()
	var shown []shownColumn
	for i, column := range t.Columns {
		switch {
		case column.Name == compared && compared != "":
			shown = append(shown, shownColumn{column, i, title(column.Name)})
			for _, prefix := range []string{baselinePrefix, deltaPrefix, changePrefix} {
				if j := t.index(prefix + compared); j >= 0 {
					shown = append(shown, shownColumn{t.Columns[j], j, title(strings.TrimSuffix(prefix, "."))})
				}
			}
		case compared != "" && isComparison(column.Name):
		case compared != "" && column.Name == statusColumn:
			if t.anyCell(i, func(cell any) bool { return cell != inBoth }) {
				shown = append(shown, shownColumn{column, i, statusColumn})
			}
		case !column.Detail && (len(t.Rows) == 0 || t.anyCell(i, func(cell any) bool { return cell != nil })):
			shown = append(shown, shownColumn{column, i, title(column.Name)})
		}
	}
	// Two columns that differ only in their unit, such as idle_ns and idle_pct, must not share a title.
	for i, column := range shown {
		twin := func(other shownColumn) bool { return other.Title == column.Title && other.Type != Percent }
		if column.Type == Percent && slices.ContainsFunc(shown, twin) {
			shown[i].Title += " %"
		}
	}
	return shown
}

// compared returns the column whose comparison with the baseline is shown, or "" without a baseline.
func (t *Table) compared() string {
	if t.index(deltaPrefix+t.Main) >= 0 {
		return t.Main
	}
	for _, column := range t.Columns {
		if name, ok := strings.CutPrefix(column.Name, deltaPrefix); ok && t.index(name) >= 0 {
			return name
		}
	}
	return ""
}

func isComparison(column string) bool {
	return isChange(column) || strings.HasPrefix(column, baselinePrefix)
}

func isChange(column string) bool {
	return strings.HasPrefix(column, deltaPrefix) || strings.HasPrefix(column, changePrefix)
}

func (t *Table) index(column string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
}

func (t *Table) anyCell(column int, test func(cell any) bool) bool {
	return slices.ContainsFunc(t.Rows, func(row []any) bool { return test(row[column]) })
}

func title(column string) string {
	name := strings.TrimPrefix(column, "axes.")
	for _, unit := range []string{"_ns", "_pct", "_bytes"} {
		name = strings.TrimSuffix(name, unit)
	}
	return human.Plain(cmp.Or(name, column))
}

// Format writes one cell of the answer for people: a number with its unit, a change with its sign, and a timestamp
// as an offset from the trace's origin. An unknown cell is empty. Text is returned whole and unescaped.
func (a Answer) Format(column Column, cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case json.RawMessage:
		return string(v)
	case int64, float64:
		if isChange(column.Name) && human.Float(cell) > 0 {
			return "+" + a.formatNumber(column.Type, cell)
		}
		return a.formatNumber(column.Type, cell)
	}
	return fmt.Sprint(cell)
}

func (a Answer) formatNumber(typ Type, cell any) string {
	value := human.Float(cell)
	whole, isWhole := cell.(int64)
	switch {
	case typ == Duration:
		return human.Duration(value)
	case typ == Bytes:
		return human.Bytes(value)
	case typ == Percent && math.Abs(value) < 1000: // With one decimal each, a column of them lines up.
		return fmt.Sprintf("%.1f%%", value)
	case typ == Percent:
		return human.Percent(value)
	case typ == Timestamp && isWhole:
		if a.TraceSpan != nil {
			whole -= a.TraceSpan.Origin
		}
		// Three significant digits would not tell neighbours apart.
		micros, sign := int64(math.Round(math.Abs(float64(whole))/1e3)), ""
		if whole < 0 {
			sign = "-"
		}
		return fmt.Sprintf("%s%s.%03d ms", sign, human.Count(micros/1000), micros%1000)
	case typ == Number && isWhole:
		return human.Count(whole)
	case typ == Number:
		return human.Count(value)
	}
	return fmt.Sprint(cell)
}
