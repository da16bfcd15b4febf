package analyze

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A filePath has the parts of a file's critical paths, one for each of its ranks, by the event that owns them.
// It is nil for a file whose path is not known, since its device work cannot be tied to the host.
type filePath map[int64][]interval.Interval

// pathsWithin returns, by a file's index, the critical path within the filter's window, on the clock of the file's events.
func pathsWithin(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]filePath, error) {
	paths := make([]filePath, len(t.Files))
	_, err := dependency.MapFiles(ctx, t, t.FilesOf(filter), func(file *trace.File) ([]struct{}, error) {
		window := interval.Interval{Start: filter.Window.Start - file.Base(), End: filter.Window.End - file.Base()}
		if !window.Overlaps(interval.Interval{Start: file.Start, End: file.End}) {
			return nil, nil
		}
		scopes, err := dependency.Scopes(t, file, trace.Filter{Rank: filter.Rank})
		if errors.As(err, new(dependency.UnlaunchedError)) {
			return nil, nil
		}
		path := filePath{}
		for _, scope := range scopes {
			near := slices.DeleteFunc(slices.Clone(scope.Chosen), func(w dependency.Window) bool { return !w.Overlaps(window) })
			for segment := range scope.Path(near) {
				if owner := int64(segment.Owner); segment.Owner != dependency.None && segment.Overlaps(window) {
					path[owner] = append(path[owner], interval.Interval{Start: segment.Start + file.Base(), End: segment.End + file.Base()})
				}
			}
		}
		paths[file.Index] = path
		return nil, err
	})
	return paths, err
}

// joinParts sorts the parts of a track's critical path, and joins those that are at most a gap apart.
func joinParts(parts []interval.Interval, gap int64) (joined []interval.Interval) {
	slices.SortFunc(parts, func(a, b interval.Interval) int { return cmp.Compare(a.Start, b.Start) })
	for _, part := range parts {
		if last := len(joined) - 1; last >= 0 && part.Start-joined[last].End <= gap {
			joined[last].End = max(joined[last].End, part.End)
		} else {
			joined = append(joined, part)
		}
	}
	return joined
}
