package query

import (
	"slices"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

// A measure is a term of expect in SQL.
type measure struct {
	clause.Value               // An aggregate, unless eachRow is set.
	eachRow      bool          // The value is one row's, and a budget holds for all.
	known        relation.SQL  // The aggregate that counts the rows with something to judge.
	column       clause.Column // What the term's name means; zero for rows.
	figure       clause.Column // The verb's own column that the term is about; zero for rows.
	now, was     relation.SQL  // For the change or the delta of an aggregate, its two values.
}

// aggregateOf returns an aggregate of the value over the rows that meet a condition. It does without SQL's FILTER,
// for each of which DuckDB copies the inputs of all the statement's aggregates.
func aggregateOf(function string, v clause.Value, rows relation.SQL) clause.Value {
	v.SQL = relation.Q("CASE WHEN ? THEN ? END", rows, v.SQL)
	call := relation.Q(function+"(?)", v.SQL)
	switch function {
	case "sum":
		if v.Float {
			call = relation.Q("fsum(?)", v.SQL) // Compensated, so that the order of the rows does not show.
		}
	case "avg":
		v.Float = true
	case "median": // By nearest rank, as all percentiles here are.
		call = relation.Q("quantile_disc(?, 0.5)", v.SQL)
	case "p95":
		call = relation.Q("quantile_disc(?, 0.95)", v.SQL)
	}
	v.SQL = call
	return v
}

// aggregate is aggregateOf for the value of a column. Under per, rows that are single events stay whole,
// so it is their sum that is divided: each trace's by its own steps.
func (p *plan) aggregate(function string, c clause.Column, v clause.Value, rows relation.SQL) clause.Value {
	all := aggregateOf(function, v, rows)
	if function != "sum" || !c.Additive || !p.side.divided || !p.side.Listed {
		return all
	}
	of, steps := p.side, divisor
	switch c.Object {
	case clause.BaselineObject:
		of, steps = *p.baseline, baselineDivisor
	case clause.DeltaObject:
		own, _ := p.columns.Named(c.Of)
		old, _ := p.columns.Named(clause.BaselineObject + "." + c.Of)
		return against(clause.DeltaCall, p.aggregate(function, own, own.Value(), rows), p.aggregate(function, old, old.Value(), rows))
	}
	if !of.Divisor.Empty() {
		v.SQL, v.Float = relation.Q("?::DOUBLE / ?", v.SQL, steps), true
		return aggregateOf(function, v, rows)
	}
	all.SQL, all.Float = relation.Q("(?::DOUBLE / ?)", all.SQL, max(of.Steps, 1)), true
	return all
}

func countOf(v, rows relation.SQL) relation.SQL {
	return relation.Q("count(CASE WHEN ? THEN ? END)", rows, v)
}

func countRows(rows relation.SQL) relation.SQL { return countOf(relation.Q("1"), rows) }

// against returns the change or the delta between two aggregates. A side without rows counts as 0.
func against(call string, now, was clause.Value) clause.Value {
	after, before := relation.Q("coalesce(?, 0)", now.SQL), relation.Q("coalesce(?, 0)", was.SQL)
	if call == clause.DeltaCall {
		return clause.Value{SQL: relation.Q("(? - ?)", after, before), Kind: now.Kind, Float: now.Float, Signed: true}
	}
	return clause.Value{SQL: change(after, before), Kind: result.Percent, Float: true, Signed: true}
}

// measure translates the term of a budget. The error is a source.Problem.
func (p *plan) measure(c clause.Clause) (measure, error) {
	calls := c.Term.Calls
	nowRows, wasRows := relation.And(judged, inTrace), relation.And(judged, inBaseline)
	if c.JudgesRows() {
		count := func(rows relation.SQL) clause.Value {
			return clause.Value{SQL: countRows(rows), Kind: result.Number}
		}
		if len(calls) == 0 {
			return measure{Value: count(judged), known: relation.Q("1")}, nil
		}
		now, was := count(nowRows), count(wasRows)
		return measure{Value: against(calls[0].Text, now, was), known: relation.Q("1"), now: now.SQL, was: was.SQL}, nil
	}

	found, err := p.columns.RowColumn(c)
	if err != nil {
		return measure{}, err
	}
	m := measure{Value: found.Value(), column: found}
	own, _ := p.columns.Named(found.Of)
	old, _ := p.columns.Named(clause.BaselineObject + "." + found.Of)
	if m.figure = own; found.Object == "" {
		m.figure = found
	}
	i := slices.IndexFunc(calls, func(call clause.Word) bool { return !call.Comparative() })
	if found.Object == clause.ChangeObject && (i < 0 || calls[i].Text == "max" || calls[i].Text == "min") {
		// The table shows no change for a row that one trace lacks, but a budget must not overlook it.
		m.SQL = relation.Q("CASE WHEN ? THEN ? ELSE 'inf'::DOUBLE END", inBaseline, change(own.SQL(), old.SQL()))
	}
	if i < 0 {
		if m.Kind == result.Text && c.Orders() {
			if _, plain := c.Literal.Value(result.Number); plain {
				m.Value = m.AsNumber()
			}
		}
		m.eachRow, m.known = true, countOf(m.SQL, judged)
		return m, nil
	}

	function := calls[i].Text
	if m.Kind == result.Text && (function == "min" || function == "max") {
		m.Value = m.AsNumber()
	}
	if !clause.IsQuantity(m.Kind) && (m.Kind == result.Boolean || function != "min" && function != "max") {
		return m, c.Problem(clause.Invalid, "%q is no quantity, so it has no %s", c.Term.Name.Text, function)
	}
	// Each trace's figure is taken over its own rows: the zeros that stand for missing ones would move its median.
	rows := judged
	switch {
	case i > 0:
		m.column, m.known = own, countOf(relation.Ident(clause.DeltaObject+"."+own.Name), judged)
		now, was := p.aggregate(function, own, own.Value(), nowRows), p.aggregate(function, old, old.Value(), wasRows)
		m.Value, m.now, m.was = against(calls[0].Text, now, was), now.SQL, was.SQL
		return m, nil
	case found.Object == clause.BaselineObject:
		rows = wasRows
	case found.Object == "" && p.baseline != nil:
		rows = nowRows
	}
	m.known, m.Value = countOf(m.SQL, rows), p.aggregate(function, found, m.Value, rows)
	return m, nil
}
