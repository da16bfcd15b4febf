package query

import (
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

// Comparisons returns the first questions about what has changed between two traces of one source.
// They refer to the baseline by name. Unless the source has its own, they are the starters that suit both traces.
func Comparisons(trace, baseline Trace, name string) (comparisons []source.Starter) {
	if comparer, ok := openedOf(trace).sourceTrace().(source.Comparer); ok {
		return comparer.Comparisons(openedOf(baseline).sourceTrace(), name)
	}
	ofBaseline := baseline.Starters()
	for _, starter := range trace.Starters() {
		suitsBoth := slices.ContainsFunc(ofBaseline, func(other source.Starter) bool { return other.Name == starter.Name })
		hasRows := slices.ContainsFunc(trace.Source().Verbs(), func(verb source.Verb) bool { return verb.Name == starter.Verb && !verb.NoTable })
		if suitsBoth && hasRows {
			args := schema.Args{keyBaseline: name}
			maps.Copy(args, starter.Args)
			delete(args, clause.Sort) // The largest change then comes first.
			starter.Args = args
			comparisons = append(comparisons, starter)
		}
	}
	return comparisons
}

// DetectedRuns is source.Comparer's. A trace that is none has no runs to tell apart.
func DetectedRuns(trace Trace) [][]string {
	if comparer, ok := openedOf(trace).sourceTrace().(source.Comparer); ok {
		return comparer.DetectedRuns()
	}
	return nil
}
