package trace

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/diagnostics"
)

// A Run is one execution of the job: each of its ranks, and each cycle of the profiler's schedule.
type Run struct {
	Index int64   // Its place in the trace's Runs.
	Name  string  // Its folder, or else its first file, as the user would write it.
	Files []*File // In the trace's order.

	alone lazy[*Trace]
}

// findRuns gives each file its run and its first cycle. The files that were declared as one run are kept apart from all others.
func (t *Trace) findRuns() {
	if t.whole != nil {
		t.keepOneRun()
		return
	}
	declared := groupBy(t.Files, func(f *File) string { return f.DeclaredRun })
	slices.SortFunc(declared, func(a, b []*File) int { return cmp.Compare(a[0].DeclaredRun, b[0].DeclaredRun) })
	for _, files := range declared {
		detected := detectRuns(files)
		for _, ofRun := range detected {
			slices.SortFunc(ofRun, func(a, b *File) int { return cmp.Compare(a.Index, b.Index) })
			run := &Run{Index: int64(len(t.Runs)), Name: runName(ofRun, files), Files: ofRun}
			for _, f := range ofRun {
				f.Run = run
			}
			t.Runs = append(t.Runs, run)
		}
	}
	t.RunsDeclared = t.Files[0].DeclaredRun != "" && len(t.Runs) == len(declared)
	if len(t.Runs) > len(declared) {
		t.warn(source.NewProblem(codeSeveralRuns, "", "the files of %s are %s, such as %s and %s: plain totals are their sum, and a budget must hold for each",
			t.Path, human.Plural(len(t.Runs), "run"), t.Runs[0].Name, t.Runs[1].Name).
			WithHint("name one run, or declare them with `runs` so that budgets judge their median"))
	}
}

// runName names a run that was detected among some files.
func runName(run, among []*File) string {
	folder := run[0].folder()
	inFolder := func(f *File) bool { return f.folder() == folder }
	switch {
	case len(run) == len(among) && run[0].DeclaredRun != "":
		return run[0].DeclaredRun
	case len(run) > 1 && countFunc(run, inFolder) == len(run) && countFunc(among, inFolder) == len(run):
		return folder
	}
	return run[0].Label
}

func (f *File) folder() string { return path.Dir(f.Label) }

// RunTrace returns one run as a trace of its own, which is closed with t. Its events have the row ids and
// the times that they have in t. It has no warnings.
func (t *Trace) RunTrace(ctx context.Context, run *Run) (*Trace, error) {
	if len(t.Runs) == 1 {
		return t, nil
	}
	return run.alone.get(func() (*Trace, error) {
		names, copies := NewNames(), map[*File]*File{}
		files := make([]*File, len(run.Files))
		for i, f := range run.Files {
			if err := names.Load(f.Entry.DirWith(tables.NamesFile)); err != nil {
				return nil, &store.Error{Phase: store.Opening, Err: err}
			}
			files[i] = new(*f)
			copies[f] = files[i]
		}
		for _, f := range files {
			f.FirstCycle = copies[f.FirstCycle]
		}
		alone, err := open(ctx, t.request, files, names, nil, t, nil)
		if err == nil {
			alone.Warnings = nil
		}
		return alone, err
	})
}

// keepOneRun makes the only run of a trace that RunTrace has cut from another.
func (t *Trace) keepOneRun() {
	run := &Run{Name: t.Files[0].Run.Name, Files: t.Files}
	for _, f := range t.Files {
		f.Run = run
	}
	t.Runs = []*Run{run}
}

// ranksKey is the same for the files that hold the same ranks.
func (f *File) ranksKey() string { return fmt.Sprint(f.Ranks) }

// groupBy splits a list by a key. The groups, and the items of each, are in the order of the list.
func groupBy[T any, K comparable](list []T, key func(T) K) (groups [][]T) {
	indexes := map[K]int{}
	for _, item := range list {
		at, known := indexes[key(item)]
		if !known {
			at, indexes[key(item)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

func countFunc[T any](list []T, test func(T) bool) (count int) {
	for _, item := range list {
		if test(item) {
			count++
		}
	}
	return count
}

var codeSeveralRuns = Codes.Add(diagnostics.Warning, "gpu.several-runs", "The files of the trace are several runs of the job.",
	"Files that repeat a rank and its step numbers are separate runs. So are files without a rank that repeat step numbers and "+
		"do not overlap in time. Plain totals are the sum of all runs. Under `per`, `baseline` or `expect` the rows show their mean, "+
		"and a budget must hold for every one. If they are repeats of one experiment, declare them with `{runs: GLOB}` or `--runs`, "+
		"and budgets judge their median. If they are a before and an after, make one the `baseline` of the other.")
