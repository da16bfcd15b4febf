package result

import (
	"slices"

	"veloq-lsp/analysis/internal/report"
)

// A shownTimeline is a timeline of a report, and what it holds.
type shownTimeline struct {
	Answer
	section int
	names   map[string]bool
	events  map[string]bool
	ranks   map[any]bool
}

// shownTimelines lists the timelines among a report's answers.
func shownTimelines(answers []Answer) (shown []shownTimeline) {
	for section, a := range answers {
		if !a.IsTimeline() || len(a.Table.Rows) == 0 {
			continue
		}
		s := shownTimeline{Answer: a, section: section, names: map[string]bool{}, events: map[string]bool{}, ranks: map[any]bool{}}
		_, events := a.Table.trackEvents()
		for _, e := range events {
			s.names[e.name], s.events[e.id], s.ranks[e.rank] = true, true, true
		}
		shown = append(shown, s)
	}
	return shown
}

func (s shownTimeline) holds(m Moment) bool {
	view := s.Table.Chart.View
	switch {
	case m.Rank != nil && !s.ranks[*m.Rank]:
		return false
	case m.EventID != "":
		return s.events[m.EventID]
	case m.Timed:
		times := s.focusOn(m).Range
		return times[1] >= 0 && times[0] < view.End-view.Start
	case m.Step != nil && (view.Step == nil || *view.Step != *m.Step):
		return false
	}
	return m.Name == "" || s.names[m.Name]
}

// timelineLink leads from a row to the first of a report's timelines that shows it. A report can fetch no other,
// so the link has no target if none does; the editor's panel then asks the server. It is nil for a row without a moment.
func (a Answer) timelineLink(row int, timelines []shownTimeline) *report.TimelineLink {
	moment, ok := a.Table.Moments[row]
	if !ok {
		return nil
	}
	holds := func(s shownTimeline) bool { return s.TracePath == a.TracePath && s.holds(moment) }
	i := slices.IndexFunc(timelines, holds)
	if i < 0 && moment.Timed && moment.Name != "" { // The example is in another step, so the events of its name stand in for it.
		moment = Moment{Name: moment.Name, Rank: moment.Rank}
		i = slices.IndexFunc(timelines, holds)
	}
	if i < 0 {
		return &report.TimelineLink{}
	}
	return &report.TimelineLink{Section: timelines[i].section, Focus: new(timelines[i].focusOn(moment))}
}

// linkToTimelines gives the rows of the answer's section their links.
func (a Answer) linkToTimelines(section *report.Section, timelines []shownTimeline) {
	if a.Table == nil || len(a.Table.Moments) == 0 {
		return
	}
	if section.Table != nil {
		for row := range section.Table.Rows {
			section.Table.Links = append(section.Table.Links, a.timelineLink(row, timelines))
		}
	}
	for row := range section.Records {
		section.Records[row].Link = a.timelineLink(row, timelines)
	}
}
