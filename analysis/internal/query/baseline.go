package query

import (
	"slices"

	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// What a baseline adds to each row.
const (
	statusColumn   = "status"
	baselineObject = "baseline"
	deltaObject    = "delta"
	changeObject   = "change_pct"

	statusRemoved = "removed"
)

var comparisonObjects = []string{baselineObject, deltaObject, changeObject}

// The rows that each trace has.
var (
	inTrace    = store.Q(`"status" != 'removed'`)
	inBaseline = store.Q(`"status" != 'added'`)
)

// comparedName returns the name that a verb's column has beside those of a comparison.
func comparedName(name string) string {
	if name == statusColumn || slices.Contains(comparisonObjects, name) {
		return "row_" + name
	}
	return name
}

// comparedColumns returns the columns of a comparison. People see only the main column's.
func comparedColumns(now, was side) columns {
	var own, added columns
	for _, c := range now.columns {
		old, _ := was.columns.named(c.Name)
		c.Name, c.Float = comparedName(c.Name), c.Float || old.Float
		own = append(own, c)
	}
	for _, object := range comparisonObjects {
		for _, c := range own {
			if !isQuantity(c.Type) {
				continue
			}
			c.object, c.of, c.Detail = object, c.Name, c.Name != now.Main
			c.Name = object + "." + c.Name
			if c.SumOf != "" {
				c.SumOf = object + "." + c.SumOf
			}
			switch object {
			case baselineObject:
				c.Doc = "`" + c.of + "` in the baseline."
			case deltaObject:
				c.Doc = "`" + c.of + "` less the baseline's."
			case changeObject:
				c.Doc = "The change of `" + c.of + "`, as a share of the baseline's."
				c.Type, c.Additive, c.Nullable, c.SumOf = result.Percent, false, false, ""
			}
			added = append(added, c)
		}
	}
	status := column{Column: store.Col(statusColumn, result.Text, "Which traces have the row: `both`, `added` or `removed`.")}
	return slices.Concat(own, columns{status}, added)
}

// change returns the change from was to now in percent, which is infinite from nothing to something.
func change(now, was store.SQL) store.SQL {
	return store.Q("CASE WHEN ? = ? THEN 0 WHEN ? = 0 THEN sign(?) * 'inf'::DOUBLE ELSE 100 * (? - ?)::DOUBLE / abs(?) END",
		now, was, was, now, now, was, was)
}

// compare joins the rows of two traces, which have their late columns and their identity.
func compare(now, was side, nowRows, wasRows selection, all columns) selection {
	// Rows that share an identity pair up in order. Joining each with each would multiply the totals.
	rank, repeat := store.Ident("#rank"), store.Ident("#repeat")
	ranked := func(s selection) store.SQL {
		return store.Q("SELECT *, row_number() OVER (PARTITION BY ? ORDER BY ?) AS ? FROM (SELECT *, row_number() OVER (ORDER BY ?) AS ? FROM (?))",
			identity, rank, repeat, s.order, rank, s.rows)
	}
	added, removed := store.Q("was.? IS NULL", rank), store.Q("now.? IS NULL", rank)

	joined := []store.SQL{
		store.Q("CASE WHEN ? THEN 'added' WHEN ? THEN 'removed' ELSE 'both' END AS ?", added, removed, store.Ident(statusColumn)),
		store.Q("coalesce(now.?, true) AND coalesce(was.?, true) AS ?", judged, judged, judged),
		store.Q(`now.? AS "#now", was.? AS "#was"`, rank, rank),
	}
	derived := []store.SQL{store.Q("*")}
	for _, c := range now.columns {
		name := comparedName(c.Name)
		mine, old := store.Q("now.?", c.sql()), store.Q("NULL")
		if _, ok := was.columns.named(c.Name); ok {
			old = store.Q("was.?", c.sql())
		}
		if !isQuantity(c.Type) {
			joined = append(joined, store.Q("CASE WHEN ? THEN ? ELSE ? END AS ?", removed, old, mine, store.Ident(name)))
			continue
		}
		after, before := store.Ident(name), store.Ident(baselineObject+"."+name)
		joined = append(joined,
			store.Q("CASE WHEN ? THEN 0 ELSE ? END AS ?", removed, mine, after),
			store.Q("CASE WHEN ? THEN 0 ELSE ? END AS ?", added, old, before))
		derived = append(derived,
			store.Q("? - ? AS ?", after, before, store.Ident(deltaObject+"."+name)),
			store.Q("CASE WHEN ? AND ? AND (? != 0 OR ? = 0) THEN ? END AS ?",
				inTrace, inBaseline, before, after, change(after, before), store.Ident(changeObject+"."+name)))
	}
	rows := store.Q("SELECT ? FROM (SELECT ? FROM (?) now FULL JOIN (?) was ON now.? IS NOT DISTINCT FROM was.? AND now.? = was.?)",
		store.Join(", ", derived...), store.Join(", ", joined...), ranked(nowRows), ranked(wasRows), identity, identity, repeat, repeat)

	order := store.Q(`"#now" NULLS LAST, "#was"`)
	if delta, ok := all.named(deltaObject + "." + now.Main); ok {
		order = store.Q("abs(?) DESC NULLS LAST, ?", delta.sql(), order)
	}
	return selection{rows: rows, order: order}
}
