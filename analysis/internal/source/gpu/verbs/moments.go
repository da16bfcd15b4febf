package verbs

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// rowsOnTimeline leads from the rows of any verb to the verb tracks. It goes by the columns that the verbs share.
var rowsOnTimeline = &source.Timeline{Moment: momentOf, Query: tracksAround, Zoom: tracksWithin}

// momentOf says what a row is about: a time, a step, or the events of one name.
func momentOf(args schema.Args, table *result.Table, row int) (result.Moment, bool) {
	if table.Chart.Kind == result.Tracks || table.Cell(row, "status") == "removed" {
		return result.Moment{}, false
	}
	cell := func(name string) any {
		if own := table.Cell(row, name); own != nil {
			return own
		}
		return table.Cell(row, "axes."+name)
	}
	id := func(name string) *int64 {
		for _, value := range []any{cell(name), args[name]} {
			if number, err := strconv.ParseInt(label(value), 10, 64); err == nil { // The axes' cells are texts.
				return &number
			}
		}
		return nil
	}
	m := result.Moment{Rank: id("rank"), Step: id("step"), EventID: text(cell("row_id"))}

	// The rows of inspect and correlate describe their event in an object.
	var described struct {
		shownMoment
		Reference *shownMoment
	}
	decodeCell(table.Cell(row, "event"), &described)
	decodeCell(table.Cell(row, "seed"), &described)
	if event := cmp.Or(described.Reference, &described.shownMoment); event.RowID != "" {
		m.EventID, m.Rank, m.Timed, m.Start, m.End = event.RowID, event.Rank, true, event.Start, event.Start+event.Duration
		return m, true
	}

	if start, ok := cell("start_ns").(int64); ok {
		m.Timed, m.Start, m.End = true, start, max(start+integer(cell("duration_ns")), start)
		if end, ok := cell("end_ns").(int64); ok {
			m.End = max(end, start)
		}
		if table.Cell(row, "finding") != nil { // Its time is only that of its largest example.
			m.Name = text(cell("op"))
		}
		m.AcrossRanks = table.Cell(row, "collective_kind") != nil && args.Bool("all-ranks")
		return m, true
	}
	m.Critical = table.Cell(row, "path_ns") != nil
	for _, column := range []string{"name", "op", "host_op", "annotation"} {
		if name := text(cell(column)); name != "" && name != "none" {
			m.Name = name
			return m, true
		}
	}
	return m, m.Critical || cell("step") != nil && m.Step != nil || cell("rank") != nil && m.Rank != nil
}

// A shownMoment is what a timeline needs of a reference.
type shownMoment struct {
	RowID    string `json:"row_id"`
	Rank     *int64 `json:"rank"`
	Start    int64  `json:"start_ns"`
	Duration int64  `json:"duration_ns"`
}

// timelineContext is how much time a timeline shows at least on either side of a row, in nanoseconds.
const timelineContext = 5_000_000

// tracksAround returns the query that shows a moment with what goes on around it.
func tracksAround(m result.Moment, origin int64) source.Starter {
	starter := source.Starter{Name: "timeline", Verb: tracksName, Args: schema.Args{}}
	switch {
	case m.Rank != nil && !m.AcrossRanks:
		starter.Args["rank"] = *m.Rank
	case m.AcrossRanks || m.Name == "" && !m.Timed && !m.Critical:
		starter.Args["all-ranks"] = true
	default: // The row may be about the host of any rank.
		starter.Args["all-ranks"], starter.Args["type"] = true, []string{"all"}
	}
	switch {
	case m.Timed:
		const microsecond = 1000
		margin := max(m.End-m.Start, timelineContext)
		from, to := max(m.Start-margin-origin, 0), m.End+margin-origin
		starter.Args["from"], starter.Args["to"] = literal(from-from%microsecond), literal(to-to%microsecond)
		starter.Comment = "at " + human.Duration(m.Start-origin)
	case m.Step != nil:
		starter.Args["step"] = *m.Step
	}
	return starter
}

// tracksWithin returns the keys of a tracks query with another window, whose times count from the trace's origin.
func tracksWithin(args schema.Args, from, to int64) schema.Args {
	args = maps.Clone(args)
	maps.DeleteFunc(args, func(key string, _ any) bool { return slices.Contains([]string{"step", "expect", "limit"}, key) })
	args["from"], args["to"] = literal(max(from, 0)), literal(to)
	return args
}
