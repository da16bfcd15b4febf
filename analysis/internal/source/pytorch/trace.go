package pytorch

import (
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A trace is one or more cached files, and what is known of them without a query.
type trace struct {
	store    *store.Store
	path     string
	classes  []source.Class
	warnings []source.Problem

	files  []*file // By rank.
	ranks  []int64 // Sorted.
	counts [kineto.NoEvent]int64
	span   *interval // Nil without timed events.
	names  names

	steps       []step
	customSteps *store.Table // The events that stand in for steps, if the user named any.

	paths                              lazy[*paths]
	nameTable, classTable, threadTable lazy[*store.Table]
	pathTable, unitTable               lazy[*store.Table]
}

// A file is one file of a trace.
type file struct {
	source.File
	*kineto.Meta
	entry  *store.Entry
	index  int64
	base   int64   // What to add to its times.
	suffix string  // Of its row ids.
	ranks  []int64 // Its own, and those that its events name.
}

func (f *file) findRanks() []int64 {
	var ranks []int64
	if f.Rank != nil {
		ranks = append(ranks, *f.Rank)
	}
	for _, thread := range f.Threads {
		if thread.Rank != nil && !slices.Contains(ranks, *thread.Rank) {
			ranks = append(ranks, *thread.Rank)
		}
	}
	return ranks
}

func (t *trace) warn(problem source.Problem) { t.warnings = append(t.warnings, problem) }

func (t *trace) multiRank() bool { return len(t.ranks) > 1 }

func (t *trace) has(what func(*file) bool) bool { return slices.ContainsFunc(t.files, what) }

func (t *trace) hasStacks() bool { return t.has(func(f *file) bool { return f.HasPythonStack }) }

func (t *trace) hasLaunches() bool { return t.has(func(f *file) bool { return f.HasLaunches }) }

func (t *trace) hasMemory() bool { return t.has(func(f *file) bool { return len(f.Pools) > 0 }) }

func (t *trace) hasDeviceWork() bool {
	return t.counts[kineto.Kernel]+t.counts[kineto.Memcpy]+t.counts[kineto.Memset] > 0
}

func (t *trace) eventCount() (count int64) {
	for _, n := range t.counts {
		count += n
	}
	return count
}

// origin is the time that relative times count from.
func (t *trace) origin() int64 {
	if t.span == nil {
		return 0
	}
	return t.span.start
}

// idPrefix begins the row id of an event of this type.
func idPrefix(typ kineto.Type) string { return strings.ReplaceAll(typ.String(), "-", "_") + ":" }

func (t *trace) rowID(file, event int64, typ kineto.Type) string {
	return idPrefix(typ) + strconv.FormatInt(event, 10) + t.files[file].suffix
}

// Headline implements source.Trace.
func (t *trace) Headline() string {
	var ranks, steps string
	if t.multiRank() {
		ranks = human.Plural(len(t.ranks), "rank")
	} else if len(t.files) > 1 {
		ranks = human.Plural(len(t.files), "file")
	}
	if count := len(stepNumbers(t.steps)); count > 0 {
		steps = human.Plural(count, "step")
	}
	return human.Join(ranks, steps, human.Plural(t.eventCount(), "event"))
}

// Span implements source.Trace.
func (t *trace) Span() *result.TraceSpan {
	if t.span == nil {
		return nil
	}
	return &result.TraceSpan{Origin: t.span.start, Span: t.span.length()}
}

// Warnings implements source.Trace.
func (t *trace) Warnings() []source.Problem { return t.warnings }

// Close implements source.Trace.
func (t *trace) Close() {
	for _, table := range []*store.Table{t.customSteps, t.nameTable.value, t.classTable.value, t.threadTable.value, t.pathTable.value, t.unitTable.value} {
		if table != nil {
			table.Drop()
		}
	}
	for _, f := range t.files {
		f.entry.Release()
	}
}
