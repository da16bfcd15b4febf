package gpu

import (
	"errors"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
	"veloq-lsp/diagnostics"
)

var codeIndexUnused = codes.Add(diagnostics.Info, "gpu.index-unused", "The trace has an index, but some files had to be read here.",
	"Their entries in the index are missing, damaged, of another version of veloq-lsp, or older than the files. The answer is complete "+
		"all the same, since those files were read into this user's cache. Run `veloq-lsp index` on the trace again, and it builds only those entries. "+
		"If the note stays, delete the index first. "+
		"A copy of a trace keeps its index only if it keeps the files' times, as `cp -a` does.")

// unusedEntries has the labels of the files that an index could not serve, by what is wrong with their entries.
type unusedEntries map[string][]string

func (u unusedEntries) add(f source.File, reason error) {
	if reason != nil && !errors.Is(reason, cache.ErrNoIndex) {
		u[reason.Error()] = append(u[reason.Error()], f.Label)
	}
}

// notes returns a note for each reason.
func (u unusedEntries) notes() (notes []source.Problem) {
	for _, reason := range slices.Sorted(maps.Keys(u)) {
		notes = append(notes, source.NewProblem(codeIndexUnused, "", "read %s locally, whose entry in the index %s: %s",
			human.Plural(len(u[reason]), "file"), reason, human.List(u[reason])).WithHint("run `veloq-lsp index` on the trace again"))
	}
	return notes
}
