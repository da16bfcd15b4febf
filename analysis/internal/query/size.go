package query

import (
	"context"
	"encoding/json"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A trace stores a name once, and an answer repeats it in each row: 100,000 rows of one 320 kB name are 32 GB.

// unmeasuredRows is how many rows are fetched without first asking for their size.
const unmeasuredRows = 1000

// textSize returns the bytes of text in a row.
func textSize(row []any) (size int64) {
	for _, cell := range row {
		switch text := cell.(type) {
		case string:
			size += int64(len(text))
		case json.RawMessage:
			size += int64(len(text))
		}
	}
	return size
}

// keep makes a row's late texts, and adds it to a table if there is room for it and all before it. The first always fits.
func (p *plan) keep(table *result.Table, row []any) {
	for i, cell := range row {
		if text, late := cell.(relation.LateText); late && p.textLeft >= 0 {
			row[i] = text()
		}
	}
	if p.textLeft -= textSize(row); p.textLeft >= 0 || len(table.Rows) == 0 {
		table.Rows = append(table.Rows, row)
	}
}

// fitLimit lowers the limit so that rows fit the room. DuckDB builds a whole result before it hands out
// any of it, so keep alone would come too late.
func (p *plan) fitLimit(ctx context.Context, db *store.Store, rows relation.SQL) error {
	sizes := []relation.SQL{relation.Q("0")}
	for _, c := range p.columns {
		if c.Type == result.Text || c.Type == result.JSON {
			sizes = append(sizes, relation.Q("coalesce(strlen(?), 0)", c.SQL()))
		}
	}
	return db.Each(ctx, relation.Q("SELECT sum(size), max(size) FROM (SELECT (?)::BIGINT AS size FROM (?))", relation.Join(" + ", sizes...), rows), func(row []any) error {
		if all, _ := row[0].(int64); all > p.textLeft {
			p.limit = max(p.textLeft/row[1].(int64), 1)
		}
		return nil
	})
}
