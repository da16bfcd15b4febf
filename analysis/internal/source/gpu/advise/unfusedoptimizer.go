package advise

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
)

var unfusedOptimizer = &Rule{
	Code: code("unfused-optimizer", "The optimizer launches small kernels for each parameter.",
		"One call of `Optimizer.step` launches 50 or more elementwise kernels on average. The fused and `foreach` implementations update "+
			"many parameters in one kernel. The gain assumes that the optimizer would take a fifth of its host time, and those kernels half of theirs.", `
optimizer = torch.optim.AdamW(model.parameters(), fused=True)  # Or foreach=True.
`),
	Unit: "kernels in each optimizer step", threshold: 50, find: findUnfusedOptimizer,
}

const optimizerPrefix = "Optimizer.step#"

// optimizerSteps returns the outermost calls of Optimizer.step in the windows. One optimizer may wrap another.
func (r *rank) optimizerSteps() []dependency.Event {
	rest := r.HostSpan(r.Chosen) // The time after the last call that was taken.
	return slices.DeleteFunc(r.Named(r.Lane(), rangeTypes, hasPrefix(optimizerPrefix)), func(call dependency.Event) bool {
		if !r.Span(call).Overlaps(rest) {
			return true
		}
		rest.Start = r.Span(call).End
		return false
	})
}

func findUnfusedOptimizer(r *rank) (pattern, error) {
	calls := r.optimizerSteps()
	if len(calls) == 0 && !r.hasOperators() {
		return pattern{needs: NeedsOperators}, nil
	}
	time := r.Time(calls)
	kernels := r.launchedDuring(r.kernelsNamed(isElementwise), time)
	if len(kernels) == 0 {
		return pattern{}, nil
	}
	remedy := dependency.ScaleHost(time, 1.0/5).With(dependency.ScaleWork(kernels, 1.0/2))
	return pattern{measure: float64(len(kernels)) / float64(len(calls)), remedy: remedy, describe: func(f *Finding) error {
		err := r.placeEvents(f, calls)
		f.Operator = r.Name(f.Example.Event).Text
		f.Seen = fmt.Sprintf("Each optimizer step launches %s.", human.Plural(f.Measure, "elementwise kernel"))
		f.Assumption = "if the optimizer took a fifth of its host time, and its kernels half of theirs"
		f.Remedy = "Create the optimizer with fused=True, or foreach=True."
		f.Evidence = query("stats", "type", "kernel", "under", optimizerPrefix+"*", "name-regex", strings.Join(elementwiseMarks, "|"), "group-by", "op")
		return err
	}}, nil
}
