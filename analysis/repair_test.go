package analysis

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/internal/testenv"
)

type countingKind struct {
	document.Kind
	parses *atomic.Int64
}

func (k countingKind) Parse(file document.File) document.Document {
	k.parses.Add(1)
	return k.Kind.Parse(file)
}

// evaluateSpec evaluates some queries on the example's two CPU traces.
func evaluateSpec(t *testing.T, w *Workspace, queries string) *Snapshot {
	t.Helper()
	t.Setenv("TRACES", testenv.Root(t, "examples", "pytorch", "cpu"))
	path := filepath.Join(t.TempDir(), "perf.veloq.yaml")
	text := "traces:\n  after: ${TRACES}/after.pt.trace.json.gz\n  before: ${TRACES}/before.pt.trace.json.gz\ndefaults: {trace: after}\nqueries:\n" + queries
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	snapshot, err := w.Evaluate(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func TestManyTyposAreRepairedWithOneEvaluation(t *testing.T) {
	w := New(Options{CacheDir: t.TempDir()})
	defer w.Close()
	var parses atomic.Int64
	for i, kind := range w.kinds {
		w.kinds[i] = countingKind{kind, &parses}
	}
	var queries strings.Builder
	for i := range 40 {
		fmt.Fprintf(&queries, "  q%d: {verb: stats, tipe: cpu-op}\n", i)
	}
	broken := evaluateSpec(t, w, queries.String())
	parses.Store(0)
	repaired, titles, err := w.Repair(t.Context(), broken)
	if err != nil || len(titles) != 40 || repaired.Text() != strings.ReplaceAll(broken.Text(), "tipe", "type") || parses.Load() != 1 {
		t.Fatalf("%d fixes in %d evaluations: %v", len(titles), parses.Load(), err)
	}

	// Together these two fixes would give the query one key twice.
	repaired, _, err = w.Repair(t.Context(), evaluateSpec(t, w, "  q: {verb: stats, tipe: cpu-op, typ: cpu-op}\n"))
	if err != nil || strings.Count(repaired.Text(), "type:") != 1 {
		t.Errorf("%v:\n%s", err, repaired.Text())
	}
}

func TestManyBudgetsFitASmallMemoryLimit(t *testing.T) {
	w := New(Options{CacheDir: t.TempDir(), MemoryLimit: 256 << 20})
	defer w.Close()
	query := "  q:\n    verb: stats\n    baseline: before\n    expect:\n"
	for i := range 120 {
		query += fmt.Sprintf("      - change(sum(self)) < %d%%\n", 1000+i)
	}
	answer, _ := evaluateSpec(t, w, query).Answer("q")
	if answer.Error != nil || len(answer.Budgets) != 120 {
		t.Errorf("%d budgets were judged: %+v", len(answer.Budgets), answer.Error)
	}
}
