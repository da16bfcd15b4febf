package advise

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
)

var inputBound = &Rule{
	Code: code("input-bound", "The step waits for the DataLoader.",
		"At least 5% of the step's critical path is spent fetching the next batch. Without workers, the batch is made in the training process, "+
			"and nothing else happens meanwhile. With workers, they do not keep up: add more, keep them alive between epochs, or make decoding cheaper. "+
			"The gain is an upper bound, since it takes the batch to be ready at once.", `
loader = DataLoader(dataset, batch_size=64, num_workers=8, persistent_workers=True, pin_memory=True)
`),
	Unit: ofSteps, UpperBound: true, threshold: 5, hostOnly: true, find: findInputBound,
}

const loaderPrefix = "enumerate(DataLoader)"

func (r *rank) findLoading() []dependency.Event {
	return r.Named(r.Lane(), rangeTypes, hasPrefix(loaderPrefix))
}

func findInputBound(r *rank) (pattern, error) {
	if len(r.loading()) == 0 && !r.hasOperators() {
		return pattern{needs: NeedsOperators}, nil
	}
	time := r.Time(r.loading())
	return pattern{measure: r.onPath(time), remedy: dependency.ScaleHost(time, 0), describe: func(f *Finding) error {
		err := r.placePath(f, r.loading())
		f.Seen = fmt.Sprintf("Waiting for the DataLoader is %s of %s.", human.Percent(f.Measure), r.period())
		f.Assumption = "if every batch were ready at once"
		f.Remedy = "Give the DataLoader more workers, set persistent_workers=True, or make decoding cheaper."
		if strings.Contains(f.Operator, "_SingleProcess") {
			f.Remedy = "Set num_workers on the DataLoader: it now makes each batch in the training process."
		}
		f.Operator = loaderPrefix
		f.Evidence = query("search", "name", loaderPrefix+"*", "sort", "duration:desc")
		return err
	}}, nil
}
