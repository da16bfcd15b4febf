package clause

import (
	"math/big"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

// A Value is an expression that a literal can be compared with.
type Value struct {
	SQL    relation.SQL
	Kind   result.Type
	Float  bool
	Signed bool      // A change or a delta.
	Values *[]string // If set, the only texts that it can be.
}

// Value returns the column as the left side of a comparison.
func (c Column) Value() Value {
	if c.Type == result.Boolean && !c.Nullable { // A flag such as is_comm is left out where it is false.
		return Value{SQL: relation.Q("coalesce(?, false)", c.SQL()), Kind: c.Type}
	}
	return Value{c.SQL(), c.Type, c.IsFloat(), c.Object == DeltaObject || c.Object == ChangeObject, c.Values}
}

// AsNumber reads text such as a step axis as the number that it spells, and other text as unknown.
func (v Value) AsNumber() Value {
	number := relation.Q(`CASE WHEN regexp_full_match(?, '-{0,1}[0-9]+(\.[0-9]+){0,1}') THEN TRY_CAST(? AS DOUBLE) END`, v.SQL, v.SQL)
	return Value{SQL: number, Kind: result.Number, Float: true}
}

// RowColumn returns the column of a clause that has one value per row: change(self) is change_pct.self_ns.
// It leaves aggregates to its caller.
func (cs Columns) RowColumn(c Clause) (Column, error) {
	found, err := cs.resolve(c)
	i := slices.IndexFunc(c.Term.Calls, Word.Comparative)
	if err != nil || i < 0 {
		return found, err
	}
	object := map[string]string{ChangeCall: ChangeObject, DeltaCall: DeltaObject}[c.Term.Calls[i].Text]
	compared, ok := cs.Named(object + "." + found.Name)
	if !ok {
		return found, c.Problem(Invalid, "%q is no quantity of the trace, so it has no %s", c.Term.Name.Text, c.Term.Calls[i].Text)
	}
	return compared, nil
}

// Orders reports whether the clause compares by size, and not for equality.
func (c Clause) Orders() bool { return c.Op != "==" && c.Op != "!=" }

// Condition returns the test of v against the clause's literal, which is NULL where v is unknown.
// The error is a source.Problem.
func (cs Columns) Condition(c Clause, v Value) (relation.SQL, error) {
	op := relation.Q(c.Op)
	switch v.Kind {
	case result.Boolean:
		truth := strings.ToLower(c.Literal.Text)
		if c.Orders() || truth != "true" && truth != "false" {
			return relation.SQL{}, c.Problem(Invalid, "%q is true or false", c.Term.Name.Text).WithHint("write == true or == false")
		}
		return relation.Q("(? ? ?)", v.SQL, op, relation.Q(truth)), nil
	case result.Text:
		if !c.Orders() && v.Values != nil {
			if err := c.checkValue(*v.Values); err != nil {
				return relation.SQL{}, err
			}
		}
		if !c.Orders() {
			return relation.Q("(? ? ?::VARCHAR)", v.SQL, op, strings.ToValidUTF8(c.Literal.Text, "\uFFFD")), nil
		}
		if _, plain := c.Literal.Value(result.Number); !plain {
			return relation.SQL{}, c.Problem(Invalid, "%q is text, which %s compares only with a plain number", c.Term.Name.Text, c.Op).
				WithHint("use == or !=")
		}
		v = v.AsNumber()
	}
	bound, ok := c.Literal.Value(v.Kind)
	if !ok {
		return relation.SQL{}, cs.unsuitedLiteral(c, v)
	}
	floor := new(big.Int).Div(bound.Num(), bound.Denom()) // Euclidean, and the denominator is positive.
	switch {
	case !floor.IsInt64():
		return relation.SQL{}, c.Problem(Invalid, "%q is too large for 64 bits", c.Literal.Written)
	case v.Float:
		nearest, _ := bound.Float64()
		return relation.Q("(? ? ?::DOUBLE)", v.SQL, op, nearest), nil
	case bound.IsInt():
		return relation.Q("(? ? ?)", v.SQL, op, floor.Int64()), nil
	}
	// A whole number lies on the same side of a fraction as of the half between its neighbours.
	return relation.Q("(2 * (?::HUGEINT - ?) ? 1)", v.SQL, floor.Int64(), op), nil
}

// A Filter is an item of where.
type Filter struct {
	Clause
	Value Value
	Test  relation.SQL
}

// Filter returns the test that a clause makes of each row.
func (cs Columns) Filter(c Clause) (Filter, error) {
	found, err := cs.RowColumn(c)
	if err != nil {
		return Filter{}, err
	}
	test, err := cs.Condition(c, found.Value())
	if c.Op == "!=" {
		test = relation.Q("coalesce(?, true)", test) // A row without a step is not in step 3.
	}
	return Filter{c, found.Value(), test}, err
}

// SortKey returns the part of an ORDER BY list for an item of sort. Unknown cells come last.
func (cs Columns) SortKey(c Clause) (relation.SQL, error) {
	found, err := cs.RowColumn(c)
	direction := relation.Q("ASC NULLS LAST")
	if c.Op == "desc" || c.Op == "" && IsQuantity(found.Type) {
		direction = relation.Q("DESC NULLS LAST")
	}
	key := relation.Q("? ?", found.SQL(), direction)
	if found.Type == result.Text {
		key = relation.Q("? ?, ?", found.Value().AsNumber().SQL, direction, key)
	}
	return key, err
}
