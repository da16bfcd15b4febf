package verbs

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file has what the verbs that stand on the dependency graph share: critical-path, what-if and advise.

var (
	codeIncompletePath = Codes.Add(diagnostics.Warning, "gpu.path-incomplete", "Much of the critical path is time that the trace does not explain.",
		"Over 10% of it is `stall`: the device started work more than 50 µs after all that it is known to have waited for. "+
			"Mostly the profiler lost kernels, as old versions of CUPTI do inside CUDA graphs, or the file was cut down by hand. "+
			"Another process on the same device has the same effect. A replay keeps that time as it is, so its gains may be far too low. "+
			"Capture fewer steps, with a current PyTorch, and with the device to itself.")
	codeNoGraph = Codes.Add(diagnostics.Error, "gpu.launches-incomplete", "Most of the device work has no launch call, so it cannot be tied to the host.",
		"`critical-path`, `what-if` and `advise` follow each kernel back to the call that launched it. Capture with the CPU among the `activities`. "+
			"Some accelerators record no launch calls at all: use `breakdown`, `gaps` and `stats` for those.")
	codeNoWindow = Codes.Add(diagnostics.Error, "gpu.no-window", "No step of the trace is in the query's scope, so `advise` has nothing to look at.",
		"An empty list of findings would look like good news. Choose a `rank` and a `step` that the trace has; `summary` lists them.")
)

// windowScopeFields choose the ranks and steps whose windows a verb covers.
var windowScopeFields = slices.Concat(rankFields, []schema.Field{{Name: "step", Kind: schema.Integer, Doc: "Takes one step's window, by its number."}})

// checkGraph reports a trace that no dependency graph can be built of.
func (q *boundQuery) checkGraph() {
	switch {
	case q.trace == nil:
	case q.trace.Has(trace.DeviceWork):
		q.require(trace.Launches, "", "")
	case !q.trace.Names.Any(func(n *trace.Name) bool { return n.Types&dependency.LaneTypes != 0 }):
		q.require(trace.Operators, "", "")
	}
}

// graphProblem words an error of building a graph.
func (q *boundQuery) graphProblem(err error) error {
	if unlaunched, ok := errors.AsType[dependency.UnlaunchedError](err); ok {
		return source.NewProblem(codeNoGraph, "", "%s needs launch calls, and %s of the %s in %s have none: capture with %s", q.verb,
			human.Count(unlaunched.Unlaunched), human.Plural(unlaunched.All, "device event"), unlaunched.File.Label, q.trace.HowToCapture(needs[trace.Launches].option))
	}
	return err
}

// noWindow returns the problem of a query whose rank and step admit nothing.
func (q *boundQuery) noWindow() source.Problem {
	switch {
	case q.args.Has("rank") && !slices.Contains(q.trace.Ranks, q.args.Int("rank")):
		return source.NewProblem(codeNoWindow, "rank", "the trace has no rank %d", q.args.Int("rank")).WithFix("Remove rank", source.Remove("rank"))
	case q.args.Has("step"):
		return source.NewProblem(codeNoWindow, "step", "the trace has no step %d", q.args.Int("step")).WithFix("Remove step", source.Remove("step"))
	}
	return source.NewProblem(codeNoWindow, "", "the chosen ranks have no events on the host: capture with %s",
		q.trace.HowToCapture(needs[trace.Operators].option))
}

// mostStall is the share of the critical path, as a percentage, above which unexplained time makes a trace incomplete.
const mostStall = 10

// warnOfPath returns the warnings of some ranks' critical path, which has some length, of which stall is unexplained.
func (q *boundQuery) warnOfPath(ranks int, stall, length int64) []result.Note {
	if ranks > 0 && length == 0 {
		return []result.Note{source.NewProblem(codeIncompletePath, "",
			"the trace is incomplete: its steps have no time of their own, since work that has no launch call outlasts them").
			WithHint("capture more steps, with %s", q.trace.HowToCapture(needs[trace.Launches].option)).AsLostData().Note}
	}
	return append(q.warnOfStall(stall, length), q.warnOfTimeBetweenSteps(length)...)
}

// warnOfStall returns the warning for a critical path of which too much is unexplained. No budget passes on such a path.
func (q *boundQuery) warnOfStall(stall, length int64) []result.Note {
	if 100*stall <= mostStall*length {
		return nil
	}
	return []result.Note{source.NewProblem(codeIncompletePath, "",
		"the trace is incomplete: %s of the critical path is time that it does not explain, so no gain that is predicted from it is reliable",
		human.Percent(100*float64(stall)/float64(length))).
		WithHint("kernels were probably lost: capture fewer steps, with a current PyTorch").AsLostData().Note}
}

// lacksData reports whether the trace, or an answer with these warnings, has lost data.
func (q *boundQuery) lacksData(ctx context.Context, warnings []result.Note) (bool, error) {
	faults, err := q.captureWarnings(ctx)
	return q.lostEvents() != "" || slices.ContainsFunc(slices.Concat(warnings, faults), func(n result.Note) bool { return n.LostData }) ||
		slices.ContainsFunc(q.trace.Warnings, func(p source.Problem) bool { return p.LostData }), err
}

const incompleteTrace = "incomplete trace"

var incompleteColumn = relation.Col("incomplete", result.Boolean, "Present if the trace lost data, so that the gain is not reliable.").Detailed()

// incompleteMark returns what the headline of a table with incompleteColumn begins with.
func incompleteMark(table *result.Table) string {
	if table.Cell(0, incompleteColumn.Name) == true {
		return incompleteTrace
	}
	return ""
}
