package query

import (
	"slices"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

const statusRemoved = "removed"

// The rows that each trace has.
var (
	inTrace    = relation.Q(`"status" != 'removed'`)
	inBaseline = relation.Q(`"status" != 'added'`)
)

// comparedName returns the name that a verb's column has beside those of a comparison.
func comparedName(name string) string {
	if name == clause.StatusColumn || slices.Contains(clause.ComparisonObjects, name) {
		return "row_" + name
	}
	return name
}

// comparedColumns returns the columns of a comparison. People see only the main column's.
func comparedColumns(now, was side) clause.Columns {
	var own, added clause.Columns
	for _, c := range now.columns {
		old, _ := was.columns.Named(c.Name)
		c.Name, c.Float = comparedName(c.Name), c.Float || old.Float
		own = append(own, c)
	}
	for _, object := range clause.ComparisonObjects {
		for _, c := range own {
			if !clause.IsQuantity(c.Type) {
				continue
			}
			c.Object, c.Of, c.Detail = object, c.Name, c.Name != now.Main
			c.Name = object + "." + c.Name
			if c.SumOf != "" {
				c.SumOf = object + "." + c.SumOf
			}
			switch object {
			case clause.BaselineObject:
				c.Doc = "`" + c.Of + "` in the baseline."
			case clause.DeltaObject:
				c.Doc = "`" + c.Of + "` less the baseline's."
			case clause.ChangeObject:
				c.Doc = "The change of `" + c.Of + "`, as a share of the baseline's."
				c.Type, c.Additive, c.Nullable, c.SumOf = result.Percent, false, false, ""
			}
			added = append(added, c)
		}
	}
	status := clause.Column{Column: relation.Col(clause.StatusColumn, result.Text, "Which traces have the row: `both`, `added` or `removed`.").
		OneOf("both", "added", statusRemoved)}
	return slices.Concat(own, clause.Columns{status}, added)
}

// change returns the change from was to now in percent, which is infinite from nothing to something.
func change(now, was relation.SQL) relation.SQL {
	return relation.Q("CASE WHEN ? = ? THEN 0 WHEN ? = 0 THEN sign(?) * 'inf'::DOUBLE ELSE 100 * (? - ?)::DOUBLE / abs(?) END",
		now, was, was, now, now, was, was)
}

// compare joins the rows of two traces, which have their late columns and their identity. Only rows of the same pair of runs match.
func compare(now, was side, nowRows, wasRows selection, all clause.Columns) selection {
	// Rows that share an identity pair up in order. Joining each with each would multiply the totals.
	rank := relation.Ident("#rank")
	ranked := func(s selection) relation.SQL {
		return relation.Q("SELECT *, row_number() OVER (ORDER BY ?) AS ? FROM (?)", s.order, rank, s.rows)
	}
	added, removed := relation.Q("was.? IS NULL", rank), relation.Q("now.? IS NULL", rank)

	joined := []relation.SQL{
		relation.Q("CASE WHEN ? THEN 'added' WHEN ? THEN 'removed' ELSE 'both' END AS ?", added, removed, relation.Ident(clause.StatusColumn)),
		relation.Q("coalesce(now.?, true) AND coalesce(was.?, true) AS ?", judged, judged, judged),
		relation.Q("now.? AS ?, was.? AS ?", divisor, divisor, divisor, baselineDivisor),
		relation.Q(`now.? AS "#now", was.? AS "#was"`, rank, rank),
	}
	var matches []relation.SQL
	for _, key := range []relation.SQL{identity, repeat, runNumber, baselineRunNumber} {
		joined = append(joined, relation.Q("coalesce(now.?, was.?) AS ?", key, key, key))
		matches = append(matches, relation.Q("now.? IS NOT DISTINCT FROM was.?", key, key))
	}
	derived := []relation.SQL{relation.Q("*")}
	for _, c := range now.columns {
		name := comparedName(c.Name)
		mine, old := relation.Q("now.?", c.SQL()), relation.Q("NULL")
		if _, ok := was.columns.Named(c.Name); ok {
			old = relation.Q("was.?", c.SQL())
		}
		if !clause.IsQuantity(c.Type) {
			joined = append(joined, relation.Q("CASE WHEN ? THEN ? ELSE ? END AS ?", removed, old, mine, relation.Ident(name)))
			continue
		}
		after, before := relation.Ident(name), relation.Ident(clause.BaselineObject+"."+name)
		joined = append(joined,
			relation.Q("CASE WHEN ? THEN 0 ELSE ? END AS ?", removed, mine, after),
			relation.Q("CASE WHEN ? THEN 0 ELSE ? END AS ?", added, old, before))
		derived = append(derived,
			relation.Q("? - ? AS ?", after, before, relation.Ident(clause.DeltaObject+"."+name)),
			relation.Q("CASE WHEN ? AND ? AND (? != 0 OR ? = 0) THEN ? END AS ?",
				inTrace, inBaseline, before, after, change(after, before), relation.Ident(clause.ChangeObject+"."+name)))
	}
	rows := relation.Q("SELECT ? FROM (SELECT ? FROM (?) now FULL JOIN (?) was ON ?)",
		relation.Join(", ", derived...), relation.Join(", ", joined...), ranked(nowRows), ranked(wasRows), relation.And(matches...))

	order := relation.Q(`"#now" NULLS LAST, "#was"`)
	if delta, ok := all.Named(clause.DeltaObject + "." + now.Main); ok {
		order = relation.Q("abs(?) DESC NULLS LAST, ?", delta.SQL(), order)
	}
	return selection{rows: rows, order: order}
}
