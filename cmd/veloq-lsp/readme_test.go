package main

import (
	"regexp"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

func TestTheReadmeShowsARealAnswer(t *testing.T) {
	block := regexp.MustCompile("(?s)```console\n\\$ veloq-lsp run (\\S+)\n(.*?)\n```").FindStringSubmatch(read(t, testenv.Root(t, "README.md")))
	if block == nil {
		t.Fatal("the README shows no answer of run")
	}
	sandbox(t, map[string]string{block[1]: read(t, testenv.Shared(t, "traces", "public", "v100-resnet50-2021.pt.trace.json.gz"))})
	t.Setenv("COLUMNS", "110")
	got := call(t, 0, "run", block[1])
	for line := range strings.Lines(block[2]) {
		got.prints("\n" + line)
	}
}
