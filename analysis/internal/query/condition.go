package query

import (
	"math/big"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A value is an expression that a literal can be compared with.
type value struct {
	sql    store.SQL
	kind   result.Type
	float  bool
	signed bool // A change or a delta.
}

func (c column) value() value {
	if c.Type == result.Boolean && !c.Nullable { // A flag such as is_comm is left out where it is false.
		return value{sql: store.Q("coalesce(?, false)", c.sql()), kind: c.Type}
	}
	return value{c.sql(), c.Type, c.floating(), c.object == deltaObject || c.object == changeObject}
}

// asNumber reads text such as a step axis as the number that it spells, and other text as unknown.
func (v value) asNumber() value {
	number := store.Q(`CASE WHEN regexp_full_match(?, '-{0,1}[0-9]+(\.[0-9]+){0,1}') THEN TRY_CAST(? AS DOUBLE) END`, v.sql, v.sql)
	return value{sql: number, kind: result.Number, float: true}
}

// rowColumn returns the column of a clause that has one value per row: change(self) is change_pct.self_ns.
// It leaves aggregates to its caller.
func (cs columns) rowColumn(c clause) (column, error) {
	found, err := cs.resolve(c)
	i := slices.IndexFunc(c.term.calls, word.comparative)
	if err != nil || i < 0 {
		return found, err
	}
	object := map[string]string{changeCall: changeObject, deltaCall: deltaObject}[c.term.calls[i].text]
	compared, ok := cs.named(object + "." + found.Name)
	if !ok {
		return found, c.problem(invalidClause, "%q is no quantity of the trace, so it has no %s", c.term.name.text, c.term.calls[i].text)
	}
	return compared, nil
}

func (c clause) orders() bool { return c.op != "==" && c.op != "!=" }

// condition returns the test of v against the clause's literal, which is NULL where v is unknown.
// The error is a source.Problem.
func (cs columns) condition(c clause, v value) (store.SQL, error) {
	op := store.Q(c.op)
	switch v.kind {
	case result.Boolean:
		truth := strings.ToLower(c.literal.text)
		if c.orders() || truth != "true" && truth != "false" {
			return store.SQL{}, c.problem(invalidClause, "%q is true or false", c.term.name.text).WithHint("write == true or == false")
		}
		return store.Q("(? ? ?)", v.sql, op, store.Q(truth)), nil
	case result.Text:
		if !c.orders() {
			return store.Q("(? ? ?::VARCHAR)", v.sql, op, strings.ToValidUTF8(c.literal.text, "\uFFFD")), nil
		}
		if _, plain := c.literal.value(result.Number); !plain {
			return store.SQL{}, c.problem(invalidClause, "%q is text, which %s compares only with a plain number", c.term.name.text, c.op).
				WithHint("use == or !=")
		}
		v = v.asNumber()
	}
	bound, ok := c.literal.value(v.kind)
	if !ok {
		return store.SQL{}, cs.unsuitedLiteral(c, v)
	}
	floor := new(big.Int).Div(bound.Num(), bound.Denom()) // Euclidean, and the denominator is positive.
	switch {
	case !floor.IsInt64():
		return store.SQL{}, c.problem(invalidClause, "%q is too large for 64 bits", c.literal.written)
	case v.float:
		nearest, _ := bound.Float64()
		return store.Q("(? ? ?::DOUBLE)", v.sql, op, nearest), nil
	case bound.IsInt():
		return store.Q("(? ? ?)", v.sql, op, floor.Int64()), nil
	}
	// A whole number lies on the same side of a fraction as of the half between its neighbours.
	return store.Q("(2 * (?::HUGEINT - ?) ? 1)", v.sql, floor.Int64(), op), nil
}

// A filter is an item of where.
type filter struct {
	clause
	value value
	test  store.SQL
}

func (cs columns) filter(c clause) (filter, error) {
	found, err := cs.rowColumn(c)
	if err != nil {
		return filter{}, err
	}
	test, err := cs.condition(c, found.value())
	if c.op == "!=" {
		test = store.Q("coalesce(?, true)", test) // A row without a step is not in step 3.
	}
	return filter{c, found.value(), test}, err
}

// sortKey returns the part of an ORDER BY list for an item of sort. Unknown cells come last.
func (cs columns) sortKey(c clause) (store.SQL, error) {
	found, err := cs.rowColumn(c)
	direction := store.Q("ASC NULLS LAST")
	if c.op == "desc" || c.op == "" && isQuantity(found.Type) {
		direction = store.Q("DESC NULLS LAST")
	}
	key := store.Q("? ?", found.sql(), direction)
	if found.Type == result.Text {
		key = store.Q("? ?, ?", found.value().asNumber().sql, direction, key)
	}
	return key, err
}
