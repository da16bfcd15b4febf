// Package result holds the plain values that an analysis hands out, and their renderings.
package result

import "slices"

// Type says what a column's cells hold, and so their unit. A cell of any type may be nil: unknown.
type Type string

// The column types. The cells of a numeric type are int64, or float64 after a division.
const (
	Text      Type = "text"      // string
	Boolean   Type = "boolean"   // bool
	JSON      Type = "json"      // json.RawMessage
	ID        Type = "id"        // A number that names something, such as a rank. Never summed or compared.
	Number    Type = "number"    // A count or a plain quantity.
	Duration  Type = "duration"  // Nanoseconds.
	Timestamp Type = "timestamp" // Nanoseconds on the trace's clock.
	Bytes     Type = "bytes"
	Percent   Type = "percent" // 0 to 100.
)

// A Column describes one field of a table's rows.
type Column struct {
	// Name is the JSON field. A dot nests it: "axes.name" is the field name of the object axes.
	Name string `json:"name"`
	Type Type   `json:"type"`
	Doc  string `json:"doc,omitempty"`
	// Detail marks a column that programs get and tables for people leave out.
	Detail bool `json:"detail,omitempty"`
	// Nullable marks a column whose unknown cells are null in JSON. Otherwise they are left out.
	Nullable bool `json:"-"`
}

// A Table is the rows of an answer. It is immutable once handed out.
type Table struct {
	Columns []Column
	Rows    [][]any
	Matched int64          // The number of rows before the limit.
	Totals  map[string]any // The sums of the additive columns over all matched rows.
	Main    string         // The column that bars show, if any.
	Chart   Chart
	// AllClear says that the rows would be faults, and there are none. The headline says so, and nothing else need.
	AllClear bool
	// Moments has, for some rows, what a timeline can show of them.
	Moments map[int]Moment
}

// Cell returns a row's value in the named column, or nil if there is no such row or column.
func (t *Table) Cell(row int, column string) any {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == column })
	if i < 0 || row < 0 || row >= len(t.Rows) {
		return nil
	}
	return t.Rows[row][i]
}

// ChartKind names a picture.
type ChartKind string

// The pictures. Without one, a table is drawn with bars on its main column.
const (
	Stacked  ChartKind = "stacked"  // A bar per row; Values are its parts.
	Series   ChartKind = "series"   // Values over time; Labels are the timestamp columns of a row's start and end. Without an end, it lasts until the next.
	Flame    ChartKind = "flame"    // Labels are the columns of a row's id, its parent's id and its name; each of Values is a graph's widths.
	Capacity ChartKind = "capacity" // Like Stacked, against the limit in the last of Values.
	Shares   ChartKind = "shares"   // One bar whose parts are the rows; Values is the one column that is drawn.
	Tracks   ChartKind = "tracks"   // Events on a timeline. The rows have the columns of the verb tracks, and View is set.
)

// A Chart says how a table is best drawn.
type Chart struct {
	Kind   ChartKind `json:"kind,omitempty"`
	Labels []string  `json:"labels,omitempty"` // The columns that name a row.
	Values []string  `json:"values,omitempty"` // The columns that are drawn.
	Roof   *Roof     `json:"roof,omitempty"`   // For a Roofline.

	// RootsSum says of a Flame that each of Values, not only the first, counts everything under just one root.
	RootsSum bool `json:"-"`

	View *TimelineView `json:"-"`
}
