package analyze

import (
	"math"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/interval"
)

// A trackMerger keeps the rows of some tracks within a limit while their events stream in.
//
// It cuts the window into buckets whose width is a power of two. On each level, the events that start in one bucket
// and are shorter than it share a row. Whenever there are too many rows the width doubles. Buckets nest, so merging
// the rows again gives what merging the events would have, and the events need not be kept.
type trackMerger struct {
	window interval.Interval
	limit  int64

	rows       int64
	coarseness int // 0 merges nothing, and each step doubles the buckets' width.
}

// finerBy says how many steps each kind of track lags behind. Python frames are the most numerous, and kernels the most telling.
var finerBy = [...]int{StreamTrack: 4, CallTrack: 2, PythonTrack: 0, MemoryTrack: 0}

// maxCoarseness makes every kind's bucket wider than any window, which leaves one row on each level.
const maxCoarseness = 68

// add takes the events of each level in order of their start.
func (m *trackMerger) add(event TrackRow, tracks map[string]*Track) {
	at := &event.Track.levels[event.Depth]
	m.rows -= int64(len(at.rows))
	at.rows = m.extend(at.rows, event)
	m.rows += int64(len(at.rows))
	for m.rows > m.limit && m.coarseness < maxCoarseness {
		m.coarsen(tracks)
	}
}

func (m *trackMerger) coarsen(tracks map[string]*Track) {
	m.coarseness, m.rows = m.coarseness+1, 0
	for _, track := range tracks {
		for depth, at := range track.levels {
			merged := at.rows[:0]
			for _, row := range at.rows {
				merged = m.extend(merged, row)
			}
			track.levels[depth].rows = merged
			m.rows += int64(len(merged))
		}
	}
}

// extend adds a row to the end of a level, as part of the last one if both are short and start in the same bucket.
func (m *trackMerger) extend(rows []TrackRow, next TrackRow) []TrackRow {
	steps := m.coarseness - finerBy[next.Track.Kind]
	if len(rows) == 0 || steps <= 0 {
		return append(rows, next)
	}
	width := int64(math.MaxInt64)
	if steps < 63 {
		width = 1 << steps
	}
	bucket := func(row *TrackRow) uint64 {
		return uint64(max(row.Start, m.window.Start)-m.window.Start) / uint64(width)
	}
	last := &rows[len(rows)-1]
	if last.Duration >= width || next.Duration >= width || bucket(last) != bucket(&next) {
		return append(rows, next)
	}
	last.absorb(next)
	return rows
}

func (r *TrackRow) absorb(other TrackRow) {
	r.Start, r.End = min(r.Start, other.Start), max(r.End, other.End)
	r.Count, r.Busy = r.Count+other.Count, interval.SaturatingAdd(r.Busy, other.Busy)
	r.Critical = r.Critical || other.Critical
	r.MixedNames = r.MixedNames || other.MixedNames || r.Name != other.Name
	if other.Duration > r.Duration {
		r.TrackEvent = other.TrackEvent
	}
}

// finish returns the rows of all the tracks. A limit below the number of levels takes more than merging in time:
// the deepest levels of each track become one, and if that is not enough, so do the last tracks.
func (m *trackMerger) finish(tracks []*Track) []TrackRow {
	for depth := maxDepth - 1; depth > 0 && m.rows > m.limit; depth-- {
		for _, track := range tracks {
			if len(track.levels) > depth {
				track.levels[depth-1].rows[0].absorb(track.levels[depth].rows[0])
				track.levels, m.rows = track.levels[:depth], m.rows-1
			}
		}
	}
	rows := make([]TrackRow, 0, m.rows)
	for _, track := range tracks {
		for _, at := range track.levels {
			rows = append(rows, at.rows...)
		}
	}
	if m.rows <= m.limit {
		return rows
	}
	last := &rows[m.limit-1]
	for _, row := range rows[m.limit:] {
		last.absorb(row)
	}
	last.Track = &Track{Name: human.Plural(m.rows-m.limit+1, "track"), Kind: last.Track.Kind}
	return slices.Clip(rows[:m.limit])
}
