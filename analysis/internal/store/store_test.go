package store

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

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
	columns := []Column{Col(`a"?.b`, result.Text, ""), Col("n", result.Duration, ""), Col("j", result.JSON, "")}
	table, err := s.Load(t.Context(), columns, [][]any{{"it's ?", int64(1<<62 + 1), json.RawMessage(`[1]`)}, {"x", int64(2), nil}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.Query(t.Context(), Q("SELECT rowid, n-?, j FROM ? WHERE ?", -1, table.Name(), And(Q("? = ?", Ident(`a"?.b`), "it's ?"), SQL{})))
	if diff := cmp.Diff([][]any{{int64(0), int64(1<<62 + 2), "[1]"}}, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestFailuresKeepTheirPhase(t *testing.T) {
	s := testStore(t)
	for phase, statement := range map[Phase]SQL{Preparing: Q("SELECT nothing"), Querying: Q("SELECT error(?)", "no")} {
		var failed *Error
		if _, err := s.Query(t.Context(), statement); !errors.As(err, &failed) || failed.Phase != phase {
			t.Errorf("got %v, want a failure to %s", err, phase)
		}
	}
	if _, err := s.Query(t.Context(), Q("SELECT sum(9223372036854775807) FROM range(2)")); !errors.Is(err, ErrOverflow) {
		t.Errorf("got %v, want an overflow", err)
	}
}
