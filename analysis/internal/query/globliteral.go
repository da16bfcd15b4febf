package query

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// likePattern turns a glob into a pattern of LIKE whose escape character is a backslash.
var likePattern = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%", "?", "_")

// checkGlobLiterals reports the clauses that compare text with what can only have been meant as a glob: a literal that
// equals no value of its column, but matches one. With != such a clause could never fail. Real names do contain stars.
func (r *run) checkGlobLiterals(ctx context.Context, p *plan, from selection) error {
	var clauses []clause.Clause
	for _, f := range p.filters {
		clauses = append(clauses, f.Clause)
	}
	for _, b := range p.budgets {
		clauses = append(clauses, b.Clause)
	}
	for _, c := range clauses {
		column, _ := p.columns.Find(clause.Unquote(c.Term.Name.Text))
		if column.Name == "" || column.Type != result.Text || c.Orders() || len(c.Term.Calls) > 0 || !strings.ContainsAny(c.Literal.Text, "*?") {
			continue
		}
		literal := strings.ToValidUTF8(c.Literal.Text, "\uFFFD")
		var s summary
		equal := s.add(countRows(relation.Q("? = ?::VARCHAR", column.SQL(), literal)))
		matched := s.add(aggregateOf("min", column.Value(), relation.Q(`? LIKE ?::VARCHAR ESCAPE '\'`, column.SQL(), likePattern.Replace(literal))).SQL)
		if err := s.run(ctx, r.store, from.rows); err != nil {
			return err
		}
		if *equal == int64(0) && *matched != nil {
			r.report(r.globLiteral(c, column, text(*matched)))
		}
	}
	return nil
}

func (r *run) globLiteral(c clause.Clause, column clause.Column, match string) source.Problem {
	problem := c.Problem(clause.Invalid, "%s is compared whole, not as a glob, so it does not match %s", c.Literal.Written, human.Name(match, nameWidth)).
		Pointing(c.Literal.Written).WithHint("write the whole value")
	if strings.TrimPrefix(column.Name, "axes.") == "name" && slices.Contains(r.Verb.Filters, "name") && !r.args.Has("name") {
		problem = problem.WithHint("write the whole value, or choose rows by a glob with the key `name`")
		switch {
		case c.Key == clause.Where && c.Op == "==":
			problem = problem.WithFix("Use the key name", source.KeyEdit{Key: c.Key, Item: c.Item}, source.Set("name", c.Literal.Text))
		case c.Key == clause.Expect && c.Op == "!=" && len(c.Items) == 1:
			problem = problem.WithFix("Expect no rows with such a name", c.Rewrite(c.Whole(), clause.RowsTerm+" == 0"), source.Set("name", c.Literal.Text))
		}
	}
	return problem.WithFix("Use "+human.Name(match, nameWidth), c.Rewrite(c.LiteralWord(), `"`+match+`"`))
}
