package advise

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var warmUp = &Rule{
	Code: code("warm-up", "The trace holds work that a program does only once.",
		"At least 5% of the critical path is compilation, the loading of kernels, or calls that took over a millisecond because they came first. "+
			"The trace then says little about later steps, so record those. Compilation after the first step is a recompile: "+
			"`TORCH_LOGS=recompiles` prints its reason, which is mostly a shape that changed. Mark that dimension as dynamic, or pad it.", `
schedule = torch.profiler.schedule(wait=10, warmup=2, active=3)  # Skip the start.
torch._dynamo.mark_dynamic(tokens, 1)  # Compile once for every sequence length.
`),
	Unit: ofSteps, UpperBound: true, threshold: 5, hostOnly: true, find: findWarmUp,
}

const (
	compilerSuffix = " (dynamo_timed)"
	compileName    = "_compile.compile_inner" + compilerSuffix
	// slowCall is the duration above which a call that has nothing to wait for is setting something up.
	slowCall = int64(time.Millisecond)
)

// findWarmUp returns the events that are one-time work.
func (r *rank) findWarmUp() []dependency.Event {
	events := slices.Concat(
		r.Named(r.Lane(), rangeTypes, func(name string) bool { return strings.HasSuffix(name, compilerSuffix) }),
		r.NamedAnywhere(trace.TypesOf(tables.Other), func(name string) bool {
			return name == "Lazy Function Loading" || name == "Runtime Triggered Module Loading"
		}),
		r.slowCalls(),
	)
	if len(r.Windows) == 1 { // With several steps, allocator-churn can tell whether allocations go on.
		events = append(events, r.Named(r.Lane(), dependency.CallTypes, isAllocation)...)
	}
	return slices.DeleteFunc(events, func(event dependency.Event) bool { return !r.Has(event) })
}

// slowCalls returns the calls that took long although they had nothing to wait for.
// It leaves out a call that is slow in most of the steps, since later steps would have it too.
func (r *rank) slowCalls() []dependency.Event {
	waits := dependency.NewMarks(r.Count())
	for _, wait := range r.Waits() {
		waits.Add(wait.Call)
	}
	var slow []dependency.Event
	stepsOf := map[*trace.Name]map[int]bool{}
	for _, call := range r.Lane() {
		span := r.Span(call)
		if span.Length() <= slowCall || !r.Type(call).Launches() || waits.Has(call) {
			continue
		}
		if name := r.Name(call); !dependency.MayTakeLong(name.Text) && !isAllocation(name.Text) {
			if stepsOf[name] == nil {
				stepsOf[name] = map[int]bool{}
			}
			slow, stepsOf[name][r.windowAt(span.Start)] = append(slow, call), true
		}
	}
	const fewestToTell = 3
	return slices.DeleteFunc(slow, func(call dependency.Event) bool {
		steps := len(stepsOf[r.Name(call)])
		return steps >= fewestToTell && 2*steps > len(r.Windows)
	})
}

// windowAt returns the index of the step that the host was in at a time. Time outside the steps goes with the next one.
func (r *rank) windowAt(time int64) int {
	return sort.Search(len(r.Windows)-1, func(i int) bool { return r.Span(r.Windows[i].Step).End > time })
}

func findWarmUp(r *rank) (pattern, error) {
	events := r.warmingUp()
	time := r.Time(events)
	return pattern{measure: r.onPath(time), remedy: dependency.ScaleHost(time, 0), describe: func(f *Finding) error {
		err := r.placePath(f, events)
		recompiles := slices.DeleteFunc(r.Named(events, rangeTypes, func(name string) bool { return name == compileName }),
			func(event dependency.Event) bool { return r.windowAt(r.Span(event).Start) == 0 })
		if r.onPath(r.Time(recompiles)) > 0 {
			f.Operator = compileName
			f.Seen = fmt.Sprintf("One-time work is %s of the step, and includes %s after the first step.",
				human.Percent(f.Measure), human.Plural(len(recompiles), "recompile"))
			f.Assumption = "if nothing were compiled again"
			f.Remedy = "Run with TORCH_LOGS=recompiles to see why it recompiles, then use mark_dynamic or pad the inputs."
		} else {
			f.Seen = fmt.Sprintf("One-time work is %s of %s, led by %s.", human.Percent(f.Measure), r.period(), shortName(f.Operator))
			f.Assumption = "if later steps have none of it"
			f.Remedy = "Profile later steps: this trace says little about the steady state."
		}
		f.Evidence = query("search", "type", "all,other", "name", f.Operator, "sort", "duration:desc")
		return err
	}}, nil
}
