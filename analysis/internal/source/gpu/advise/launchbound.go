package advise

import (
	"fmt"
	"slices"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
)

var launchBound = &Rule{
	Code: code("launch-bound", "The host cannot launch kernels as fast as the device runs them.",
		"At least 30% of the critical path is host time in short stretches between launches: Python, dispatch and the launch calls themselves. "+
			"Faster kernels would gain nothing. A CUDA graph launches a whole step at once, and larger batches give each launch more work. "+
			"The gain is an upper bound, since it takes all of that host time away.", `
model = torch.compile(model, mode="reduce-overhead")  # Replays the step as CUDA graphs.
`),
	Unit: ofSteps, UpperBound: true, threshold: 30, find: findLaunchBound,
}

const (
	// shortPiece is the most time between two launches that still counts as the cost of launching.
	shortPiece = int64(time.Millisecond)
	// fewestLaunches is how many launches a step needs for their cost to be a pattern.
	fewestLaunches = 20
)

// hostPieces is the lane's time, cut at the start of each launch call. It leaves out loading, warming up and allocator churn.
type hostPieces struct {
	short, long interval.Set
	launches    int // In the windows.
}

func (r *rank) cutHostPieces() (pieces hostPieces) {
	lane := r.LaneSpan()
	cut := func(at int64) {
		if piece := (interval.Interval{Start: lane.Start, End: at}); piece.Length() <= shortPiece {
			pieces.short = pieces.short.Append(piece)
		} else {
			pieces.long = pieces.long.Append(piece)
		}
		lane.Start = at
	}
	steps := r.HostSpan(r.Chosen)
	for _, call := range r.Launches() {
		start := r.Span(call).Start
		if cut(start); steps.Start <= start && start < steps.End {
			pieces.launches++
		}
	}
	cut(lane.End)
	explained := r.Time(slices.Concat(r.loading(), r.warmingUp(), r.churning()))
	pieces.short, pieces.long = pieces.short.Subtract(explained), pieces.long.Subtract(explained)
	return pieces
}

func findLaunchBound(r *rank) (pattern, error) {
	pieces := r.hostPieces()
	if pieces.launches < fewestLaunches*len(r.Chosen) {
		return pattern{}, nil
	}
	return pattern{measure: r.onPath(pieces.short), remedy: dependency.ScaleHost(pieces.short, 0), describe: func(f *Finding) error {
		t, err := r.tallyPath(pieces.short, nil)
		if err != nil {
			return err
		}
		f.Place = t.place()
		f.Seen = fmt.Sprintf("Launching is %s of %s: the host makes %s, and the device waits for them.",
			human.Percent(f.Measure), r.period(), r.often(pieces.launches, "launch call"))
		f.Assumption = "if the host's time between launches were gone"
		f.Remedy = `Use CUDA graphs, torch.compile(mode="reduce-overhead"), or larger batches.`
		f.Evidence = query("launches")
		return nil
	}}, nil
}
