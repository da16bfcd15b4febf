package query

import (
	"slices"

	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A measure is a term of expect in SQL.
type measure struct {
	value             // An aggregate, unless eachRow is set.
	eachRow bool      // The value is one row's, and a budget holds for all.
	known   store.SQL // The aggregate that counts the rows with something to judge.
	column  column    // What the term's name means; zero for rows.
}

func aggregateOf(function string, v value, rows store.SQL) value {
	call := store.Q(function+"(?)", v.sql)
	switch function {
	case "sum":
		if v.float {
			call = store.Q("fsum(?)", v.sql) // Compensated, so that the order of the rows does not show.
		}
	case "avg":
		v.float = true
	case "median": // By nearest rank, as all percentiles here are.
		call = store.Q("quantile_disc(?, 0.5)", v.sql)
	case "p95":
		call = store.Q("quantile_disc(?, 0.95)", v.sql)
	}
	v.sql = store.Q("(? FILTER (?))", call, rows)
	return v
}

// aggregate is aggregateOf for the value of a column. Under per, rows that are single events stay whole,
// so it is their sum that is divided: each trace's by its own steps.
func (p *plan) aggregate(function string, c column, v value, rows store.SQL) value {
	all := aggregateOf(function, v, rows)
	if function != "sum" || !c.Additive || !p.side.divided || !p.side.Listed {
		return all
	}
	steps := p.side.Steps
	switch c.object {
	case baselineObject:
		steps = p.baseline.Steps
	case deltaObject:
		own, _ := p.columns.named(c.of)
		old, _ := p.columns.named(baselineObject + "." + c.of)
		return against(deltaCall, p.aggregate(function, own, own.value(), rows), p.aggregate(function, old, old.value(), rows))
	}
	all.sql, all.float = store.Q("(?::DOUBLE / ?)", all.sql, max(steps, 1)), true
	return all
}

func countOf(v, rows store.SQL) store.SQL { return store.Q("count(?) FILTER (?)", v, rows) }

// against returns the change or the delta between two aggregates. A side without rows counts as 0.
func against(call string, now, was value) value {
	after, before := store.Q("coalesce(?, 0)", now.sql), store.Q("coalesce(?, 0)", was.sql)
	if call == deltaCall {
		return value{store.Q("(? - ?)", after, before), now.kind, now.float, true}
	}
	return value{change(after, before), result.Percent, true, true}
}

// measure translates the term of a budget. The error is a source.Problem.
func (p *plan) measure(c clause) (measure, error) {
	calls := c.term.calls
	nowRows, wasRows := store.And(judged, inTrace), store.And(judged, inBaseline)
	if c.judgesRows() {
		count := func(rows store.SQL) value { return value{sql: countOf(store.Q("*"), rows), kind: result.Number} }
		if len(calls) == 0 {
			return measure{value: count(judged), known: store.Q("1")}, nil
		}
		return measure{value: against(calls[0].text, count(nowRows), count(wasRows)), known: store.Q("1")}, nil
	}

	found, err := p.columns.rowColumn(c)
	if err != nil {
		return measure{}, err
	}
	m := measure{value: found.value(), column: found}
	own, _ := p.columns.named(found.of)
	old, _ := p.columns.named(baselineObject + "." + found.of)
	i := slices.IndexFunc(calls, func(call word) bool { return !call.comparative() })
	if found.object == changeObject && (i < 0 || calls[i].text == "max" || calls[i].text == "min") {
		// The table shows no change for a row that one trace lacks, but a budget must not overlook it.
		m.sql = store.Q("CASE WHEN ? THEN ? ELSE 'inf'::DOUBLE END", inBaseline, change(own.sql(), old.sql()))
	}
	if i < 0 {
		if m.kind == result.Text && c.orders() {
			if _, plain := c.literal.value(result.Number); plain {
				m.value = m.asNumber()
			}
		}
		m.eachRow, m.known = true, countOf(m.sql, judged)
		return m, nil
	}

	function := calls[i].text
	if m.kind == result.Text && (function == "min" || function == "max") {
		m.value = m.asNumber()
	}
	if !isQuantity(m.kind) && (m.kind == result.Boolean || function != "min" && function != "max") {
		return m, c.problem(invalidClause, "%q is no quantity, so it has no %s", c.term.name.text, function)
	}
	// Each trace's figure is taken over its own rows: the zeros that stand for missing ones would move its median.
	rows := judged
	switch {
	case i > 0:
		m.column, m.known = own, countOf(store.Ident(deltaObject+"."+own.Name), judged)
		m.value = against(calls[0].text, p.aggregate(function, own, own.value(), nowRows), p.aggregate(function, old, old.value(), wasRows))
		return m, nil
	case found.object == baselineObject:
		rows = wasRows
	case found.object == "" && p.baseline != nil:
		rows = nowRows
	}
	m.known, m.value = countOf(m.sql, rows), p.aggregate(function, found, m.value, rows)
	return m, nil
}
