package analysis

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/result"
)

// References returns where the name at an offset is used, without its definition: in the document,
// and in those of the workspace that include it, open or not.
func (s *Session) References(ctx context.Context, in *Snapshot, offset int) []result.Location {
	found := in.References(offset)
	if _, shared := in.rev.doc.(document.Referrer); !shared || s.workspace.options.Untrusted {
		return found
	}
	kind := match(s.kinds, in.Path(), nil)
	host := &host{options: s.workspace.options, cancel: func() {}, read: s.read, watch: func(string) {}}
	for _, path := range nearby.Search(ctx, s.places, in.Path(), func(path string) bool { return path != in.Path() && kind.Match(path, nil) }) {
		file, err := host.ReadFile(path)
		if err != nil || ctx.Err() != nil {
			continue
		}
		for _, place := range kind.Parse(file).(document.Referrer).ReferencesTo(ctx, host, in.Path(), offset) {
			if !slices.Contains(found, place) {
				found = append(found, place)
			}
		}
	}
	return found
}
