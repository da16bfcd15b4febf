package analyze

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A filePath has the parts of a file's critical paths, one for each of its ranks, in order of the events that own them.
// It is nil if they are not known: the file's device work cannot be tied to the host, or its graph does not fit in memory.
type filePath []dependency.Segment

// ownedBy returns the parts that an event owns.
func (p filePath) ownedBy(event int64) []dependency.Segment {
	first := sort.Search(len(p), func(i int) bool { return int64(p[i].Owner) >= event })
	end := first
	for end < len(p) && int64(p[end].Owner) == event {
		end++
	}
	return p[first:end]
}

// pathsWithin returns, by a file's index, the critical path within the filter's window, on the clock of the file's events.
func pathsWithin(ctx context.Context, t *trace.Trace, filter trace.Filter) ([]filePath, error) {
	paths := make([]filePath, len(t.Files))
	_, err := dependency.MapFiles(ctx, t, t.FilesOf(filter), func(file *trace.File) ([]struct{}, error) {
		window := interval.Interval{Start: filter.Window.Start - file.Base(), End: filter.Window.End - file.Base()}
		if !window.Overlaps(interval.Interval{Start: file.Start, End: file.End}) {
			return nil, nil
		}
		scopes, err := dependency.Scopes(t, file, trace.Filter{Rank: filter.Rank})
		if errors.As(err, new(dependency.UnlaunchedError)) || errors.As(err, new(source.Problem)) {
			return nil, nil
		}
		path := filePath{}
		for _, scope := range scopes {
			near := slices.DeleteFunc(slices.Clone(scope.Chosen), func(w dependency.Window) bool { return !w.Overlaps(window) })
			for segment := range scope.Path(near) {
				if segment.Owner != dependency.None && segment.Overlaps(window) {
					segment.Start, segment.End = segment.Start+file.Base(), segment.End+file.Base()
					path = append(path, segment)
				}
			}
		}
		slices.SortFunc(path, func(a, b dependency.Segment) int { return cmp.Compare(a.Owner, b.Owner) })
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
