package query

import (
	"context"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// The columns that the engine adds for its own use.
var (
	positionColumn = relation.Col("#position", result.Number, "")
	position       = relation.Ident(positionColumn.Name)
	judged         = relation.Ident("#judged")
	identity       = relation.Ident("#identity")
	repeat         = relation.Ident("#repeat") // Tells apart the rows of one run that share an identity.
	// The runs that a row is of, and its place in its own.
	runNumber         = relation.Ident("#run")
	baselineRunNumber = relation.Ident("#baseline-run")
	placeInRun        = relation.Ident("#place")
	// The number of steps that a row is divided by, in the trace and in its baseline.
	divisor         = relation.Ident("#divisor")
	baselineDivisor = relation.Ident("#baseline-divisor")
)

// A selection is a relation on its way to an answer.
type selection struct {
	rows   relation.SQL // Yields the answer's columns but the late ones, judged, and what order needs.
	order  relation.SQL
	finish func(relation.SQL) relation.SQL // Adds the late columns; nil if rows has them all.
}

// A side is the relation of one trace: the query's own, or its baseline.
type side struct {
	relation.Relation
	columns clause.Columns // After per.
	divided bool

	runs     []sideRun // Nil unless the trace has several.
	averaged bool      // It has several, and the answer shows the mean of their rows rather than list them all.
	declared bool      // It has several, and the user declared them.
}

func newSide(rel relation.Relation, per bool) side {
	rel.Columns = slices.Clone(rel.Columns)
	for _, row := range rel.Rows {
		for i, cell := range row {
			// Loading a fraction into an integer column would cut it without a word.
			if _, fraction := cell.(float64); fraction {
				rel.Columns[i].Float = true
			}
		}
	}
	s := side{Relation: rel, columns: clause.Visible(rel.Columns), divided: per}
	for i, c := range s.columns {
		s.columns[i].Float = c.Float || per && c.Additive && !s.Listed
	}
	return s
}

func (s side) hasSums() bool {
	return slices.ContainsFunc(s.columns, func(c clause.Column) bool { return c.Additive })
}

// tables are those that one query has loaded into DuckDB.
type tables struct {
	store  *store.Store
	loaded []*store.Table
}

func (t *tables) drop() {
	for _, table := range t.loaded {
		table.Drop()
	}
}

// selectRows returns a SELECT of a side's rows, and their order. Unless whole, a late text is loaded as its row's position.
func (t *tables) selectRows(ctx context.Context, s side, whole bool) (rows, order relation.SQL, err error) {
	if !s.Select.Empty() {
		if s.Order.Empty() {
			return relation.Q("SELECT *, row_number() OVER () AS ? FROM (?)", position, s.Select), position, nil
		}
		return s.Select, s.Order, nil
	}
	numbered := make([][]any, len(s.Rows))
	for i, row := range s.Rows {
		numbered[i] = append(slices.Clip(row), int64(i))
		for j, cell := range row {
			if text, late := cell.(relation.LateText); late && whole {
				numbered[i][j] = text()
			} else if late {
				numbered[i][j] = strconv.Itoa(i)
			}
		}
	}
	table, err := t.store.Load(ctx, append(slices.Clip(s.Columns), positionColumn), numbered)
	if err != nil {
		return rows, order, err
	}
	t.loaded = append(t.loaded, table)
	return relation.Q("SELECT * FROM ?", table.Name()), relation.Join(", ", s.Order, position), nil
}

// selection applies per to a side. With whole, the late columns are added at once.
// With identified, the rows have the columns identity and repeat. Several runs are stacked.
func (t *tables) selection(ctx context.Context, s side, whole, identified bool) (selection, error) {
	if s.runs != nil {
		return t.stackRuns(ctx, s)
	}
	rows, order, err := t.selectRows(ctx, s, whole)
	if err != nil {
		return selection{}, err
	}
	finish := s.Finish
	if finish != nil && whole {
		rows, finish = finish(rows), nil
	}
	added := relation.Q("coalesce(?, false) AS ?, ? AS ?, 0 AS ?, 0 AS ?", relation.And(s.Judged), judged, s.steps(), divisor, runNumber, baselineRunNumber)
	if identified {
		added = relation.Q("?, (?) AS ?", added, s.Identity, identity)
	}
	rows = relation.Q("SELECT *, ? FROM (?)", added, rows)
	if s.divided {
		rows = s.divide(rows)
	}
	if identified {
		rows = relation.Q("SELECT *, ? FROM (?)", numberRepeats(order), rows)
	}
	return selection{rows, order, finish}, nil
}

// numberRepeats returns the column repeat for rows in some order.
func numberRepeats(order relation.SQL) relation.SQL {
	return relation.Q("row_number() OVER (PARTITION BY ? ORDER BY ?) AS ?", identity, order, repeat)
}

// steps returns the expression for a row's number of steps.
func (s side) steps() relation.SQL {
	if s.Divisor.Empty() {
		return relation.Q("?", s.Steps)
	}
	return relation.Q("nullif(?, 0)", s.Divisor)
}

func (s side) divide(rows relation.SQL) relation.SQL {
	var quotients []relation.SQL
	for _, c := range s.columns {
		if c.Additive && !s.Listed {
			quotients = append(quotients, relation.Q("?::DOUBLE / ? AS ?", c.SQL(), divisor, c.SQL()))
		}
	}
	if len(quotients) == 0 {
		return relation.Q("SELECT * FROM (?) WHERE ?", rows, judged)
	}
	return relation.Q("SELECT * REPLACE (?) FROM (?) WHERE ?", relation.Join(", ", quotients...), rows, judged)
}
