// Package relation holds what verbs hand to the query engine: typed columns, their rows, and SQL that yields such rows.
// It runs nothing.
package relation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
)

// A Relation is a verb's whole answer, before per, baseline, where, expect, sort and limit are applied.
type Relation struct {
	Columns []Column

	// The rows come from Select, or else from Rows.
	//
	// Select yields the columns by name (dots included: "axes.name"), and may yield more for Order, Identity
	// and Finish to use. Integers are BIGINT or narrower, and a JSON column is its text.
	Select SQL
	// Rows hold one cell per column, of the Go types that result.Type names.
	// The cells of a Late column are LateText. Their default order is the one they are in, unless Order says otherwise.
	Rows [][]any

	// Finish, if set, wraps a selection of Select's rows in a SELECT that adds the Late columns and keeps the others.
	// It lets a verb with millions of rows look up names for only the few that are shown.
	Finish func(rows SQL) SQL

	// Order is the default ORDER BY list. It is total, so that answers are repeatable, and uses no Late column.
	Order SQL
	// Main is the column that matters most: bars show it, and a comparison is ordered by its change.
	Main string
	// Identity is an expression that names a row in any trace, and is unique among the rows.
	// Without one the verb cannot be compared with a baseline.
	Identity SQL

	// Steps is the number of whole steps in scope. Under per: step, the verb has left out the work without one.
	Steps int64
	// Ranks names the ranks in scope, in order. Sums over different ranks cannot be compared.
	// DeviceRanks are those of them whose device work is in the figures.
	Ranks, DeviceRanks []string
	// ByRun says that the rows are grouped by run, so that those of several runs are not to be averaged.
	ByRun bool
	// ByStep says that each row is of one step. A run that lacks a row has fewer steps, and not less work in that one.
	ByStep bool
	// LostData, if set, says what data that bears on these rows is missing. The trace has warned of it already.
	LostData string
	// Names is set under a filter on names. It returns each name that passes, by its identity, with its share of a figure.
	// A comparison learns from that whether work was renamed out of the filter, however the rows are grouped.
	Names func(ctx context.Context, figure Column) (map[string]NamedAmount, error)
	// Exact says that the figures do not vary with timing, so that a budget must hold for every run rather than for the median one.
	Exact bool
	// NoRows, if set, says that the rows are faults, and is the headline for a table without any. That is then an answer like any other:
	// no filter is blamed for it, and it meets every budget but a lower bound.
	NoRows string
	// Listed says that each row is one event or interval. Its duration is no sum, so per divides only sums over the rows.
	Listed bool
	// Divisor, if set, is a row's own number of steps.
	Divisor SQL
	// Judged, if set, is the condition on the rows that expect and per look at.
	Judged SQL

	Chart     result.Chart
	Auxiliary any           // The envelope's data.auxiliary.
	Remarks   []string      // Sentences that tell people what Auxiliary tells programs.
	Data      any           // For a verb that returns no table: the envelope's data.
	Warnings  []result.Note // About this answer; those about the trace come from the trace.
}

// A NamedAmount is a name as people read it, and its share of some figure.
type NamedAmount struct {
	Name    string
	Percent float64
}

// Descends reports whether the relation has Rows in their default order, and the numbers of a column descend in them.
func (r Relation) Descends(column string) bool {
	at := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == column })
	return at >= 0 && r.Select.Empty() && r.Order.Empty() &&
		slices.IsSortedFunc(r.Rows, func(a, b []any) int { return cmp.Compare(human.Float(b[at]), human.Float(a[at])) })
}

// A LateText is a cell of Rows that is costly to make, and so is made only if it is shown or a clause needs it.
type LateText func() string

// A Column is a result column, and what the query engine may do with it.
type Column struct {
	result.Column
	Float    bool   // Its numbers are DOUBLE, not BIGINT.
	Additive bool   // A sum or a count: it has a total, and per divides it.
	Late     bool   // Added by Finish, or a LateText.
	Hidden   bool   // Only for Order, Identity, Judged and Divisor; not handed out.
	SumOf    string // If its rows nest, so that a sum counts time twice: the column to sum instead.
	// Values, if set, are the only texts that its cells can hold. It is a pointer so that columns can be compared.
	Values *[]string
}

// Col returns a plain column.
func Col(name string, kind result.Type, doc string) Column {
	return Column{Column: result.Column{Name: name, Type: kind, Doc: doc}}
}

// Summed returns c as an additive column.
func (c Column) Summed() Column { c.Additive = true; return c }

// Detailed returns c as a column that tables for people leave out.
func (c Column) Detailed() Column { c.Detail = true; return c }

// Floating returns c as a column of floating-point numbers.
func (c Column) Floating() Column { c.Float = true; return c }

// ErrOverflow is wrapped by the error for a count or sum that does not fit in an int64.
var ErrOverflow = errors.New("the value does not fit in 64 bits")

// OneOf returns c as a column whose cells can hold only these texts, so that a clause with any other is refused.
func (c Column) OneOf(values ...string) Column { c.Values = &values; return c }

// Delayed returns c as a column that is made only for the rows that are shown.
func (c Column) Delayed() Column { c.Late = true; return c }

// Hide returns c as a column that only the query engine sees.
func (c Column) Hide() Column { c.Hidden = true; return c }

// NestedIn returns c as a column whose rows may contain each other, so that a budget should sum the named column instead.
func (c Column) NestedIn(instead string) Column { c.SumOf = instead; return c }
