package trace

import (
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
)

var codeUnknownKinds = Codes.Add(diagnostics.Warning, "gpu.unknown-events", "The trace has events of unknown kinds, which no total counts.",
	"An event's category says whether it is an operator, a launch call or a kernel. Other tools write Chrome traces too, as Horovod's timeline "+
		"does, and their events have other categories or none. They have the type `other`, so `stats` with `type: other` sums them by name.")

// UnreadFiles returns the labels of the files that were found with the trace's and are named like traces, but could not be read.
func (t *Trace) UnreadFiles() (labels []string) {
	for _, f := range t.request.Unread {
		labels = append(labels, f.Label)
	}
	return labels
}

// UnknownKinds counts the events of some files that took time but are of no known kind, and lists what the files call them.
func (t *Trace) UnknownKinds(files []*File) (count int64, kinds []string) {
	all := map[string]bool{}
	for _, f := range files {
		for kind, n := range f.Faults.UnknownKinds {
			count, all[kind] = count+n, true
		}
	}
	return count, slices.Sorted(maps.Keys(all))
}

// UnknownKindsProblem returns the warning that some events, which the words name, are of unknown kinds.
func UnknownKindsProblem(words string, kinds []string) source.Problem {
	return source.NewProblem(codeUnknownKinds, "", "%s of unknown kinds (%s)", words, human.List(kinds)).WithHint("`type: other` takes them")
}

// warnOfNoEvents says why a trace has no timed events.
func (t *Trace) warnOfNoEvents() {
	if count, kinds := t.UnknownKinds(t.Files); count > 0 {
		t.warn(UnknownKindsProblem(t.Path+" has no operators, kernels or other events of a GPU profiler, only "+human.Plural(count, "event"), kinds))
		return
	}
	t.warn(source.NewProblem(codeNoEvents, "", "%s has no timed events: nothing ran while the profiler was recording", t.Path))
}
