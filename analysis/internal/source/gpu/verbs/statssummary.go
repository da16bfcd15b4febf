package verbs

import (
	"slices"

	"veloq-lsp/analysis/internal/schema"
)

// listsKernelsByName is source.Verb's IsSummary for stats. It allows only the keys that leave the answer to the stored sums by name.
func listsKernelsByName(args schema.Args) bool {
	for key := range args {
		if !slices.Contains([]string{"type", "group-by", "all-ranks", "sort", "limit"}, key) {
			return false
		}
	}
	return slices.Equal(args.List("type"), []string{"kernel"}) && (!args.Has("group-by") || slices.Equal(args.List("group-by"), []string{"name"}))
}
