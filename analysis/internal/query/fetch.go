package query

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A summary is the aggregates over all the matched rows, which one pass computes.
type summary struct {
	aggregates []relation.SQL
	cells      []*any
}

// add returns the cell that will hold an aggregate's value.
func (s *summary) add(aggregate relation.SQL) *any {
	s.aggregates = append(s.aggregates, relation.Q("? AS ?", aggregate, relation.Ident(fmt.Sprint("#", len(s.cells)))))
	s.cells = append(s.cells, new(any))
	return s.cells[len(s.cells)-1]
}

func (s *summary) over(rows relation.SQL) relation.SQL {
	return relation.Q("SELECT ? FROM (?)", relation.Join(", ", s.aggregates...), rows)
}

func (s *summary) fill(row []any) {
	for i, cell := range s.cells {
		*cell = row[i]
	}
}

func (s *summary) run(ctx context.Context, db *store.Store, rows relation.SQL) error {
	return db.Each(ctx, s.over(rows), func(row []any) error { s.fill(row); return nil })
}

// fetch applies where, sort and limit to the rows. It fills the cells of the headline metric.
func (p *plan) fetch(ctx context.Context, db *store.Store, from selection, metric *headlineMetric) (*result.Table, error) {
	var names []relation.SQL
	rows := p.filtered(from)
	order := relation.Join(", ", relation.Join(", ", p.sortBy...), from.order)

	var s summary
	matched, totals := s.add(relation.Q("count(*)")), map[string]*any{}
	for _, c := range p.columns {
		names = append(names, c.SQL())
		if c.Additive {
			totals[c.Name] = s.add(relation.Q("coalesce(?, 0)", p.aggregate("sum", c, c.Value(), relation.And()).SQL))
		}
	}
	metric.ask(&s, p)

	table := p.newTable()
	keep := func(row []any) error {
		p.keep(table, p.cells(row))
		return nil
	}
	top := func(rows relation.SQL) relation.SQL {
		return relation.Q("SELECT * FROM (?) ORDER BY ? LIMIT ?", rows, order, p.limit)
	}
	var err error
	if from.finish != nil {
		// Millions of cheap rows: two scans that keep none of them beat one that keeps them all.
		if err = s.run(ctx, db, rows); err == nil && min(p.limit, (*matched).(int64)) > unmeasuredRows {
			err = p.fitLimit(ctx, db, from.finish(top(rows)))
		}
		if err == nil && *matched != int64(0) {
			err = db.Each(ctx, relation.Q("SELECT ? FROM (?) ORDER BY ?", relation.Join(", ", names...), from.finish(top(rows)), order), keep)
		}
	} else {
		kept := relation.Q(`SELECT * FROM "#rows"`)
		statement := relation.Q(`WITH "#rows" AS MATERIALIZED (?) SELECT ?, "#summary".* FROM (?) "#summary" LEFT JOIN (?) ON true ORDER BY ?`,
			rows, relation.Join(", ", names...), s.over(kept), top(kept), order)
		err = db.Each(ctx, statement, func(row []any) error {
			if s.fill(row[len(names):]); *matched == int64(0) {
				return nil // The join has made up a row to carry the summary.
			}
			return keep(row[:len(names)])
		})
	}
	if err != nil {
		return nil, err
	}
	table.Matched = (*matched).(int64)
	for name, total := range totals {
		table.Totals[name] = *total
	}
	p.averageTotals(table)
	return table, nil
}

// where returns the condition that the items of where make.
func (p *plan) where() relation.SQL {
	var tests []relation.SQL
	for _, f := range p.filters {
		tests = append(tests, f.Test)
	}
	return relation.And(tests...)
}

// filtered selects the rows that meet where.
func (p *plan) filtered(from selection) relation.SQL {
	return relation.Q("SELECT * FROM (?) WHERE ?", from.rows, p.where())
}

// rowLabel returns the text that names a row in a message, such as "rank 2, step 3". It is NULL if nothing does.
func (p *plan) rowLabel(from selection) relation.SQL {
	var parts []relation.SQL
	for _, c := range p.columns.Labels() {
		switch {
		case c.Late && from.finish != nil:
		case c.Type == result.ID:
			parts = append(parts, relation.Q("?::VARCHAR || ?", c.Name+" ", c.SQL()))
		default:
			parts = append(parts, c.SQL())
		}
	}
	if len(parts) == 0 {
		return relation.Q("NULL::VARCHAR")
	}
	return relation.Q("nullif(concat_ws(', ', ?), '')", relation.Join(", ", parts...))
}

// cells returns a copy of a row from DuckDB, with the types that a table promises.
func (p *plan) cells(row []any) []any {
	row = slices.Clone(row)
	for i, c := range p.columns {
		switch text, ok := row[i].(string); {
		case ok && c.Type == result.JSON:
			row[i] = json.RawMessage(text)
		case ok && c.Late && !p.whole && p.side.Select.Empty():
			position, _ := strconv.Atoi(text) // See selectRows.
			row[i] = p.side.Rows[position][slices.IndexFunc(p.side.Columns, func(own relation.Column) bool { return own.Name == c.Name })]
		}
	}
	return row
}

// cut is fetch for rows that need no SQL.
func (p *plan) cut(metric *headlineMetric) (*result.Table, error) {
	table := p.newTable()
	table.Matched = int64(len(p.side.Rows))
	var visible []int
	for i, c := range p.side.Columns {
		if c.Hidden {
			continue
		}
		visible = append(visible, i)
		if c.Additive {
			total, err := p.side.Total(i)
			if err != nil {
				return nil, err
			}
			table.Totals[c.Name] = total
		}
		if c.Name == metric.column.Name {
			metric.read(p.side.Rows, i, table.Totals[c.Name])
		}
	}
	for _, row := range p.side.Rows[:min(table.Matched, p.limit)] {
		cells := make([]any, len(visible))
		for to, from := range visible {
			cells[to] = row[from]
		}
		p.keep(table, cells)
	}
	return table, nil
}
