package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A TrackKind says what a track holds. A thread has up to three tracks, since its Python frames and
// its allocations would bury its operators.
type TrackKind int

// The kinds, in the order in which a rank's tracks are listed.
const (
	StreamTrack TrackKind = iota
	CallTrack
	PythonTrack
	MemoryTrack
)

// A Track is one stream of a device, or one kind of event on a host thread.
type Track struct {
	Name string // Such as "rank 0 · device 0 · stream 7". It is unique within a trace.
	Kind TrackKind
	Rank tables.Packed
	// Shift was added to the times of its events, to put them on the shared clock.
	Shift int64
	// HasPath is false if its file's critical path is not known. Path has the times when that path is on this track.
	HasPath bool
	Path    []interval.Interval

	file           int64
	device, stream tables.Packed
	firstEvent     int64 // When the first event in the window began.
	levels         []level
}

// A level is one depth of a track. Its rows follow each other in time.
type level struct {
	rows      []TrackRow
	busyUntil int64
}

// A TrackRow is one event, or several neighbouring short ones.
type TrackRow struct {
	interval.Interval // On the clock that the tracks share.
	Track             *Track
	Depth             int
	Count             int64
	Busy              int64 // The sum of the events' durations.
	Critical          bool  // At least one of the events is on the critical path.
	MixedNames        bool  // The events have different names.
	TrackEvent              // The longest of the events.
}

// A TrackEvent is what a timeline shows of an event beside its time.
type TrackEvent struct {
	File                  *trace.File
	Index, Name, Duration int64
	Type                  tables.Type
	IsComm                bool
	Step                  tables.Packed
	Launch                int64 // For device work, the index of its launch call. Otherwise, or without one, -1.
	LaunchType            tables.Type
	Stack                 int64 // The id of the Python frames that it is charged to.
}

// A TrackRequest says which events to lay out, and in how many rows.
type TrackRequest struct {
	Filter trace.Filter      // Its step and window are not applied.
	Window interval.Interval // On the shared clock.
	Limit  int64             // At least 1.
	Clocks Clocks            // Nil leaves each rank on its own clock.
}

// Tracks lays out the events that overlap a window, in order of track, depth and time. If there are more than the limit,
// neighbouring short ones share a row, so the rows' counts always add up to the events. Memory use follows the limit.
func Tracks(ctx context.Context, t *trace.Trace, request TrackRequest) ([]TrackRow, error) {
	filter, widened := request.Filter, request.Window
	least, most := request.Clocks.Range(t)
	widened.Start, widened.End = interval.SaturatingAdd(widened.Start, -most), interval.SaturatingAdd(widened.End, -least)
	filter.Step, filter.InSteps, filter.Window = 0, false, &widened
	selection, err := t.Select(filter)
	if err != nil {
		return nil, err
	}
	batches, err := batchesByStart(ctx, t, selection)
	if err != nil {
		return nil, err
	}
	paths, err := pathsWithin(ctx, t, filter)
	if err != nil {
		return nil, err
	}

	tracks, merger := newTrackSet(t), trackMerger{window: request.Window, limit: request.Limit}
	var at trackPlace
	var e TrackEvent
	var start int64
	into := []any{&at.file, &at.thread, &at.rank, &at.device, &at.stream, &start, &e.Index, &e.Name, &e.Duration, &e.Type, &e.IsComm, &e.Step, &e.Launch, &e.Stack}
	layOut := func() error {
		e.File = t.Files[at.file]
		shift := request.Clocks.Offset(e.File, at.rank)
		start += shift
		row := TrackRow{Interval: interval.Interval{Start: start, End: start + e.Duration}, Count: 1, Busy: e.Duration, TrackEvent: e}
		if !row.Overlaps(request.Window) {
			return nil
		}
		row.Track = tracks.at(at, e.Type, start)
		row.Depth = row.Track.occupy(row.Interval)
		row.Track.Shift, row.Track.HasPath = shift, paths[at.file] != nil
		for _, part := range paths[at.file].ownedBy(e.Index) {
			row.Critical, row.Track.Path = true, append(row.Track.Path, interval.Interval{Start: part.Start + shift, End: part.End + shift})
		}
		merger.add(row, tracks.byName)
		return nil
	}
	for _, inBatch := range batches {
		// This order puts an event before those that it encloses.
		statement := relation.Q(`SELECT file, thread, rank, device, stream, start, event, name, duration, type, ?, step,
				CASE WHEN ? THEN parent ELSE -1 END, attributed_stack ? AND ? ORDER BY start, duration DESC, type, event`,
			t.IsComm(), trace.DeviceTypes.Test("type"), selection, inBatch)
		if err := t.Store.Scan(ctx, statement, into, layOut); err != nil {
			return nil, err
		}
	}
	for _, track := range tracks.byName {
		track.Path = joinParts(track.Path, request.Window.Length()/pathResolution)
	}
	rows := merger.finish(tracks.inOrder())
	return rows, findLaunchTypes(ctx, t, filter, rows)
}

// pathResolution bounds the parts of a critical path: gaps of less than this part of the window are closed.
const pathResolution = 100_000

// Range returns the least and the most that is added to any rank's times.
func (c Clocks) Range(t *trace.Trace) (least, most int64) {
	for _, file := range t.Files {
		for _, rank := range file.Ranks {
			offset := c.Offset(file, tables.Pack(rank))
			least, most = min(least, offset), max(most, offset)
		}
	}
	return least, most
}

// findLaunchTypes says of each launch call whether it is the runtime's or the driver's, which its row id tells.
// The call may lie before the window.
func findLaunchTypes(ctx context.Context, t *trace.Trace, filter trace.Filter, rows []TrackRow) error {
	var launches []int64
	for _, row := range rows {
		if row.Launch >= 0 && row.Count == 1 {
			launches = append(launches, row.Launch)
		}
	}
	if len(launches) == 0 {
		return nil
	}
	type call struct{ file, event int64 }
	byDriver := map[call]bool{}
	var found call
	err := t.Store.Scan(ctx, relation.Q("SELECT file, event FROM ? WHERE type = ? AND event BETWEEN ? AND ?",
		t.Events(t.FilesOf(filter)), tables.Driver, slices.Min(launches), slices.Max(launches)),
		[]any{&found.file, &found.event}, func() error {
			byDriver[found] = true
			return nil
		})
	for i, row := range rows {
		rows[i].LaunchType = tables.Runtime
		if byDriver[call{row.File.Index, row.Launch}] {
			rows[i].LaunchType = tables.Driver
		}
	}
	return err
}

// maxDepth bounds the levels of a track, and so the search for a free one. Deeper events share the last level.
const maxDepth = 512

// occupy gives an event the first level that is free at its start. Where events nest, that is the number of those that
// enclose it. Events that only overlap, as the kernels of one stream can, get levels of their own too.
func (t *Track) occupy(event interval.Interval) (depth int) {
	for depth < min(len(t.levels), maxDepth-1) && t.levels[depth].busyUntil > event.Start {
		depth++
	}
	if depth == len(t.levels) {
		t.levels = append(t.levels, level{busyUntil: event.End})
	}
	t.levels[depth].busyUntil = max(t.levels[depth].busyUntil, event.End)
	return depth
}

// A trackPlace is where an event ran.
type trackPlace struct {
	file, thread         int64
	rank, device, stream tables.Packed
	kind                 TrackKind
}

// A trackSet makes each track when its first event comes.
type trackSet struct {
	trace   *trace.Trace
	byPlace map[trackPlace]*Track
	byName  map[string]*Track
}

func newTrackSet(t *trace.Trace) *trackSet {
	return &trackSet{trace: t, byPlace: map[trackPlace]*Track{}, byName: map[string]*Track{}}
}

func (s *trackSet) at(place trackPlace, typ tables.Type, start int64) *Track {
	switch {
	case typ.OnDevice():
		place.kind = StreamTrack
	case typ == tables.Python:
		place.kind = PythonTrack
	case typ == tables.Memory:
		place.kind = MemoryTrack
	default:
		place.kind = CallTrack
	}
	if place.kind != StreamTrack {
		place.device, place.stream = 0, 0
	}
	track := s.byPlace[place]
	if track == nil {
		name := s.name(place)
		if s.byName[name] == nil {
			s.byName[name] = &Track{
				Name: name, Kind: place.kind, file: s.trace.Files[place.file].FirstCycle.Index, Rank: place.rank,
				device: place.device, stream: place.stream, firstEvent: start,
			}
		}
		track = s.byName[name]
		s.byPlace[place] = track
	}
	return track
}

func (s *trackSet) name(place trackPlace) string {
	file := s.trace.Files[place.file]
	thread := file.Threads[place.thread]
	var rank, fileName string
	if s.trace.MultiRank() && place.rank.Present() {
		rank = "rank " + place.rank.String()
	}
	// The cycles of a recording share their tracks. Other files that the rank does not tell apart have their own.
	if slices.ContainsFunc(s.trace.Files, func(other *trace.File) bool {
		return other.FirstCycle != file.FirstCycle && slices.Equal(other.Ranks, file.Ranks)
	}) {
		fileName = strings.TrimPrefix(file.FirstCycle.Suffix, "@")
	}
	owner, own := "host", map[TrackKind]string{CallTrack: "thread ", PythonTrack: "python ", MemoryTrack: "memory "}[place.kind]+thread.TID
	if place.kind == StreamTrack {
		owner, own = "device "+packedOr(place.device, thread.PID), "stream "+packedOr(place.stream, thread.TID)
	} else if slices.ContainsFunc(file.Threads, func(other tables.Thread) bool { return other.TID == thread.TID && other.PID != thread.PID }) {
		owner = fmt.Sprint("process ", thread.PID)
	}
	return human.Join(rank, fileName, thread.Process, owner, own)
}

func packedOr(id tables.Packed, otherwise string) string {
	if id.Present() {
		return id.String()
	}
	return otherwise
}

// inOrder lists each rank's streams by number, and then its threads by when they were first at work.
func (s *trackSet) inOrder() []*Track {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Track) int {
		place := cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.file, b.file), cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.device, b.device), cmp.Compare(a.stream, b.stream))
		return cmp.Or(place, cmp.Compare(a.firstEvent, b.firstEvent), cmp.Compare(a.Name, b.Name))
	})
}
