package analysis

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"veloq-lsp/internal/testenv"
)

func TestAnUntrustedWorkspaceReadsNoOtherFile(t *testing.T) {
	cache, config := t.TempDir(), filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(config, []byte(`{"model_type": "llama"}`), 0o666); err != nil {
		t.Fatal(err)
	}
	w := New(Options{Untrusted: true, CacheDir: cache})
	defer w.Close()
	session := w.NewSession(func(string) {})
	defer session.Close()
	trace := testenv.Root(t, "examples", "pytorch", "synthetic-gpu")

	_, asked := w.Ask(t.Context(), Question{Source: "pytorch", Verb: "summary", Trace: trace})
	_, started := w.Starter(t.Context(), trace, ".")
	_, planned := w.Starter(t.Context(), config, ".")
	_, read := session.Text(config)
	for name, err := range map[string]error{"Ask": asked, "Starter of a trace": started, "Starter of a model": planned, "Text": read} {
		if !errors.Is(err, errUntrusted) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	if entries, _ := os.ReadDir(cache); len(entries) > 0 {
		t.Errorf("the cache holds %v", entries)
	}
	schema := Question{Source: "pytorch", Verb: "schema", Keys: map[string][]string{"target": {"stats"}}}
	if answer, err := w.Ask(t.Context(), schema); err != nil || answer.Data == nil {
		t.Errorf("a verb that reads no trace gave %+v, %v", answer, err)
	}
}
