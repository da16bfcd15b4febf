package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var collectiveColumns = []store.Column{
	keyColumn,
	store.Col("collective_kind", result.Text, "Such as `all_reduce`."),
	stepColumn,
	store.Col("ordinal", result.ID, "Its place among those of its rank, step and kind."),
	store.Col("confidence", result.Text, "How the kernels were tied to the call: `link`, `ordinal`, `cpu-only` or `kernel-only`."),
	startColumn, durationColumn,
	store.Col("skew_ns", result.Duration, "Across ranks, the longest of this collective less the shortest."),
	store.Col("slow_rank", result.ID, "The rank that joined it last, and so has the shortest."),
	store.Col("per_rank", result.JSON, "The rank, and the row ids of the call and its kernels.").Detailed(),
	identityColumn,
}

func collectivesVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "collectives", Doc: "Lists collective calls with their kernels.", Limit: 100,
			BeforeOpening: []string{Source{}.Name() + "." + source.LimitTooSmall},
			Fields:        append([]schema.Field{stepField}, rankFields...),
		},
		shapes: [][]store.Column{collectiveColumns},
		check:  (*question).checkRankScope,
		plan:   planCollectives,
		headline: func(q *question, table *result.Table) string {
			top := largest(table, "duration_ns")
			return q.finding(human.Plural(table.Matched, "collective"), text(table.Cell(top, "collective_kind")), human.Duration(human.Float(table.Cell(top, "duration_ns"))))
		},
	}
}

// A series is the communication of one kind in one step of one rank.
type series struct {
	file, rank, step, kind int64
}

type seriesEvents struct{ calls, kernels, gloo []*commEvent }

func planCollectives(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	events, err := t.commEvents(ctx)
	bySeries := map[series]*seriesEvents{}
	for _, e := range events {
		key := series{e.file, e.rank, e.step, e.kind}
		if q.args.Has("rank") && e.rank != pack(q.args.Int("rank")) || q.args.Has("step") && e.step != pack(q.args.Int("step")) || q.perStep() && e.step == 0 {
			continue
		}
		s := cmp.Or(bySeries[key], &seriesEvents{})
		switch bySeries[key] = s; {
		case e.typ().OnDevice():
			s.kernels = append(s.kernels, e)
		case e.typ() != kineto.Annotation:
			s.calls = append(s.calls, e)
		case t.isCollective(e):
			s.gloo = append(s.gloo, e)
		}
	}
	relation := store.Relation{Columns: collectiveColumns, Main: "duration_ns", Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(), Listed: true}
	position := t.stepPositions()
	for key, s := range bySeries {
		for ordinal, c := range s.pair() {
			relation.Rows = append(relation.Rows, t.collectiveRow(key, int64(ordinal), c, position))
		}
	}
	sortRows(relation.Rows, 6, 0)
	echo := q.auxiliary()
	echo.CrossRankSkew = new(slices.ContainsFunc(relation.Rows, func(row []any) bool { return row[7] != nil }))
	relation.Auxiliary = echo
	return relation, err
}

// A collective is a call, its kernels, or both.
type collective struct {
	call       *commEvent
	kernels    []*commEvent
	confidence string
	match      *match
}

// pair gives each call the kernels that were launched under it, or else the kernel in its own place.
func (s *seriesEvents) pair() (list []collective) {
	byReach := slices.SortedFunc(slices.Values(s.kernels), func(a, b *commEvent) int { return cmp.Compare(a.reach, b.reach) })
	from := func(reach int64) int {
		return sort.Search(len(byReach), func(i int) bool { return byReach[i].reach >= reach })
	}
	byExternal := map[int64][]*commEvent{}
	for _, kernel := range s.kernels {
		if kernel.external != 0 && kernel.external != pack(0) {
			byExternal[kernel.external] = append(byExternal[kernel.external], kernel)
		}
	}
	attached := map[*commEvent]bool{}
	for i, call := range s.calls {
		c := collective{call: call, kernels: byReach[from(call.reach):from(call.reach+call.gpu)], confidence: "link"}
		if len(c.kernels) == 0 {
			c.kernels = byExternal[call.external]
		}
		switch {
		case len(c.kernels) > 0:
		case i < len(s.kernels):
			c.kernels, c.confidence = s.kernels[i:i+1], "ordinal"
		default:
			if c.confidence = "cpu-only"; len(s.gloo) == len(s.calls) {
				c.match = s.gloo[i].match
			}
		}
		for _, kernel := range c.kernels {
			attached[kernel], c.match = true, cmp.Or(c.match, kernel.match)
		}
		list = append(list, c)
	}
	for _, kernel := range s.kernels {
		if !attached[kernel] {
			list = append(list, collective{kernels: []*commEvent{kernel}, confidence: "kernel-only", match: kernel.match})
		}
	}
	return list
}

func (t *trace) collectiveRow(key series, ordinal int64, c collective, position func(int64) string) []any {
	entry := struct {
		Rank     any      `json:"rank,omitempty"`
		RowID    string   `json:"row_id"`
		CPURowID string   `json:"cpu_row_id,omitempty"`
		Kernels  []string `json:"kernel_row_ids"`
		Events   []string `json:"event_row_ids"`
		Name     string   `json:"name"`
		Start    int64    `json:"start_ns"`
		Duration int64    `json:"duration_ns"`
	}{Rank: unpack(key.rank), Kernels: []string{}}
	events := c.kernels
	if c.call != nil {
		events = append([]*commEvent{c.call}, events...)
	}
	span := interval{events[0].start, events[0].end()}
	for _, e := range events {
		id := t.rowID(e.file, e.event, e.typ())
		span, entry.Events = interval{min(span.start, e.start), max(span.end, e.end())}, append(entry.Events, id)
		if e == c.call {
			entry.CPURowID = id
		} else {
			entry.Kernels = append(entry.Kernels, id)
		}
	}
	entry.RowID, entry.Name, entry.Start, entry.Duration = entry.Events[0], t.names.text(events[0].name), span.start, span.length()
	slices.Sort(entry.Kernels)
	slices.Sort(entry.Events)

	var skew, slowRank any
	if c.match != nil {
		skew, slowRank = c.match.skew, unpack(c.match.late.rank)
	}
	kind := kineto.CommKinds[key.kind]
	name := func(step string) string {
		return fmt.Sprintf("collective|%s|rank:%s|step:%s|ordinal:%d%s", kind, label(entry.Rank), step, ordinal, t.fileKey(key.file))
	}
	return []any{
		name(label(unpack(key.step))), kind, unpack(key.step), ordinal, c.confidence, span.start, span.length(), skew, slowRank,
		jsonCell([]any{entry}), name(position(key.step)),
	}
}
