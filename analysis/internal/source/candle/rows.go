package candle

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

// A column is a field of a verb's rows, and how to get it from a T.
// A cell may be a pointer, which is nil for what is unknown.
type column[T any] struct {
	relation.Column
	cell func(T) any
}

const identityColumn = "identity"

// tabulate makes a relation of the rows, in their order. If there is a name for each that another run would give it too,
// the relation can be compared with a baseline: rows of one name pair up in order.
func tabulate[T any](columns []column[T], rows []T, name func(T) string) (relation.Relation, error) {
	rel := relation.Relation{Rows: make([][]any, len(rows))}
	for _, c := range columns {
		c.Nullable = true
		rel.Columns = append(rel.Columns, c.Column)
	}
	if name != nil {
		rel.Columns = append(rel.Columns, relation.Column{Column: result.Column{Name: identityColumn, Type: result.Text}, Hidden: true})
		rel.Identity = relation.Ident(identityColumn)
	}
	seen := namesakes{}
	for i, row := range rows {
		cells := make([]any, len(rel.Columns))
		for j, c := range columns {
			var err error
			if cells[j], err = plainCell(c.Type, c.cell(row)); err != nil {
				return relation.Relation{}, fmt.Errorf("%s: %w", c.Name, err)
			}
		}
		if name != nil {
			cells[len(columns)] = seen.number(name(row))
		}
		rel.Rows[i] = cells
	}
	return rel, nil
}

// namesakes counts the uses of each name.
type namesakes map[string]int

// number makes a name unique by its position among those like it.
func (n namesakes) number(name string) string {
	n[name]++
	return name + "#" + strconv.Itoa(n[name])
}

// plainCell converts a value to the Go type of its column.
func plainCell(kind result.Type, cell any) (any, error) {
	v := reflect.Indirect(reflect.ValueOf(cell))
	switch {
	case !v.IsValid():
		return nil, nil
	case kind == result.JSON:
		return rawJSON(cell)
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return nil, fmt.Errorf("%d: %w", v.Uint(), relation.ErrOverflow)
	case v.CanUint():
		return int64(v.Uint()), nil
	case v.CanInt():
		return v.Int(), nil
	case v.Kind() == reflect.String:
		return v.String(), nil
	}
	return v.Interface(), nil
}

func rawJSON(value any) (json.RawMessage, error) { return evidence.JSON(value) }

// when returns a value if a condition holds, and else the unknown.
func when(condition bool, value any) any {
	if !condition {
		return nil
	}
	return value
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// plus adds as the format does: a sum saturates.
func plus(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

// tableOf returns a relation's rows as they are, for a document that shows them without a query.
func tableOf(rel relation.Relation) (*result.Table, error) {
	table := &result.Table{Matched: int64(len(rel.Rows)), Main: rel.Main, Chart: rel.Chart, Totals: map[string]any{}}
	for i, c := range rel.Columns {
		if c.Hidden {
			continue // It is the last.
		}
		table.Columns = append(table.Columns, c.Column)
		if c.Additive {
			total, err := rel.Total(i)
			if err != nil {
				return nil, err
			}
			table.Totals[c.Name] = total
		}
	}
	for _, row := range rel.Rows {
		table.Rows = append(table.Rows, row[:len(table.Columns)])
	}
	return table, nil
}
