package query

import (
	"math/big"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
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

// unitNames are the words that people write for a unit.
var unitNames = map[string]string{
	"sec": "s", "secs": "s", "second": "s", "seconds": "s", "msec": "ms", "millis": "ms", "usec": "us", "micros": "us", "nsec": "ns",
	"k": "KiB", "m": "MiB", "g": "GiB", "byte": "B", "bytes": "B", "pct": "%", "percent": "%",
}

func (cs columns) unsuitedLiteral(c clause, v value) source.Problem {
	var names []string
	for _, u := range unitsOf(v.kind) {
		names = append(names, u.name)
	}
	takes := "takes " + strings.Join(names, ", ")
	if names[0] == "" {
		takes = "takes a plain number"
	}
	left := strings.TrimSpace(strings.TrimRight(c.item[:c.literalWord().start], " \t"+operatorCharacters))
	if c.literal.number == nil {
		return c.problem(invalidClause, "%q is not a number", c.literal.written).Pointing(c.literal.written).WithHint("%q %s", left, takes)
	}
	problem := c.problem(wrongUnit, "the unit of %q does not suit %q", c.literal.written, left)
	if c.literal.unit == "" {
		problem = c.problem(wrongUnit, "%q has no unit", c.literal.written)
	}
	problem = problem.Pointing(c.literal.written).WithHint("%q %s", left, takes)
	if edit, title, ok := cs.suitedTerm(c); ok {
		return problem.WithFix(title, edit)
	}
	if strings.ContainsAny(c.literal.unit, "0123456789") { // As in 1e6 or 1_000: the number is not what was meant.
		return problem
	}

	near := unitNames[strings.ToLower(c.literal.unit)]
	switch {
	case slices.Contains(names, near) && near != "":
		names = []string{near}
	case v.kind == result.Duration && c.literal.unit == "" && strings.HasSuffix(c.term.name.text, "_ns"):
		names = []string{"ns", "us", "ms"}
	case v.kind == result.Duration && c.literal.unit == "":
		names = []string{"ms", "us", "ns"}
	case len(names) > 1 && len(c.literal.unit) < 2: // One letter is near to everything.
		names = nil
	case len(names) > 1:
		near, _ = schema.Nearest(c.literal.unit, names)
		names = slices.DeleteFunc(names, func(name string) bool { return name != near })
	}
	for _, name := range names {
		fixed := c.literal.digits() + name
		problem = problem.WithFix("Use "+fixed, c.rewrite(c.literalWord(), fixed))
	}
	return problem
}

// suitedTerm finds the term that a literal's unit shows to be meant: idle_pct for idle < 5%, delta for change(x) < 1ms.
func (cs columns) suitedTerm(c clause) (edit source.KeyEdit, title string, ok bool) {
	found, _ := cs.find(unquote(c.term.name.text))
	suits := func(kind result.Type) bool {
		_, ok := c.literal.value(kind)
		return ok && c.literal.unit != ""
	}
	for _, call := range c.term.calls {
		switch {
		case call.text == changeCall && suits(found.Type):
			return c.rewrite(call, deltaCall), "Use delta", true
		case call.text == deltaCall && suits(result.Percent):
			return c.rewrite(call, changeCall), "Use change", true
		case call.text == changeCall:
			return edit, "", false
		}
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(found.Name, "_ns"), "_pct")
	for _, suffix := range []string{"_pct", "_ns"} {
		if sibling, ok := cs.named(stem + suffix); ok && suits(sibling.Type) {
			return c.rewrite(c.term.name, cs.short(sibling)), "Use " + cs.short(sibling), true
		}
	}
	return edit, "", false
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
