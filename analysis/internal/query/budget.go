package query

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A budget is an item of expect.
type budget struct {
	clause.Clause
	measure
	test relation.SQL

	// The cells that the statement fills.
	judged, missed, measured, culprit *any
}

func (p *plan) budget(c clause.Clause) (*budget, error) {
	m, err := p.measure(c)
	if err != nil {
		return nil, err
	}
	test, err := p.columns.Condition(c, m.Value)
	return &budget{Clause: c, measure: m, test: test}, err
}

// ask adds what judging the budget takes to a statement. Label names a row, and may be empty.
func (b *budget) ask(s *summary, label, order relation.SQL) {
	b.judged, b.culprit = s.add(b.known), new(any)
	if !b.eachRow {
		b.missed, b.measured = s.add(relation.Q("(NOT ?)::INTEGER", b.test)), s.add(b.SQL)
		return
	}
	missing := relation.And(judged, relation.Q("NOT ?", b.test))
	worst, direction := "min", "ASC"
	if strings.HasPrefix(b.Op, "<") {
		worst, direction = "max", "DESC"
	}
	b.missed = s.add(countOf(relation.Q("*"), missing))
	b.measured = s.add(relation.Q("coalesce(?, ?)", aggregateOf(worst, b.Value, missing).SQL, aggregateOf(worst, b.Value, judged).SQL))
	if !label.Empty() {
		b.culprit = s.add(relation.Q("first(? ORDER BY ? "+direction+", ?) FILTER (?)", label, b.SQL, order, missing))
	}
}

var missedBy = map[string]string{
	"<": "is not below", "<=": "is above", ">": "is not above", ">=": "is below", "==": "is not", "!=": "must not be",
}

// judge returns the budget's verdict, if it had rows, and the problem of one that is not met.
func (b *budget) judge() (*Verdict, *source.Problem) {
	if human.Float(*b.judged) == 0 {
		problem := b.Problem(expectNoRows, "there are no rows to judge %q on", b.Item).
			WithHint("mend the filters, or write rows == 0 if none is the goal")
		return nil, &problem
	}
	missed := int64(human.Float(*b.missed))
	verdict := &Verdict{Item: b.Item, Met: missed == 0, Measured: show(b.Kind, *b.measured, b.Signed)}
	if verdict.Met {
		return verdict, nil
	}
	measured := verdict.Measured
	if bound, ok := b.Literal.Value(b.Kind); ok && clause.IsQuantity(b.Kind) {
		if near, _ := bound.Float64(); near != human.Float(*b.measured) && show(b.Kind, near, b.Signed) == measured {
			measured = showExactly(b.Kind, *b.measured) // Rounded, it would seem to meet the budget.
		}
	}
	message := fmt.Sprintf("%s %s %s", measured, missedBy[b.Op], b.Literal.Written)
	if b.Signed && math.IsInf(human.Float(*b.measured), 0) {
		message = fmt.Sprintf("the baseline has none of this work, so its change %s %s", missedBy[b.Op], b.Literal.Written)
	}
	if rows := int64(human.Float(*b.judged)); b.eachRow && rows > 1 {
		if *b.culprit != nil {
			message += " for " + human.Cut(fmt.Sprint(*b.culprit), 80)
		}
		message += fmt.Sprintf(" (missed in %s of %s)", human.Count(missed), human.Plural(rows, "row"))
	}
	problem := b.Problem(expectFailed, "%s", message)
	return verdict, &problem
}

// nestedSum warns of a sum that counts time twice.
func (b *budget) nestedSum(cs clause.Columns) (source.Problem, bool) {
	sums := slices.ContainsFunc(b.Term.Calls, func(call clause.Word) bool { return call.Text == "sum" })
	written, _ := cs.Find(clause.Unquote(b.Term.Name.Text))
	instead, ok := cs.Named(written.SumOf)
	if !sums || !ok || b.Kind == result.Percent && b.column.Object == clause.ChangeObject {
		return source.Problem{}, false
	}
	name := cs.Short(instead)
	if strings.HasSuffix(b.Term.Name.Text, "_ns") {
		name = instead.Name
	}
	return b.Problem(nestedSum, "the rows contain each other, so the sum of %q counts time twice", b.Term.Name.Text).Pointing(b.Term.Name.Text).
		WithHint("sum %q instead", name).WithFix("Sum "+name, b.Rewrite(b.Term.Name, name)), true
}
