package analysis

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/spec"
	"veloq-lsp/internal/capture"
)

// A starterOpener opens the traces of a new spec, and holds them until it is released.
type starterOpener struct {
	workspace *Workspace
	held      []query.Trace
}

// starter returns the spec for some traces, with their paths as they were given.
func (o *starterOpener) starter(ctx context.Context, traces Traces) (spec.Starter, error) {
	trace, err := o.openGiven(ctx, traces.Trace, traces.Runs)
	if err != nil {
		return spec.Starter{}, err
	}
	if traces.Baseline == "" {
		// Two processes of one command look like two runs, but are no before and after.
		if runs := query.DetectedRuns(trace.Trace); len(runs) == 2 && !slices.ContainsFunc(trace.Files(), capture.IsFurtherProcess) {
			return o.compareRuns(ctx, runs[0], runs[1])
		}
		return spec.Starter{Trace: trace}, nil
	}
	baseline, err := o.openGiven(ctx, traces.Baseline, traces.BaselineRuns)
	if err != nil {
		return spec.Starter{}, err
	}
	if now, was := trace.Source().Name(), baseline.Source().Name(); now != was {
		return spec.Starter{}, fmt.Errorf("%s is read by %s and %s by %s, so they cannot be compared", traces.Trace, now, traces.Baseline, was)
	}
	return spec.Starter{Trace: trace, Baseline: &baseline}, nil
}

var (
	wordsOfPath   = regexp.MustCompile(`[a-z]+`)
	baselineWords = []string{"before", "baseline", "base", "old", "main", "master"}
)

// compareRuns compares the later of two runs with the earlier, unless their names say that it is the other way round.
func (o *starterOpener) compareRuns(ctx context.Context, earlier, later []string) (spec.Starter, error) {
	before, after, reason := earlier, later, "the one that was recorded first"
	if countBaselineWords(later[0]) > countBaselineWords(earlier[0]) {
		before, after, reason = later, earlier, "chosen by its name, although it was recorded last"
	}
	trace, err := o.open(ctx, after, false)
	if err != nil {
		return spec.Starter{}, err
	}
	baseline, err := o.open(ctx, before, false)
	return spec.Starter{Trace: trace, Baseline: &baseline, Comment: "These are two runs. The baseline is " + reason + "."}, err
}

func countBaselineWords(path string) (count int) {
	for _, word := range wordsOfPath.FindAllString(strings.ToLower(path), -1) {
		if slices.Contains(baselineWords, word) {
			count++
		}
	}
	return count
}

// openGiven opens a path that the user gave. The folder of a capture of several runs needs no declaring.
func (o *starterOpener) openGiven(ctx context.Context, path string, runs bool) (spec.StarterTrace, error) {
	if glob, ok := capture.Repeats(path); ok && !runs {
		path, runs = filepath.ToSlash(glob), true
	}
	return o.open(ctx, []string{path}, runs)
}

// open opens a trace, with the steps that it proposes if it has none of the profiler's.
func (o *starterOpener) open(ctx context.Context, paths []string, runs bool) (spec.StarterTrace, error) {
	trace, err := o.openWithSteps(ctx, paths, runs, "")
	if err != nil {
		return trace, err
	}
	if steps := query.ProposedSteps(trace.Trace); steps != "" {
		return o.openWithSteps(ctx, paths, runs, steps)
	}
	return trace, nil
}

func (o *starterOpener) openWithSteps(ctx context.Context, paths []string, runs bool, steps string) (spec.StarterTrace, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	report, end := (&host{options: o.workspace.options, cancel: cancel}).Progress("Reading " + paths[0])
	defer end()
	trace, err := o.workspace.engine.Open(ctx, query.TraceRef{Patterns: paths, Runs: runs, Steps: steps}, func(...string) {}, report)
	if problem, ok := errors.AsType[source.Problem](err); ok {
		return spec.StarterTrace{}, traceError{problem}
	} else if err != nil {
		return spec.StarterTrace{}, err
	}
	o.held = append(o.held, trace)
	return spec.StarterTrace{Trace: trace, Paths: paths, Runs: runs, Steps: steps}, nil
}

func (o *starterOpener) release() {
	for _, trace := range o.held {
		trace.Release()
	}
}

// A traceError is a trace that cannot be opened. It is [fs.ErrNotExist] if no trace was found.
type traceError struct{ problem source.Problem }

func (e traceError) Error() string {
	return fmt.Sprintf("%s [%s]", strings.TrimSuffix(e.problem.Message+"; "+e.problem.Hint, "; "), e.problem.Code)
}

func (e traceError) Is(target error) bool {
	return target == fs.ErrNotExist && strings.HasSuffix(e.problem.Code, ".input.missing")
}
