package gpu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
)

func openWithin(t *testing.T, limit int64, paths ...string) (source.Trace, error) {
	limited := store.New(store.Options{CacheDir: filepath.Join(filepath.Dir(paths[0]), "cache"), MemoryLimit: limit})
	t.Cleanup(func() { _ = limited.Close() })
	request := source.Request{Store: limited, Progress: func(_, _ int64) {}}
	for _, path := range paths {
		request.Files = append(request.Files, source.File{Path: path})
	}
	opened, err := Source{}.Open(context.Background(), request)
	if err == nil {
		t.Cleanup(opened.Close)
	}
	return opened, err
}

func generate(t *testing.T, count int, event func(i int) string) string {
	events := make([]string, count)
	for i := range events {
		events[i] = event(i)
	}
	return write(t, "", events...)
}

// Each file has 10,000 events or fewer, which alone take a quarter of the limit.
func TestTheMemoryLimitCountsAllThatGrows(t *testing.T) {
	const count, limit = 10_000, 4 << 20
	if _, err := openWithin(t, limit, generate(t, count, func(i int) string { return x("cpu_op", "same", 1, i+1, 1, "") })); err != nil {
		t.Fatalf("plain events are refused: %v", err)
	}
	for cause, event := range map[string]func(i int) string{
		"distinct names": func(i int) string { return x("user_annotation", fmt.Sprint("request ", i), 1, i+1, 1, "") },
		"bytes of names": func(i int) string { return x("cpu_op", fmt.Sprint(i%1000, strings.Repeat("n", 900)), 1, i+1, 1, "") },
		"threads":        func(i int) string { return x("cpu_op", "same", i, 1, 1, "") },
		"distinct sets of arguments": func(i int) string {
			return x("cpu_op", "same", 1, i+1, 1, fmt.Sprintf(`"Input Dims": [[%d]], "Input Strides": [[%d]]`, i%100, i/100))
		},
		// These are nests of 1,000 calls, each begun by another name.
		"call paths": func(i int) string {
			nest, depth := i/1000, i%1000
			return x("cpu_op", fmt.Sprint("f", nest*(1-min(depth, 1))), 1, 1+nest*10_000+depth, 5000-2*depth, "")
		},
	} {
		_, err := openWithin(t, limit, generate(t, count, event))
		if codeOf(err) != "pytorch.trace.event-count-overflow" || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), human.Bytes(int64(limit))) {
			t.Errorf("too many %s gave %v", cause, err)
		}
	}
}

func TestTheNamesOfAllFilesCountTogether(t *testing.T) {
	var paths []string
	for file := range 80 {
		paths = append(paths, generate(t, 60, func(i int) string {
			return x("user_annotation", fmt.Sprint(file, strings.Repeat("n", 500), i), 1, i+1, 1, "")
		}))
	}
	_, err := openWithin(t, 4<<20, paths...)
	if problem, _ := errors.AsType[source.Problem](err); !strings.Contains(problem.Message, "memory limit") {
		t.Errorf("got %v", err)
	}
}

func TestOneHugeEventIsRefusedBeforeItIsHeld(t *testing.T) {
	path := write(t, "", x("cpu_op", "small", 1, 1, 1, ""), x("cpu_op", strings.Repeat("n", 3<<20), 1, 2, 1, ""))
	if _, err := openWithin(t, 48<<20, path); codeOf(err) != "pytorch.trace.parse-json" || !strings.Contains(err.Error(), human.Bytes(int64(2<<20))) {
		t.Errorf("under 48 MiB: %v", err)
	}
	if _, err := openWithin(t, 96<<20, path); err != nil {
		t.Errorf("under 96 MiB: %v", err)
	}
}

func TestAGraphThatDoesNotFitIsRefused(t *testing.T) {
	path := generate(t, 30_000, func(i int) string { return x("cpu_op", "same", 1, i+1, 1, "") })
	if _, err := openWithin(t, 64<<20, path); err != nil { // This indexes it.
		t.Fatal(err)
	}
	opened, err := openWithin(t, 2<<20, path)
	if err != nil {
		t.Fatal(err)
	}
	_, err = verbNamed("critical-path").Bind(schema.Args{}, opened).Plan(t.Context())
	equal(t, "code", codeOf(err), "gpu.memory-limit")
}

func TestATraceIsDecodedByItsByteOrderMark(t *testing.T) {
	plain := write(t, "", x("cpu_op", "first é", 1, 1, 5, ""), x("cpu_op", "second", 1, 10, 7, `"note": "😀"`))
	text, err := os.ReadFile(plain)
	if err != nil {
		t.Fatal(err)
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(text)
		path := filepath.Join(t.TempDir(), "t.json")
		if err := os.WriteFile(path, wide, 0o600); err != nil {
			t.Fatal(err)
		}
		equal(t, "total", ask(t, path, "stats name=first é").sum("total_ns"), 5000)
		if got := fmt.Sprintf("%s", ask(t, path, "inspect ids=cpu_op:1").Rows); !strings.Contains(got, "😀") {
			t.Errorf("the original event is %s", got)
		}
	}
}
