// Package trace is an opened GPU trace: its files, ranks, steps, names and call paths, and the filters that choose among
// its events. It reads the cached tables, and knows neither a file format nor the keys of a query.
package trace

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/store/cache"
)

// A Trace is one or more cached files, and what is known of them without a query.
// It is immutable, and safe for concurrent use until it is closed.
type Trace struct {
	Store    *store.Store
	Path     string // As the user wrote it.
	Warnings []source.Problem

	Files  []*File // By rank.
	Ranks  []int64 // Sorted.
	Counts [tables.NoEvent]int64
	Span   *interval.Interval // Nil without timed events.
	Names  *Names
	Steps  []Step

	Runs         []*Run // At least one. Declared runs are in order of name, and detected ones in order of time.
	RunsDeclared bool   // The user declared each of them.

	request     source.Request
	whole       *Trace // If this is one run of another trace, that trace.
	classes     []source.Class
	customSteps *store.Table // The events that stand in for steps, if the user named any.

	capture      *capture // Nil unless the user named a trace of its graphs' capture.
	pairings     []pairing
	replayedWork relation.SQL // The table of pairedWork.

	signatures lazy[*map[int64]*tables.Signature]
	paths      lazy[*Paths]
	loaded     loadedTables
}

// A File is one file of a trace.
type File struct {
	source.File
	*tables.Meta
	Entry *cache.Entry
	// ReadOriginal returns an event as the file has it.
	ReadOriginal func(tables.Origin) (tables.Original, error)
	// Options are those of its format. HowToCapture reads them.
	Options map[tables.Option]string

	Index  int64   // Its place in the trace's Files.
	Suffix string  // Of its row ids.
	Ranks  []int64 // Its own, and those that its events name.
	base   int64   // What to add to its times.

	renumbering renumbering // How the ranks of its cached tables become those that it has here.

	Run *Run
	// FirstCycle is the file with which its rank begins in its run. That is the file itself, unless it is a later cycle.
	FirstCycle  *File
	stepsByRank bool // It holds several ranks, and the user's steps are found for each.
}

// Open makes a trace of some cached files, whose names have been loaded. Of each file the first five fields must be set.
// Captured is nil, or a trace in which the graphs that it replays were captured.
// The trace takes over the entries of the files and of that trace, even if it fails.
func Open(ctx context.Context, request source.Request, files []*File, names *Names, warnings []source.Problem, captured *Trace) (*Trace, error) {
	for _, declaredRun := range groupBy(files, func(f *File) string { return f.DeclaredRun }) {
		numberRanks(declaredRun)
	}
	return open(ctx, request, files, names, warnings, nil, captured)
}

// open is Open, also for one run of a whole trace.
func open(ctx context.Context, request source.Request, files []*File, names *Names, warnings []source.Problem, whole, captured *Trace) (*Trace, error) {
	t := &Trace{request: request, whole: whole, Store: request.Store, Path: request.Path, Warnings: warnings, Files: files, Names: names, classes: request.Classes}
	t.describe()
	err := t.takeCapture(ctx, captured)
	if err == nil {
		t.Names.classify(request.Classes)
		err = t.findSteps(ctx, request.Steps)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close frees the trace's tables, and lets go of its cache entries.
func (t *Trace) Close() {
	if t.customSteps != nil {
		t.customSteps.Drop()
	}
	t.loaded.drop()
	for _, run := range t.Runs {
		if run.alone.value != nil {
			run.alone.value.Close()
		}
	}
	if t.whole != nil {
		return
	}
	if t.capture != nil {
		t.capture.Close()
	}
	for _, f := range t.Files {
		f.Entry.Release()
	}
}

func (t *Trace) warn(problem source.Problem) { t.Warnings = append(t.Warnings, problem) }

// MultiRank reports whether the trace has several ranks.
func (t *Trace) MultiRank() bool { return len(t.Ranks) > 1 }

// EventCount returns the number of events, of every type.
func (t *Trace) EventCount() (count int64) {
	for _, n := range t.Counts {
		count += n
	}
	return count
}

// Origin returns the time that relative times count from.
func (t *Trace) Origin() int64 {
	if t.Span == nil {
		return 0
	}
	return t.Span.Start
}

// SpanWithin returns the part of the trace that a window admits. A nil window admits all of it.
func (t *Trace) SpanWithin(window *interval.Interval) interval.Interval {
	if t.Span == nil {
		return interval.Interval{}
	}
	span := *t.Span
	if window != nil {
		span.Start = min(max(span.Start, window.Start), span.End)
		span.End = max(min(span.End, window.End), span.Start)
	}
	return span
}
