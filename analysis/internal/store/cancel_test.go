package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/relation"
)

// A countdown is a context that is cancelled the nth time it is asked, so that a test can cancel at every point that checks.
type countdown struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func newCountdown(t *testing.T, n int64) *countdown {
	c := &countdown{}
	c.Context, c.cancel = context.WithCancel(t.Context())
	c.left.Store(n)
	return c
}

func (c *countdown) Err() error {
	if c.left.Add(-1) == 0 {
		time.Sleep(50 * time.Millisecond) // As on a busy machine, DuckDB's own threads get ahead meanwhile.
		c.cancel()
	}
	return c.Context.Err()
}

func TestCancelledStatementsLeaveNothingBehind(t *testing.T) {
	s := testStore(t)
	query := func(statement relation.SQL) [][]any {
		t.Helper()
		rows, err := s.Query(t.Context(), statement)
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	file := filepath.Join(t.TempDir(), "numbers.parquet")
	query(relation.Q("COPY (SELECT range AS n FROM range(20000)) TO ?", file))

	memoryHeld := func() any { return query(relation.Q("SELECT sum(memory_usage_bytes) FROM duckdb_memory()"))[0][0] }
	query(relation.Q("SELECT * FROM read_parquet(?)", file))
	before := memoryHeld() // This is the file's metadata, which stays cached.

	cancelled := 0
	for n := int64(1); ; n++ {
		table, err := s.Materialize(t.Context(), relation.Q("SELECT range AS n FROM range(1000)"))
		if err != nil {
			t.Fatal(err)
		}
		_, err = s.Query(newCountdown(t, n), relation.Q("SELECT n, count(*) FROM read_parquet(?) JOIN ? USING (n) GROUP BY n", file, table.Name()))
		if err == nil {
			break
		} else if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		cancelled++
		// The pool closes a connection when it has enough idle ones, and no later statement then cleans up after this one.
		s.db.pool.SetMaxIdleConns(0)
		s.db.pool.SetMaxIdleConns(2)
		table.Drop()
		if held := memoryHeld(); held != before {
			t.Errorf("cancelled at check %d, DuckDB still holds %d bytes rather than %d", n, held, before)
		}
		if open := descriptorsOn(file); open > 0 {
			t.Errorf("cancelled at check %d, the file is still open %d times", n, open)
		}
	}
	if cancelled < 3 {
		t.Fatalf("the statement was cancelled at only %d points", cancelled)
	}
}

// descriptorsOn counts how often this process has a file open. It finds none on a system without /proc.
func descriptorsOn(path string) (count int) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == path {
			count++
		}
	}
	return count
}
