package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

const tracksName = "tracks"

type trackRow struct {
	*analyze.TrackRow
	name, frame string
}

// id is empty for a row of several events.
func (r trackRow) id() string {
	if r.Count > 1 {
		return ""
	}
	return r.File.RowID(r.Index, r.Type)
}

func (r trackRow) key() any {
	return cmp.Or(r.id(), fmt.Sprintf("merged|%s|depth:%d|@%d", r.Track.Name, r.Depth, r.Start))
}

func (r trackRow) critical() any {
	if !r.Critical && !r.Track.HasPath {
		return nil
	}
	return r.Critical
}

func (r trackRow) launchID() any {
	if r.Count > 1 || r.Launch < 0 {
		return nil
	}
	return r.File.RowID(r.Launch, r.LaunchType)
}

var trackFields = relation.Fields[trackRow]{
	relation.Of(keyColumn, trackRow.key),
	relation.Of(relation.Col("track", result.Text, "The stream or the thread. A thread's Python frames and its allocations have tracks of their own."),
		func(r trackRow) any { return r.Track.Name }),
	relation.Of(relation.Col("depth", result.ID, "How many events of the track enclose or overlap its start."),
		func(r trackRow) any { return int64(r.Depth) }),
	relation.Of(relation.Col("type", result.Text, "The event's type; for a merged row, that of its longest event."),
		func(r trackRow) any { return r.Type.String() }),
	relation.Of(relation.Col("name", result.Text, "The event's name. A merged row of different names says how many events it has."),
		func(r trackRow) any { return r.name }),
	relation.Of(relation.Col("row_id", result.Text, "The event's id, for `inspect` and `correlate`. A merged row has none."),
		func(r trackRow) any { return orNil(r.id()) }),
	relation.Of(relation.Col("start_ns", result.Timestamp, "When it began, on the clock that all the tracks share."),
		func(r trackRow) any { return r.Start }),
	relation.Of(relation.Col("duration_ns", result.Duration, "How long it lasted; for a merged row, from the first start to the last end."),
		func(r trackRow) any { return r.Length() }),
	relation.Of(relation.Col("count", result.Number, "The events that the row stands for: 1, unless short ones were merged to keep within `limit`.").Summed(),
		func(r trackRow) any { return r.Count }),
	relation.Of(relation.Col("critical", result.Boolean, "Whether the event, or one of the merged events, is on its rank's critical path. "+
		"It is absent if the trace does not determine that path."), trackRow.critical),
	relation.Of(relation.Col("busy_ns", result.Duration, "For a merged row, the sum of its events' durations.").Detailed(), func(r trackRow) any {
		if r.Count == 1 {
			return nil
		}
		return r.Busy
	}),
	relation.Of(rankColumn.Detailed(), func(r trackRow) any { return r.Track.Rank.Cell() }),
	relation.Of(stepColumn.Detailed(), func(r trackRow) any { return r.Step.Cell() }),
	relation.Of(relation.Col("is_comm", result.Boolean, "True for communication.").Detailed(),
		func(r trackRow) any { return orNil(r.IsComm) }),
	relation.Of(relation.Col("launch_row_id", result.Text, "For device work, the id of its launch call.").Detailed(), trackRow.launchID),
	relation.Of(relation.Col("frame", result.Text, "The Python function that it ran under: the innermost of the user's own, if there is one.").Detailed(),
		func(r trackRow) any { return orNil(r.frame) }),
}

// tracksKeys are those of search, with the meanings that they have on a timeline.
func tracksKeys() []schema.Field {
	fields := slices.Clone(eventFields)
	for i := range fields {
		switch field := &fields[i]; field.Name {
		case typeField.Name:
			field.Default, field.Doc = "", "The types of event to show. By default all, but of several ranks only the devices' work."
		case stepField.Name:
			field.Doc = "Shows all that ran from this step's start until its last kernel ended. Without `step` or `from`, a typical step is shown."
		case "all-ranks":
			field.Doc = "Shows the devices of all ranks on one clock."
		}
	}
	return fields
}

func tracksVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: tracksName, Doc: "Lays out the events of one step, or of a window, by stream and thread: a timeline.",
			Fields: tracksKeys(), Limit: 50_000, FitsLimit: true, Omits: []string{"per", "baseline"}, Link: linkFrame("frame"),
		},
		shapes: [][]relation.Column{trackFields.Columns()},
		check: func(q *boundQuery) {
			q.checkEvents(nil)
			if !q.args.Has("type") && q.showsSeveralRanks() && q.trace.Has(trace.DeviceWork) {
				q.filter.Types = trace.DeviceTypes
			}
		},
		plan: planTracks,
		headline: func(_ *boundQuery, table *result.Table) string {
			view, step := table.Chart.View, ""
			if view.Step != nil {
				step = fmt.Sprint("step ", *view.Step)
			}
			return human.Join(step, human.Plural(total(table, "count"), "event")+" in "+human.Duration(view.End-view.Start))
		},
		drill: func(_ *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			id := text(table.Cell(row, "row_id"))
			return source.Starter{Name: slug(id), Verb: "inspect", Args: schema.Args{"ids": []string{id}}}, id != ""
		},
	}
}

func (q *boundQuery) showsSeveralRanks() bool {
	return q.trace != nil && q.trace.MultiRank() && !q.filter.Rank.Present()
}

func planTracks(ctx context.Context, q *boundQuery) (_ relation.Relation, err error) {
	t := q.trace
	if q.filter.Window == nil { // The runs repeat each other's steps, at other times.
		if t, err = t.RunTrace(ctx, t.Runs[0]); err != nil {
			return relation.Relation{}, err
		}
	}
	request := analyze.TrackRequest{Filter: q.filter, Limit: q.args.Int("limit")}
	if q.showsSeveralRanks() {
		if request.Clocks, err = analyze.ClockOffsets(ctx, t); err != nil {
			return relation.Relation{}, err
		}
	}
	var step *int64
	if request.Window, step, err = tracksWindow(ctx, t, q.filter, request.Clocks); err != nil {
		return relation.Relation{}, err
	}
	found, err := analyze.Tracks(ctx, t, request)
	if err != nil {
		return relation.Relation{}, err
	}
	view := timelineView(request.Window, step, found)
	rows, err := nameTrackRows(t, found)
	rel := answer(q, trackFields, rows, "")
	echo := q.auxiliary()
	echo.Window = []int64{view.Start, view.End}
	if view.Step != nil {
		echo.Scope.Step = *view.Step
	}
	if t != q.trace {
		rel.Remarks = append(rel.Remarks, fmt.Sprintf("This is the first of %s, %s.", human.Plural(len(q.trace.Runs), "run"), q.trace.Runs[0].Name))
	}
	if len(view.Shifts) > 0 {
		rel.Remarks = append(rel.Remarks, fmt.Sprintf("The clocks of %s were moved to the lowest rank's, by offsets that were estimated from the collectives.",
			human.Plural(len(view.Shifts), "rank")))
	}
	rel.Auxiliary, rel.Chart = echo, result.Chart{Kind: result.Tracks, View: view}
	return rel, err
}

// timelineView returns what the picture needs beside the rows.
func timelineView(window interval.Interval, step *int64, rows []analyze.TrackRow) *result.TimelineView {
	view := &result.TimelineView{Start: window.Start, End: window.End, Step: step, Shifts: map[int64]int64{}, CriticalPath: map[string][][2]int64{}}
	for i, row := range rows {
		if i > 0 && row.Track == rows[i-1].Track {
			continue
		}
		if row.Track.Shift != 0 {
			view.Shifts[row.Track.Rank.Value()] = row.Track.Shift
		}
		for _, part := range row.Track.Path {
			view.CriticalPath[row.Track.Name] = append(view.CriticalPath[row.Track.Name], [2]int64{part.Start, part.End})
		}
	}
	return view
}

// tracksWindow returns the time to show, and the step that it is the span of, if there is one.
func tracksWindow(ctx context.Context, t *trace.Trace, filter trace.Filter, clocks analyze.Clocks) (window interval.Interval, step *int64, err error) {
	// An event of no length at either end of the trace does not overlap the trace's own span.
	whole := t.SpanWithin(nil)
	least, most := clocks.Range(t)
	whole.Start, whole.End = whole.Start+least-1, whole.End+most+1
	if asked := filter.Window; asked != nil {
		start := min(max(asked.Start, whole.Start), whole.End)
		return interval.Interval{Start: start, End: max(start, min(asked.End, whole.End))}, nil, nil
	}
	spans, err := analyze.StepSpans(ctx, t, filter, clocks)
	if filter.Step.Present() {
		spans = slices.DeleteFunc(spans, func(s analyze.StepSpan) bool { return s.Number != filter.Step.Value() })
		if len(spans) == 0 {
			return interval.Interval{Start: whole.End, End: whole.End}, nil, err // No event is in it, and the engine says which steps there are.
		}
	}
	if typical, ok := analyze.TypicalStep(spans); ok {
		return typical.Interval, &typical.Number, err
	}
	return whole, nil, err
}

func nameTrackRows(t *trace.Trace, found []analyze.TrackRow) ([]trackRow, error) {
	paths, err := t.Paths()
	if err != nil {
		return nil, err
	}
	rows, frames := make([]trackRow, len(found)), map[int64]string{}
	for i := range found {
		row := trackRow{TrackRow: &found[i], name: t.Names.Text(found[i].Name)}
		switch {
		case row.MixedNames:
			row.name = human.Plural(row.Count, "event")
		case row.Type == tables.Python && hasSource(row.name):
			row.frame = row.name
		case row.Count == 1:
			if _, known := frames[row.Stack]; !known {
				frames[row.Stack] = frameToOpen(t, paths.ByID[row.Stack])
			}
			row.frame = frames[row.Stack]
		}
		rows[i] = row
	}
	return rows, nil
}

func hasSource(frame string) bool {
	_, ok := trace.ParseFrame(frame)
	return ok
}

// frameToOpen returns a stack's innermost frame in the user's own code, or else its innermost that has a source file.
func frameToOpen(t *trace.Trace, stack *trace.Path) string {
	if stack != nil && stack.UserFrame != 0 {
		return t.Names.Text(stack.UserFrame)
	}
	for ; stack != nil; stack = stack.Outer {
		if name := t.Names.Text(stack.Name); hasSource(name) {
			return name
		}
	}
	return ""
}
