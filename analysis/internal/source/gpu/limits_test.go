package gpu

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
)

func codeOf(err error) string {
	problem, _ := errors.AsType[source.Problem](err)
	return problem.Code
}

func TestTooManyEventsForTheMemoryLimit(t *testing.T) {
	var events []string
	for i := range 200 {
		events = append(events, x("cpu_op", fmt.Sprint(i), 1, i+1, 1, ""))
	}
	small := store.New(store.Options{CacheDir: t.TempDir(), MemoryLimit: 4096})
	defer small.Close()
	_, err := Source{}.Open(t.Context(), source.Request{Files: []source.File{{Path: write(t, "", events...)}}, Store: small, Progress: func(_, _ int64) {}})
	equal(t, "code", codeOf(err), "pytorch.trace.event-count-overflow")
}

func TestInspectOfATraceThatHasChanged(t *testing.T) {
	path := traceA(t)
	opened := openTrace(t, path)
	if err := os.WriteFile(path, []byte("[]"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := verbNamed("inspect").Bind(schema.Args{"ids": []string{"kernel:3"}}, opened).Plan(t.Context())
	equal(t, "code", codeOf(err), "pytorch.query.inspect-json-decode")
}
