package query

import (
	"slices"
	"strings"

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

	judgement judgement // Once it has been judged.
}

func (p *plan) budget(c clause.Clause) (*budget, error) {
	m, err := p.measure(c)
	if err != nil {
		return nil, err
	}
	test, err := p.columns.Condition(c, m.Value)
	return &budget{Clause: c, measure: m, test: test}, err
}

// isUpperBound reports whether a larger value is a worse one.
func (b *budget) isUpperBound() bool { return strings.HasPrefix(b.Op, "<") }

// worstFirst returns the direction of an ORDER BY that begins with the worst value.
func (b *budget) worstFirst() relation.SQL {
	if b.isUpperBound() {
		return relation.Q("DESC")
	}
	return relation.Q("ASC")
}

// missedRows is the condition on the rows that miss a budget on each row.
func (b *budget) missedRows() relation.SQL { return relation.And(judged, relation.Q("NOT ?", b.test)) }

// countsRows reports whether the budget is about which rows there are, and not about their figures.
func (b *budget) countsRows() bool { return b.JudgesRows() || b.column.Name == clause.StatusColumn }

// bound returns the literal in the unit of the term's value, if that is a quantity.
func (b *budget) bound() (float64, bool) {
	exact, ok := b.Literal.Value(b.Kind)
	if !ok || !clause.IsQuantity(b.Kind) {
		return 0, false
	}
	bound, _ := exact.Float64()
	return bound, true
}

// nestedSum warns of a sum that counts time twice.
func (b *budget) nestedSum(cs clause.Columns) (source.Problem, bool) {
	written, _ := cs.Find(clause.Unquote(b.Term.Name.Text))
	instead, ok := cs.Named(written.SumOf)
	if !b.calls("sum") || !ok || b.Kind == result.Percent && b.column.Object == clause.ChangeObject {
		return source.Problem{}, false
	}
	name := cs.Short(instead)
	if strings.HasSuffix(b.Term.Name.Text, "_ns") {
		name = instead.Name
	}
	return b.Problem(nestedSum, "the rows contain each other, so the sum of %q counts time twice", b.Term.Name.Text).Pointing(b.Term.Name.Text).
		WithHint("sum %q instead", name).WithFix("Sum "+name, b.Rewrite(b.Term.Name, name)), true
}

func (b *budget) calls(function string) bool {
	return slices.ContainsFunc(b.Term.Calls, func(call clause.Word) bool { return call.Text == function })
}
