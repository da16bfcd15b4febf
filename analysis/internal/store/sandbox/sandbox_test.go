package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// writeParquet writes the rows n = 0 to 2, with rank 7, and returns the file.
func writeParquet(t *testing.T, s *store.Store, dir string) string {
	t.Helper()
	path := filepath.Join(dir, "events.parquet")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Query(t.Context(), relation.Q("COPY (SELECT range AS n, 7 AS rank FROM range(3)) TO ?", relation.Quote(path))); err != nil {
		t.Fatal(err)
	}
	return path
}

// contents returns the bytes of each file below dir.
func contents(dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		files[path] = string(data)
		return nil
	})
	return files
}

func guarded(path, text string) Query {
	return Query{Files: []string{path}, Tables: map[string]relation.SQL{"events": relation.Q("SELECT * FROM ?", relation.Parquet([]string{path}))}, Text: text, Limit: 1000}
}

func wantFault(t *testing.T, err error, want Fault, part string) {
	t.Helper()
	if got, ok := errors.AsType[*Error](err); !ok || got.Fault != want || !strings.Contains(got.Message, part) {
		t.Errorf("got %#v (%v), want fault %d with %q", err, err, want, part)
	}
}

func TestOddFolderNamesAreReadAsTheyAre(t *testing.T) {
	s := testStore(t)
	root := t.TempDir()
	writeParquet(t, s, filepath.Join(root, "a1")) // What a[1] and a* would match as globs.
	for _, name := range []string{"a[1]", "a*", "rank=3", `it's a "name"?`, "{a,b}"} {
		path := writeParquet(t, s, filepath.Join(root, name))
		want := [][]any{{int64(3), int64(7), path}}
		got, err := s.Query(t.Context(), relation.Q("SELECT count(*), max(rank), max(filename) FROM ? WHERE ?", relation.Parquet([]string{path}), true))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		_, got, err = Run(t.Context(), s, guarded(path, "SELECT count(*), max(rank) FROM events"))
		if diff := cmp.Diff([][]any{want[0][:2]}, got); err != nil || diff != "" {
			t.Errorf("%s, guarded: %v\n%s", name, err, diff)
		}
	}
}

func TestGuardedAnswers(t *testing.T) {
	s := testStore(t)
	path := writeParquet(t, s, t.TempDir())
	for text, want := range map[string][][]any{
		"SELECT n FROM Events ORDER BY n DESC; -- it's done?":                                          {{int64(2)}, {int64(1)}, {int64(0)}},
		"WITH a AS (FROM events), b AS (FROM a WHERE n > 0) SELECT sum(n) FROM b, range(2)":            {{int64(6)}},
		"WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM r WHERE i<4) SELECT max(i) FROM r": {{int64(4)}},
		"PIVOT events ON n IN (1) USING count(*)":                                                      {{int64(7), int64(1)}},
		"SELECT NULL, 1.5, 0/0, 1e999, true, [1], ['nan'::DOUBLE], DATE '2026-01-02'": {
			{nil, 1.5, nil, nil, true, json.RawMessage("[1]"), json.RawMessage(`"[NaN]"`), "2026-01-02"},
		},
		"FROM events WHERE false": nil,
	} {
		_, got, err := Run(t.Context(), s, guarded(path, text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func TestGuardedColumnsHaveUnitsAndDistinctNames(t *testing.T) {
	s := testStore(t)
	columns, _, err := Run(t.Context(), s, Query{Limit: 1,
		Text: `SELECT 1 AS total_ns, 2 AS bytes, 3 AS idle_pct, 'x' AS "a.b", 4 AS a_b, 5 AS "#judged"`})
	got := map[string]result.Type{}
	for _, column := range columns {
		got[column.Name] = column.Type
	}
	want := map[string]result.Type{
		"total_ns": result.Duration, "bytes": result.Bytes, "idle_pct": result.Percent, "a_b": result.Text, "a_b_": result.Number, "_judged": result.Number,
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestValuesInViewsStayValues(t *testing.T) {
	s := testStore(t)
	text := "'); DROP VIEW v; -- ? \\ \x00 \"é"
	view := relation.Q(`SELECT ? AS ?, 1 -? AS b, ? AS c, ? AS d, ? AS e, ?[2] AS f`, text, relation.Ident("a?'"), -2.5, uint64(math.MaxInt64), false, nil, []string{"x", "y'"})
	_, got, err := Run(t.Context(), s, Query{Tables: map[string]relation.SQL{"v": view}, Text: "FROM v", Limit: 1})
	if diff := cmp.Diff([][]any{{text, 3.5, int64(math.MaxInt64), false, nil, "y'"}}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestGuardedRefusesAllElse(t *testing.T) {
	s := testStore(t)
	dir := t.TempDir()
	path, other := writeParquet(t, s, filepath.Join(dir, "mine")), writeParquet(t, s, filepath.Join(dir, "other"))
	paths := strings.NewReplacer("MINE", path, "OTHER", other, "NEW", filepath.Join(dir, "new"))
	before := contents(dir)
	for _, text := range []string{
		"FROM read_text('OTHER')",
		"FROM 'OTHER'",
		"SELECT (SELECT count(*) FROM glob('OTHER'))",
		"FROM range((SELECT count(*) FROM read_parquet('MINE')))",
		"FROM query('FROM events')",
		"COPY events TO 'MINE'",
		"COPY events TO 'NEW'; SELECT 1",
		"SELECT 1; SELECT 2",
		"ATTACH 'NEW'",
		"SET memory_limit = '1TB'",
		"DROP VIEW events",
		"FROM enable_logging(storage = 'file', storage_path = 'NEW')",
		"FROM duckdb_views",
		"FROM temp.events",
		"FROM (WITH duckdb_views AS (SELECT 1) FROM duckdb_views), duckdb_views",
		"WITH duckdb_views AS (FROM duckdb_views) FROM duckdb_views",
		"WITH RECURSIVE duckdb_views AS (FROM duckdb_views UNION ALL FROM duckdb_views) SELECT 1",
		"FROM (SHOW TABLES)",
		"SELECT ('temp_directory').current_setting()",
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			_, _, err := Run(t.Context(), s, guarded(path, paths.Replace(text)))
			wantFault(t, err, Forbidden, "")
			if !cmp.Equal(before, contents(dir)) {
				t.Error("files have changed")
			}
		})
	}
}

// The lock must hold by itself, should the check of the tree ever miss something.
func TestLockedDatabaseOpensOnlyItsFiles(t *testing.T) {
	s := testStore(t)
	path, other := writeParquet(t, s, t.TempDir()), writeParquet(t, s, t.TempDir())
	request := childRequest{Files: []string{path}, Memory: 256 << 20, Limit: 10}
	conn, err := request.lockedConnection(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for text, allowed := range map[string]bool{"FROM '" + path + "'": true, "FROM '" + other + "'": false, "COPY (SELECT 1) TO '" + path + "'": false} {
		request.Text = text
		if err := request.fetch(t.Context(), conn, &childReply{}); allowed != (err == nil) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if _, err := conn.ExecContext(t.Context(), "SET memory_limit = '1TB'"); err == nil {
		t.Error("a setting was changed")
	}
}

func TestGuardedSaysWhatIsWrong(t *testing.T) {
	s := testStore(t)
	path := writeParquet(t, s, t.TempDir())
	for text, part := range map[string]string{
		"SELEC 1": "syntax error", "-- nothing": "no statement", "SELECT rnak FROM events": `"rank"`, "SELECT 'x'::INT": "convert", "SELECT 1\x00": "NUL",
	} {
		_, _, err := Run(t.Context(), s, guarded(path, text))
		wantFault(t, err, Invalid, part)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	_, _, err := Run(t.Context(), s, guarded(path, "FROM events"))
	if _, ok := errors.AsType[*store.Error](err); !ok {
		t.Errorf("got %v, want a vanished file to be no fault of the text", err)
	}
}

// endless runs on after DuckDB has been told to stop.
const endless = "SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))"

func TestGuardedStopsAtItsLimits(t *testing.T) {
	s := store.New(store.Options{CacheDir: t.TempDir(), MemoryLimit: 512 << 20})
	defer s.Close()
	run := func(text string, timeout time.Duration) error {
		_, _, err := Run(t.Context(), s, Query{Text: text, Limit: 100, Timeout: timeout})
		return err
	}
	wantFault(t, run(endless, 300*time.Millisecond), TooSlow, "300ms")
	wantFault(t, run("FROM range(1000000) a, range(1000000) b", 0), TooLarge, "100 rows")
	wantFault(t, run("SELECT 1"+strings.Repeat(" ", maxTextSize), 0), TooLarge, "longer")
	wantFault(t, run("SELECT repeat('x', 1000000) FROM range(70)", 0), TooLarge, "")
	if runtime.GOOS == "linux" {
		wantFault(t, run("SELECT length(repeat('x', 2000000000))", 0), TooLarge, "memory")
		wantFault(t, run("SELECT len(range(200000000))", 0), TooLarge, "memory")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, _, err := Run(ctx, s, Query{Text: endless}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	if left, _ := fs.Glob(os.DirFS(s.Cache.Dir()), "*/sql-*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
