package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

// A Table is rows held in DuckDB's memory, until they are dropped.
type Table struct {
	store *Store
	name  string
}

// Name returns the table's name for use in a statement.
func (t *Table) Name() relation.SQL { return relation.Ident(t.name) }

// Drop frees the table. Statements that are already running finish undisturbed.
func (t *Table) Drop() {
	// The only failure is a closed store, which has freed the table already.
	_, _ = t.store.Query(context.Background(), relation.Q("DROP TABLE IF EXISTS ?", t.Name()))
}

func (s *Store) newTable() *Table { return &Table{s, fmt.Sprintf("t%d", s.tables.Add(1))} }

// Materialize runs a SELECT and keeps its rows, in order.
func (s *Store) Materialize(ctx context.Context, selection relation.SQL) (*Table, error) {
	table := s.newTable()
	if _, err := s.Query(ctx, relation.Q("CREATE TABLE ? AS ?", table.Name(), selection)); err != nil {
		table.Drop() // Cancellation may have come after the commit.
		return nil, err
	}
	return table, nil
}

// Load keeps rows that were computed in Go. Their rowid is their position.
func (s *Store) Load(ctx context.Context, columns []relation.Column, rows [][]any) (*Table, error) {
	nulls := make([]relation.SQL, len(columns))
	for i, column := range columns {
		nulls[i] = relation.Q("NULL::? AS ?", sqlType(column), relation.Ident(column.Name))
	}
	table, err := s.Materialize(ctx, relation.Q("SELECT ? LIMIT 0", relation.Join(", ", nulls...)))
	if err != nil {
		return nil, err
	}
	if err := table.append(ctx, rows); err != nil {
		table.Drop()
		return nil, err
	}
	return table, nil
}

func (t *Table) append(ctx context.Context, rows [][]any) error {
	conn, err := t.store.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", t.name)
		if err != nil {
			return err
		}
		var values []driver.Value
		for _, row := range rows {
			values = values[:0]
			for _, cell := range row {
				values = append(values, driverValue(cell))
			}
			if err = errors.Join(ctx.Err(), appender.AppendRow(values...)); err != nil {
				break
			}
		}
		return errors.Join(err, appender.Close())
	})
	if err != nil {
		return failure(ctx, Querying, err)
	}
	return nil
}

func driverValue(cell any) driver.Value {
	switch v := cell.(type) {
	case json.RawMessage:
		if v == nil {
			return nil
		}
		return driverValue(string(v))
	case string:
		return strings.ToValidUTF8(v, "\uFFFD") // DuckDB refuses anything else.
	}
	return cell
}

func sqlType(c relation.Column) relation.SQL {
	switch {
	case c.Type == result.Text || c.Type == result.JSON:
		return relation.Q("VARCHAR")
	case c.Type == result.Boolean:
		return relation.Q("BOOLEAN")
	case c.Float || c.Type == result.Percent:
		return relation.Q("DOUBLE")
	}
	return relation.Q("BIGINT")
}
