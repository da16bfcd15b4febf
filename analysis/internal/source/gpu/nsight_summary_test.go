package gpu

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/format/nsys"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/textfile"
)

// checkSummary asks for an export's kernels before and after it has been read whole. It reports whether the first answer needed that.
func checkSummary(t *testing.T, path, question string) (wasReadWhole bool) {
	t.Helper()
	defer func(size int64) { nsys.SummarizedSize = size }(nsys.SummarizedSize)
	nsys.SummarizedSize = 0
	envelope := func(question string) string {
		text, err := json.MarshalIndent(try(t, at(path), question).Answer.Envelope(), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	first := envelope(question)
	_, wasReadWhole = testStore.Cache.Lookup(path, tables.Version)
	// This filter takes every kernel, but keeps a summary from being used.
	equal(t, "the first answer", first, envelope(question+"; name=*"))
	return wasReadWhole
}

func TestSummaryOfRealExportsIsTheWholeAnswer(t *testing.T) {
	eachRealExport(t, func(t *testing.T, path string, _ referenceAnswers) {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		content, _, err := textfile.Inflate(file)
		if err != nil {
			t.Fatal(err)
		}
		plain, err := io.ReadAll(content)
		if err != nil {
			t.Fatal(err)
		}
		wasReadWhole := checkSummary(t, writeBytes(t, filepath.Join(t.TempDir(), "run.sqlite"), plain), "stats type=kernel; all-ranks")
		if strings.Contains(path, "lm-osrt") || strings.Contains(path, "two-gpus") {
			equal(t, "whether it was read whole", wasReadWhole, false)
		}
	})
}

func TestSummaryGivesWayToAnythingUnusual(t *testing.T) {
	const kernels = "stats type=kernel"
	for name, c := range map[string]struct {
		statements, question string
		readsWhole           bool
	}{
		"a plain file":          {oneKernel, kernels, false},
		"several ranks":         {twoProcesses, kernels, false},
		"another axis":          {oneKernel, kernels + "; group-by=stream", true},
		"a filter":              {oneKernel, kernels + "; duration=>1ns", true},
		"no kernels":            {"CALLS (1, 2, $P+1, 0, 1, 4)", kernels, true},
		"a kernel without end":  {oneKernel + "KERNELS (90, 0, $P, 0, 7, 8, 1)", kernels, true},
		"a kernel without name": {oneKernel + "KERNELS (90, 95, $P, 0, 7, 8, 99)", kernels, true},
		"an unclosed range":     {oneKernel + "RANGES (5, NULL, $P+1, 59, 'open')", kernels, true},
		"a dropped kernel":      {oneKernel + "CALLS (21, 22, $P+1, 0, 8, 2)", kernels, true},
		"a view":                {oneKernel + "CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS SELECT 1", kernels, true},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "whether it was read whole", checkSummary(t, writeExport(t, c.statements), c.question), c.readsWhole)
		})
	}
}
