package result

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// A TimelineView is the window that the rows of a [Tracks] chart were chosen from. Its times are on the rows' clock.
type TimelineView struct {
	Start, End int64
	Step       *int64 // The step that the window is the span of, if there is one.
	// Shifts has what was added to the times of each rank whose clock differs.
	Shifts map[int64]int64
	// CriticalPath has, by a track's name, the starts and ends of the times when the critical path is on that track.
	CriticalPath map[string][][2]int64
}

// A TimelineRef names a timeline of a document.
type TimelineRef struct {
	Query string
	// Row, if set, asks for the timeline around this row of the query's answer. Otherwise the answer is itself a timeline.
	Row *int
	// Window, if set, asks for only this part, in nanoseconds from the start of the trace. Fewer of its events are merged.
	Window *[2]int64
}

// A Moment is what a row of an answer is about, in the terms of a timeline.
type Moment struct {
	Timed      bool  // The row is about one stretch of time.
	Start, End int64 // That time, on the clock of the row's rank.
	EventID    string
	Name       string // The row sums up the events of this name. If it is timed too, the time is that of an example.
	Critical   bool   // The row is about the critical path.

	Rank, Step  *int64 // Each is nil unless the row has one.
	AcrossRanks bool   // The other ranks take part, as they do in a collective.
}

// A trackEvent is a row of a Tracks chart.
type trackEvent struct {
	track                  int // An index of the tracks' names.
	depth                  int64
	typ, name, id          string
	launchID, frame        string
	start, duration        int64
	count, busy            int64
	step, rank             any
	critical, communicates bool
}

func (e trackEvent) end() int64 { return e.start + e.duration }

// IsTimeline reports whether the answer has the rows of a Tracks chart.
func (a Answer) IsTimeline() bool {
	return a.Table != nil && a.Table.Chart.Kind == Tracks && a.Table.Chart.View != nil
}

// trackEvents returns the names of the tracks, and the rows in order of track, depth and time, however the query sorted them.
func (t *Table) trackEvents() (tracks []string, events []trackEvent) {
	columns, trackIndexes := map[string]int{}, map[string]int{}
	for i, column := range t.Columns {
		columns[column.Name] = i
	}
	events = make([]trackEvent, 0, len(t.Rows))
	for _, row := range t.Rows {
		cell := func(name string) any {
			if i, ok := columns[name]; ok {
				return row[i]
			}
			return nil
		}
		text := func(name string) string { value, _ := cell(name).(string); return value }
		integer := func(name string) int64 { value, _ := cell(name).(int64); return value }
		if _, known := trackIndexes[text("track")]; !known {
			trackIndexes[text("track")], tracks = len(tracks), append(tracks, text("track"))
		}
		events = append(events, trackEvent{
			track: trackIndexes[text("track")], depth: integer("depth"), typ: text("type"), name: text("name"), id: text("row_id"),
			launchID: text("launch_row_id"), frame: text("frame"), start: integer("start_ns"), duration: integer("duration_ns"),
			count: integer("count"), busy: cmp.Or(integer("busy_ns"), integer("duration_ns")), step: cell("step"), rank: cell("rank"),
			critical: cell("critical") == true, communicates: cell("is_comm") == true,
		})
	}
	slices.SortStableFunc(events, func(a, b trackEvent) int {
		return cmp.Or(cmp.Compare(a.track, b.track), cmp.Compare(a.depth, b.depth), cmp.Compare(a.start, b.start))
	})
	return tracks, events
}

// splitTrack returns the rank and device or host of a track, and the stream or thread.
func splitTrack(name string) (owner, own string) {
	const separator = " · "
	if i := strings.LastIndex(name, separator); i >= 0 {
		return name[:i], name[i+len(separator):]
	}
	return "", name
}

// categories gives the colour of each type of event.
var categories = map[string]report.Category{
	"kernel": report.Kernel, "memcpy": report.Copy, "memset": report.Copy, "comm": report.Comm, "cpu-op": report.Operator,
	"runtime": report.Runtime, "driver": report.Runtime, "step": report.Annotation, "annotation": report.Annotation,
	"python": report.Python, "memory": report.Allocation,
}

func (e trackEvent) category() report.Category {
	if e.communicates {
		return report.Comm
	}
	return cmp.Or(categories[e.typ], report.Other)
}

// timelineChart returns nil unless the answer is a timeline with rows.
func (a Answer) timelineChart() *report.Timeline {
	if !a.IsTimeline() || len(a.Table.Rows) == 0 {
		return nil
	}
	view := a.Table.Chart.View
	chart := &report.Timeline{Offset: view.Start - a.origin(), Length: max(view.End-view.Start, 1), Step: view.Step}
	tracks, events := a.Table.trackEvents()
	for _, name := range tracks {
		owner, own := splitTrack(human.Plain(name))
		track := report.Track{Owner: owner, Name: own}
		for _, part := range view.CriticalPath[name] {
			track.Path = append(track.Path, [2]int64{part[0] - view.Start, part[1] - view.Start})
		}
		chart.Tracks = append(chart.Tracks, track)
	}
	positions := make(map[string]int, len(events))
	for i, e := range events {
		positions[e.id] = i
	}
	var names, frames textTable
	for _, e := range events {
		launch, found := positions[e.launchID]
		if !found || e.launchID == "" {
			launch = -1
		}
		chart.Tracks[e.track].Rank = e.rank
		chart.Events.Add(report.Event{
			Track: e.track, Depth: e.depth, Start: e.start - view.Start, Duration: e.duration, Count: e.count, Busy: e.busy,
			Category: e.category(), Name: names.index(e.name), Frame: frames.index(e.frame), ID: e.id, Launch: launch, Step: e.step, Critical: e.critical,
		})
	}
	for i, label := range human.Labels(names.texts, htmlNameWidth) {
		chart.Names = append(chart.Names, report.Name{Label: label, Full: human.Cut(human.Plain(names.texts[i]), htmlCellWidth)})
	}
	for _, frame := range frames.texts {
		chart.Frames = append(chart.Frames, human.Leading(frame, htmlNameWidth))
	}
	return chart
}

func (a Answer) origin() int64 {
	if a.TraceSpan == nil {
		return 0
	}
	return a.TraceSpan.Origin
}

// A textTable numbers texts in the order in which they first come.
type textTable struct {
	texts   []string
	indexes map[string]int
}

func (t *textTable) index(text string) int {
	i, known := t.indexes[text]
	if !known {
		if t.indexes == nil {
			t.indexes = map[string]int{}
		}
		i, t.indexes[text], t.texts = len(t.texts), len(t.texts), append(t.texts, text)
	}
	return i
}

// focusOn says where a moment is on the answer's timeline.
func (a Answer) focusOn(m Moment) report.Focus {
	focus := report.Focus{Event: m.EventID, Name: human.Cut(human.Plain(m.Name), htmlCellWidth), Rank: m.Rank, Critical: m.Critical}
	if view := a.Table.Chart.View; m.Timed {
		focus.Name = ""
		zero := view.Start
		if m.Rank != nil {
			zero -= view.Shifts[*m.Rank]
		}
		focus.Range = &[2]int64{m.Start - zero, m.End - zero}
	}
	return focus
}

// Timeline returns the answer's picture as the JSON that the report's script draws, with a moment in view unless that is nil.
// It returns nil for an answer that is no timeline, or has no rows.
func (a Answer) Timeline(moment *Moment) (json.RawMessage, error) {
	chart := a.timelineChart()
	if chart == nil {
		return nil, nil
	}
	if moment != nil {
		chart.Focus = new(a.focusOn(*moment))
	}
	return json.Marshal(chart)
}
