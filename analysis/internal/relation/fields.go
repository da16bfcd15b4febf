package relation

import (
	"slices"

	"veloq-lsp/analysis/result"
)

// A Field is a column, and how to get its cell from a row of type T.
type Field[T any] struct {
	Column
	Cell func(T) any
}

// Of returns the field of a column whose cells come from a function. They must be of the Go type that the column's
// result.Type names, or nil for what is unknown.
func Of[T any](column Column, cell func(T) any) Field[T] { return Field[T]{column, cell} }

// Fields are the columns of a table whose rows are of type T.
type Fields[T any] []Field[T]

// Columns returns the columns alone.
func (fields Fields[T]) Columns() []Column {
	columns := make([]Column, len(fields))
	for i, field := range fields {
		columns[i] = field.Column
	}
	return columns
}

// Without returns the fields less the one with this name.
func (fields Fields[T]) Without(name string) Fields[T] {
	return slices.DeleteFunc(slices.Clone(fields), func(field Field[T]) bool { return field.Name == name })
}

// Cells returns the cells of each row.
func (fields Fields[T]) Cells(rows []T) [][]any {
	table, cells := make([][]any, len(rows)), make([]any, len(rows)*len(fields))
	for i, row := range rows {
		table[i], cells = cells[:len(fields):len(fields)], cells[len(fields):]
		for j, field := range fields {
			table[i][j] = field.Cell(row)
		}
	}
	return table
}

// Tabulate returns the relation of the rows, in their order.
func (fields Fields[T]) Tabulate(rows []T) Relation {
	return Relation{Columns: fields.Columns(), Rows: fields.Cells(rows)}
}

// Integer returns a field of integers for a table that only SQL reads.
func Integer[T any](name string, cell func(T) any) Field[T] {
	return Of(Col(name, result.Number, ""), cell)
}

// Text returns a field of texts for a table that only SQL reads.
func Text[T any](name string, cell func(T) any) Field[T] { return Of(Col(name, result.Text, ""), cell) }
