package gpu

import (
	"fmt"
	"path/filepath"
	"testing"

	"veloq-lsp/analysis/internal/human"
)

// These tests hold predictions against real changes to a program, which testdata/pairs/record.py recorded on a CPU.

func pairTrace(name string) string {
	return filepath.Join("testdata", "pairs", name+".pt.trace.json.gz")
}

// measuredGain returns by how much a program's steps really became shorter, as a percentage. It uses no replay.
func measuredGain(t *testing.T, program string) float64 {
	t.Helper()
	steps := func(version string) float64 {
		return float64(ask(t, pairTrace(program+"-"+version), "stats type=step").sum("total_ns"))
	}
	return 100 * (1 - steps("after")/steps("before"))
}

// The rest of the step varies by a quarter between recordings, so the prediction is held to the mean of several.
func TestLoaderWorkersGainWhatWasPredicted(t *testing.T) {
	const repeats = 5
	var predicted, measured float64
	for repeat := 1; repeat <= repeats; repeat++ {
		program := fmt.Sprint("loader-", repeat)
		before := ask(t, pairTrace(program+"-before"), "advise")
		before.is("finding", "input-bound")
		before.mentions("input-bound", "remedy", "num_workers")
		predicted += human.Float(before.Cell(0, "gain_pct")) / repeats
		measured += measuredGain(t, program) / repeats
	}
	near(t, "the mean predicted gain", predicted, measured, 3)
}

func TestAFasterFunctionGainsWhatWasPredicted(t *testing.T) {
	predicted := ask(t, pairTrace("section-before"), "what-if name=*: score; scale=0.25").Cell(0, "gain_pct")
	near(t, "the predicted gain", human.Float(predicted), measuredGain(t, "section"), 3)
}
