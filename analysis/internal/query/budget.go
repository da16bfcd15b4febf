package query

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A budget is an item of expect.
type budget struct {
	clause
	measure
	test store.SQL

	// The cells that the statement fills.
	judged, missed, measured, culprit *any
}

func (p *plan) budget(c clause) (*budget, error) {
	m, err := p.measure(c)
	if err != nil {
		return nil, err
	}
	test, err := p.columns.condition(c, m.value)
	return &budget{clause: c, measure: m, test: test}, err
}

// ask adds what judging the budget takes to a statement. Label names a row, and may be empty.
func (b *budget) ask(s *summary, label, order store.SQL) {
	b.judged, b.culprit = s.add(b.known), new(any)
	if !b.eachRow {
		b.missed, b.measured = s.add(store.Q("(NOT ?)::INTEGER", b.test)), s.add(b.sql)
		return
	}
	missing := store.And(judged, store.Q("NOT ?", b.test))
	worst, direction := "min", "ASC"
	if strings.HasPrefix(b.op, "<") {
		worst, direction = "max", "DESC"
	}
	b.missed = s.add(countOf(store.Q("*"), missing))
	b.measured = s.add(store.Q("coalesce(?, ?)", aggregateOf(worst, b.value, missing).sql, aggregateOf(worst, b.value, judged).sql))
	if !label.Empty() {
		b.culprit = s.add(store.Q("first(? ORDER BY ? "+direction+", ?) FILTER (?)", label, b.sql, order, missing))
	}
}

var missedBy = map[string]string{
	"<": "is not below", "<=": "is above", ">": "is not above", ">=": "is below", "==": "is not", "!=": "must not be",
}

// judge returns the budget's verdict, if it had rows, and the problem of one that is not met.
func (b *budget) judge() (*Verdict, *source.Problem) {
	if human.Float(*b.judged) == 0 {
		problem := b.problem(expectNoRows, "there are no rows to judge %q on", b.item).
			WithHint("mend the filters, or write rows == 0 if none is the goal")
		return nil, &problem
	}
	missed := int64(human.Float(*b.missed))
	verdict := &Verdict{Item: b.item, Met: missed == 0, Measured: show(b.kind, *b.measured, b.signed)}
	if verdict.Met {
		return verdict, nil
	}
	measured := verdict.Measured
	if bound, ok := b.literal.value(b.kind); ok && isQuantity(b.kind) {
		if near, _ := bound.Float64(); near != human.Float(*b.measured) && show(b.kind, near, b.signed) == measured {
			measured = showExactly(b.kind, *b.measured) // Rounded, it would seem to meet the budget.
		}
	}
	message := fmt.Sprintf("%s %s %s", measured, missedBy[b.op], b.literal.written)
	if b.signed && math.IsInf(human.Float(*b.measured), 0) {
		message = fmt.Sprintf("the baseline has none of this work, so its change %s %s", missedBy[b.op], b.literal.written)
	}
	if rows := int64(human.Float(*b.judged)); b.eachRow && rows > 1 {
		if *b.culprit != nil {
			message += " for " + human.Cut(fmt.Sprint(*b.culprit), 80)
		}
		message += fmt.Sprintf(" (missed in %s of %s)", human.Count(missed), human.Plural(rows, "row"))
	}
	problem := b.problem(expectFailed, "%s", message)
	return verdict, &problem
}

// nestedSum warns of a sum that counts time twice.
func (b *budget) nestedSum(cs columns) (source.Problem, bool) {
	sums := slices.ContainsFunc(b.term.calls, func(call word) bool { return call.text == "sum" })
	written, _ := cs.find(unquote(b.term.name.text))
	instead, ok := cs.named(written.SumOf)
	if !sums || !ok || b.kind == result.Percent && b.column.object == changeObject {
		return source.Problem{}, false
	}
	name := cs.short(instead)
	if strings.HasSuffix(b.term.name.text, "_ns") {
		name = instead.Name
	}
	return b.problem(nestedSum, "the rows contain each other, so the sum of %q counts time twice", b.term.name.text).Pointing(b.term.name.text).
		WithHint("sum %q instead", name).WithFix("Sum "+name, b.rewrite(b.term.name, name)), true
}
