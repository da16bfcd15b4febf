package analysis_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/testenv"
)

func TestTheManualsBudgetCatchesTheExamplesRegression(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "budgets.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, spec, _ := strings.Cut(string(page), "```yaml\n")
	spec, _, _ = strings.Cut(spec, "```")
	dir := t.TempDir()
	path := filepath.Join(dir, "budgets.veloq.yaml")
	if err := os.CopyFS(dir, os.DirFS(testenv.Root(t, "examples", "pytorch", "cpu"))); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(spec), 0o600); err != nil {
		t.Fatal(err)
	}
	w := analysis.New(analysis.Options{CacheDir: t.TempDir()})
	defer w.Close()
	snapshot, err := w.Evaluate(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	found := snapshot.Diagnostics()
	if len(found) != 1 || found[0].Code != "spec.expect-failed" || !strings.Contains(found[0].Message, "aten::mul") {
		t.Errorf("got %+v, want one missed budget that names aten::mul", found)
	}
}
