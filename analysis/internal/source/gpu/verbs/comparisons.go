package verbs

import (
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Comparisons implements source.Comparer.
func (o Opened) Comparisons(baseline source.Trace, name string) (comparisons []source.Starter) {
	now, was := o.Trace, baseline.(Opened).Trace
	bothHave := func(what trace.Recorded) bool { return now.Has(what) && was.Has(what) }
	bothCount := func(typ tables.Type) bool { return now.Counts[typ] > 0 && was.Counts[typ] > 0 }
	ask := func(suits bool, query, verb, comment string, args schema.Args) {
		if !suits {
			return
		}
		args["baseline"] = name
		// Two captures seldom hold the same number of steps, so their totals would not compare.
		if bothHave(trace.Steps) && verb != "memory" {
			args["per"] = "step"
		}
		if (now.MultiRank() || was.MultiRank()) && verb == "stats" {
			args["all-ranks"] = true
		}
		comparisons = append(comparisons, source.Starter{Name: query, Verb: verb, Comment: comment, Args: args})
	}
	list := func(words ...string) []string { return words }
	const top = int64(10)
	kernels, operators := bothCount(tables.Kernel), bothCount(tables.Operator)
	work, stepAxis := hostWork(now, was), list("type")
	if kernels && bothHave(trace.Launches) {
		work = list("kernel")
	}
	if now.MultiRank() || was.MultiRank() {
		stepAxis = list("rank")
	}

	ask(bothHave(trace.Steps), "step-time", "stats", "Did a step get slower or faster?", schema.Args{"type": list("step"), "group-by": stepAxis})
	ask(bothHave(trace.DeviceWork), "device-time", "breakdown", "Is the change in computing, communicating or waiting?", schema.Args{})
	ask(kernels, "changed-kernels", "stats", "Which kernels changed the most?", schema.Args{"type": list("kernel"), "limit": top})
	ask(operators, "changed-operators", "stats", "Which operators' time on the host changed the most?", schema.Args{"type": hostWork(now, was), "limit": top})
	ask(operators && bothHave(trace.Modules), "changed-modules", "stats", "Which layers changed the most, backward included?",
		schema.Args{"type": work, "group-by": list("module-class"), "limit": top})
	ask(bothCount(tables.Annotation), "changed-annotations", "stats", "Did the data loader, the optimizer or a section of your own change?",
		schema.Args{"type": list("annotation"), "limit": top})
	ask(kernels, "changed-classes", "stats", "Is the change in matrix multiplication, attention or small elementwise work?",
		schema.Args{"type": list("kernel"), "group-by": list("class")})
	ask(bothHave(trace.MemoryEvents), "peak-memory", "memory", "Does it need more memory?", schema.Args{})
	ask(len(comparisons) == 0, "changed-events", "stats", "Which events changed the most?", schema.Args{"limit": top})

	// The findings and the timeline are about the new trace alone.
	for _, starter := range o.Starters() {
		switch starter.Verb {
		case adviseName:
			comparisons = slices.Insert(comparisons, 1, starter)
		case tracksName:
			comparisons = append(comparisons, starter)
		}
	}
	return comparisons
}

// DetectedRuns implements source.Comparer.
func (o Opened) DetectedRuns() (runs [][]string) {
	if o.Trace.RunsDeclared {
		return nil
	}
	for _, run := range o.Trace.Runs {
		var paths []string
		for _, f := range run.Files {
			paths = append(paths, f.Label)
		}
		if !slices.Contains(paths, run.Name) {
			paths = []string{run.Name} // It has a folder to itself.
		}
		runs = append(runs, paths)
	}
	return runs
}
