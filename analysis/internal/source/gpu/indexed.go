package gpu

import (
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Indexed implements source.Indexer. The other files of a trace's folder never get an entry, and do not count.
func (s Source) Indexed(request source.Request) bool {
	files, _ := chooseFiles(request.Files)
	files = slices.DeleteFunc(slices.Clone(files), func(f source.File) bool {
		head, _ := source.ReadHead(f.Path) // A file that cannot be read is no trace.
		return f.Found && !s.Detect(head)
	})
	return len(files) > 0 && !slices.ContainsFunc(files, func(f source.File) bool {
		_, fresh := request.Store.Cache.LookupAnywhere(f.Path, trace.IndexFormat(request.Store))
		return !fresh
	})
}
