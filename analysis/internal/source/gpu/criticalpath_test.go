package gpu

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/internal/testenv"
)

// A referencePath is what an independent implementation found for one file.
type referencePath struct {
	WhatIf map[string]int64 `json:"what_if_total_ns"`
	Steps  []struct {
		Step   string
		Note   string           // Set for the window of an annotation, which is no step.
		Length int64            `json:"length_ns"`
		ByKind map[string]int64 `json:"by_kind_ns"`
	}
}

func referencePaths(t *testing.T) map[string]referencePath {
	text, err := os.ReadFile(filepath.Join(testenv.Shared(t, "traces"), "critical-path.json"))
	if err != nil {
		t.Fatal(err)
	}
	var reference struct{ Traces map[string]referencePath }
	if err := json.Unmarshal(text, &reference); err != nil {
		t.Fatal(err)
	}
	paths := map[string]referencePath{}
	for name, path := range reference.Traces {
		paths[strings.TrimSuffix(name, ".pt.trace.json.gz")] = path
	}
	return paths
}

// near checks that a figure is within some margin of what it should be.
func near(t failer, what string, got, want, margin float64) {
	t.Helper()
	if !(math.Abs(got-want) <= margin) {
		t.Errorf("%s is %.4g, want %.4g within %.4g", what, got, want, margin)
	}
}

// figures returns a column's numbers by the texts of another.
func (a answer) figures(by, column string) map[string]float64 {
	figures := map[string]float64{}
	for row := range a.Rows {
		figures[label(a.Cell(row, by))] = human.Float(a.Cell(row, column))
	}
	return figures
}

func TestCriticalPathMatchesTheReference(t *testing.T) {
	paths := referencePaths(t)
	if len(paths) < 25 {
		t.Fatalf("the reference has only %d files", len(paths))
	}
	for name, want := range paths {
		t.Run(name, func(t *testing.T) {
			path := shared(t, "public/"+name)
			for _, step := range want.Steps {
				question := "critical-path"
				if step.Note != "" {
					continue
				} else if number, numbered := strings.CutPrefix(step.Step, "ProfilerStep#"); numbered {
					question += " step=" + number
				}
				got := ask(t, path, question)
				equal(t, step.Step, got.sum("path_ns"), step.Length)
				kinds := got.figures("axes.kind", "path_ns")
				for kind, time := range step.ByKind {
					near(t, step.Step+" "+kind, kinds[kind], float64(time), 0.01*float64(step.Length))
				}
			}
		})
	}
}

func TestWhatIfMatchesTheReference(t *testing.T) {
	changes := map[string]string{
		"unchanged":      "whole-host; scale=1",
		"compute_half":   "type=kernel; only=class!=comm; scale=0.5",
		"compute_double": "type=kernel; only=class!=comm; scale=2",
		"comm_zero":      "type=kernel; is-comm; scale=0",
		"host_half":      "whole-host; scale=0.5",
		"loader_zero":    "name=enumerate(DataLoader)*; scale=0",
		"unblock_all":    "unblock",
	}
	for name, want := range referencePaths(t) {
		t.Run(name, func(t *testing.T) {
			for change, keys := range changes {
				got := try(t, at(shared(t, "public/"+name)), "what-if "+keys).Answer
				if got.Table == nil || len(got.Table.Rows) == 0 {
					// There is nothing of the kind to change, which must be said rather than shown as a gain of 0.
					equal(t, change, want.WhatIf[change], want.WhatIf["unchanged"])
					equal(t, change+" has a code", got.Error != nil || len(got.Warnings) > 0, true)
					continue
				}
				equal(t, change+" measured", integer(got.Table.Cell(0, "measured_ns")), want.WhatIf["unchanged"])
				margin := 0.02 * float64(want.WhatIf[change])
				if change == "unchanged" {
					margin = 0
				}
				near(t, change, human.Float(got.Table.Cell(0, "predicted_ns")), float64(want.WhatIf[change]), margin)
			}
		})
	}
}
