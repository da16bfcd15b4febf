package store

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/result"
)

func testStore(t *testing.T) *Store {
	t.Helper()
	s := New(Options{CacheDir: t.TempDir()})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestLoadedRowsComeBack(t *testing.T) {
	s := testStore(t)
	columns := []relation.Column{relation.Col(`a"?.b`, result.Text, ""), relation.Col("n", result.Duration, ""), relation.Col("j", result.JSON, "")}
	table, err := s.Load(t.Context(), columns, [][]any{{"it's ?", int64(1<<62 + 1), json.RawMessage(`[1]`)}, {"x", int64(2), nil}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.Query(t.Context(), relation.Q("SELECT rowid, n-?, j FROM ? WHERE ?", -1, table.Name(), relation.And(relation.Q("? = ?", relation.Ident(`a"?.b`), "it's ?"), relation.SQL{})))
	if diff := cmp.Diff([][]any{{int64(0), int64(1<<62 + 2), "[1]"}}, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestFailuresKeepTheirPhase(t *testing.T) {
	s := testStore(t)
	for phase, statement := range map[Phase]relation.SQL{Preparing: relation.Q("SELECT nothing"), Querying: relation.Q("SELECT error(?)", "no")} {
		var failed *Error
		if _, err := s.Query(t.Context(), statement); !errors.As(err, &failed) || failed.Phase != phase {
			t.Errorf("got %v, want a failure to %s", err, phase)
		}
	}
	if _, err := s.Query(t.Context(), relation.Q("SELECT sum(9223372036854775807) FROM range(2)")); !errors.Is(err, relation.ErrOverflow) {
		t.Errorf("got %v, want an overflow", err)
	}
}

func TestTheMemoryLimitCanBeSetInTheEnvironment(t *testing.T) {
	t.Setenv("VELOQ_MEMORY_LIMIT", "300MiB")
	if got := testStore(t).MemoryLimit(); got != 300<<20 {
		t.Errorf("the limit is %d", got)
	}
	if got := New(Options{MemoryLimit: 1000}).MemoryLimit(); got != 1000 {
		t.Errorf("an option of 1000 gave way to %d", got)
	}
}
