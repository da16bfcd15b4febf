package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"sync"

	"github.com/duckdb/duckdb-go/v2"

	"veloq-lsp/analysis/internal/relation"
)

// Phase is the step at which a statement failed.
type Phase string

// The phases, as they are spelled in codes.
const (
	Opening   Phase = "open"
	Preparing Phase = "prepare"
	Querying  Phase = "query"
	Reading   Phase = "read"
)

// An Error is a failure of DuckDB. Cancellation is not one: it is returned as the context's error.
type Error struct {
	Phase Phase
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("DuckDB %s failed: %v", e.Phase, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Vanished reports whether err says that a file is gone or cannot be read, as after an eviction.
func Vanished(err error) bool {
	failed, ok := errors.AsType[*duckdb.Error](err)
	return ok && failed.Type == duckdb.ErrorTypeIO || errors.Is(err, fs.ErrNotExist)
}

func failure(ctx context.Context, phase Phase, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Error{phase, err}
}

// database starts DuckDB on first use, since many runs never need it.
type database struct {
	mu     sync.Mutex
	pool   *sql.DB
	closed bool
}

func (s *Store) connect(ctx context.Context) (*sql.Conn, error) {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	if s.db.closed {
		return nil, &Error{Opening, errClosed}
	}
	if s.db.pool == nil {
		spillDir, _ := s.Cache.Scratch("spill") // Without one, only queries that exceed the memory limit fail.
		connector, err := duckdb.NewConnector(DSN(s.memoryLimit, spillDir), func(conn driver.ExecerContext) error {
			// This one belongs to an extension, so it cannot be set before the database is open.
			_, err := conn.ExecContext(context.Background(), "SET parquet_metadata_cache = true", nil)
			return err
		})
		if err != nil {
			return nil, failure(ctx, Opening, err)
		}
		s.db.pool = sql.OpenDB(connector)
	}
	conn, err := s.db.pool.Conn(ctx)
	if err != nil {
		return nil, failure(ctx, Opening, err)
	}
	return conn, nil
}

// Each runs a statement and calls visit with the cells of each row, which it must not keep.
// Cells are nil, bool, int64, float64 or string, whatever the width of the SQL type.
func (s *Store) Each(ctx context.Context, statement relation.SQL, visit func(row []any) error) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return EachOn(ctx, conn, statement, visit)
}

// EachOn is Store.Each on a connection that the caller has opened.
func EachOn(ctx context.Context, conn *sql.Conn, statement relation.SQL, visit func(row []any) error) error {
	text, args := statement.Prepared()
	prepared, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return failure(ctx, Preparing, err)
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx, args...)
	if err != nil {
		if ctx.Err() != nil {
			endAbandonedQuery(conn)
		}
		return failure(ctx, Querying, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return failure(ctx, Reading, err)
	}
	row, targets := make([]any, len(names)), make([]any, len(names))
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return failure(ctx, Reading, err)
		}
		for i := range row {
			if row[i], err = plainCell(row[i]); err != nil {
				return fmt.Errorf("column %s: %w", names[i], err)
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return failure(ctx, Reading, err)
	}
	return nil
}

// endAbandonedQuery frees what a cancelled statement holds. If the driver sees the cancellation after DuckDB has scheduled
// the query, it returns without ending it. That query and its connection refer to each other, so closing the connection would leak
// its memory, its files and its transaction, which keeps every table that is dropped later. The next statement ends it.
func endAbandonedQuery(conn *sql.Conn) {
	_, _ = conn.ExecContext(context.Background(), "SELECT 1") // Even one that fails has ended the previous query.
}

// Query runs a statement and returns all its rows, with cells as for Each.
func (s *Store) Query(ctx context.Context, statement relation.SQL) ([][]any, error) {
	var rows [][]any
	err := s.Each(ctx, statement, func(row []any) error {
		rows = append(rows, append([]any(nil), row...))
		return nil
	})
	return rows, err
}

// Scan runs a statement. It stores the cells of each row in the variables that into points to, and then calls visit.
// The variables are integers, floats, booleans or strings, and a NULL sets one to its zero value.
func (s *Store) Scan(ctx context.Context, statement relation.SQL, into []any, visit func() error) error {
	variables := make([]reflect.Value, len(into))
	for i, pointer := range into {
		variables[i] = reflect.ValueOf(pointer).Elem()
	}
	return s.Each(ctx, statement, func(cells []any) error {
		for i, variable := range variables {
			switch cell := cells[i].(type) {
			case nil:
				variable.SetZero()
			case int64:
				if variable.CanUint() {
					variable.SetUint(uint64(cell))
				} else {
					variable.SetInt(cell)
				}
			default:
				variable.Set(reflect.ValueOf(cell))
			}
		}
		return visit()
	})
}
