package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source/candle"
	"veloq-lsp/analysis/internal/source/gpu"
	"veloq-lsp/analysis/internal/source/lowering"
	"veloq-lsp/analysis/internal/store"
)

// newEngine returns the real engine with the real sources, and points ${DATA} at the traces of testdata.
func newEngine(t testing.TB) query.Engine {
	data, err := filepath.Abs("testdata/traces")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DATA", data)
	cache := store.New(store.Options{CacheDir: t.TempDir()})
	engine := query.New(cache, gpu.Source{}, candle.Source{}, lowering.Source{})
	t.Cleanup(func() {
		engine.Close()
		cache.Close()
	})
	return engine
}

func fileOf(text string) document.File {
	return document.File{Path: filepath.Join(os.Getenv("DATA"), "test.veloq.yaml"), Text: text}
}

func evaluate(t testing.TB, kind document.Kind, text string) documenttest.Outcome {
	t.Helper()
	return documenttest.Evaluate(t, kind, &documenttest.Host{}, fileOf(text))
}

// notInFixtures are the codes that no spec and trace of a few lines can cause.
var notInFixtures = map[string]bool{
	"spec.too-large": true, // TestLimits.

	// These take a huge trace, a failing disk or a bug. So do the overflows.
	"pytorch.input.unreadable": true, "pytorch.input.too-many-files": true, "pytorch.input.changing": true,
	"pytorch.cache.write":           true,
	"pytorch.query.too-many-groups": true, "pytorch.query.row-limit": true, "pytorch.query.timeout": true, "pytorch.query.internal": true,
	"pytorch.query.inspect-json-decode": true, "pytorch.query.sql-open": true, "pytorch.query.sql-prepare": true,
	"pytorch.query.sql-query": true, "pytorch.query.sql-read": true,
}

func TestFixtures(t *testing.T) {
	engine := newEngine(t)
	kind := NewKind(engine)
	raised := documenttest.Run(t, kind, "testdata/*.txtar")
	if t.Failed() || len(raised) == 0 {
		return
	}
	for _, code := range append(engine.Codes(), kind.Codes()...) {
		ours := strings.HasPrefix(code.Name, "spec.") || strings.HasPrefix(code.Name, "pytorch.")
		if ours && !strings.HasSuffix(code.Name, "-overflow") && raised[code.Name] == notInFixtures[code.Name] {
			t.Errorf("%s: raised by a fixture is %t", code.Name, raised[code.Name])
		}
	}
}

func TestJSONSchemaGivesEachVerbItsOwnKeys(t *testing.T) {
	data, err := json.Marshal(JSONSchema(newEngine(t)))
	type mapping struct {
		Properties           map[string]struct{ Enum []string }
		AdditionalProperties *bool
	}
	var document struct {
		Properties struct {
			Queries struct{ AdditionalProperties struct{ AnyOf []mapping } }
		}
	}
	if err := errors.Join(err, json.Unmarshal(data, &document)); err != nil {
		t.Fatal(err)
	}
	var withInterval []string
	for _, form := range document.Properties.Queries.AdditionalProperties.AnyOf {
		if _, ok := form.Properties["interval"]; ok && !*form.AdditionalProperties {
			withInterval = append(withInterval, form.Properties["verb"].Enum...)
		}
	}
	if !slices.Equal(withInterval, []string{"timeline"}) {
		t.Errorf("the verbs with interval are %q", withInterval)
	}
}

func TestLimits(t *testing.T) {
	kind := NewKind(newEngine(t))
	repeat := func(format string, n int) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	for name, text := range map[string]string{
		"traces":   "traces:\n" + repeat("  t%d: a.json\n", maxTraces+1),
		"queries":  "traces: {t: a.json}\nqueries:\n" + repeat("  q%d: {verb: summary}\n", maxQueries+1),
		"mistakes": "traces: {t: a.json}\nqueries:\n" + repeat("  q%d: {}\n", maxQueries),
		"nesting":  "queries: " + strings.Repeat("[", 20_000),
	} {
		if found := kind.Parse(fileOf(text)).Diagnostics(); len(found) == 0 || found[len(found)-1].Code != tooLarge.Name {
			t.Errorf("%s: got %v", name, found)
		}
	}
	for _, text := range []string{
		"queries: {q: {verb: summary, trace: t0}}\ntraces:\n" + repeat("  t%d: a.json\n", maxTraces+1),
		"queries:\n" + repeat("  q%d: {verb: schema, target: stats}\n", maxQueries+1),
	} {
		out := evaluate(t, kind, text)
		if len(out.Diagnostics) != 1 || len(out.Hints) > 0 {
			t.Errorf("a spec past a limit has %d diagnostics and %d hints", len(out.Diagnostics), len(out.Hints))
		}
	}
}
