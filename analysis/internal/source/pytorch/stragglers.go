package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var stragglerColumns = []store.Column{
	keyColumn, rankColumn,
	store.Col("late_count", result.Number, "The collectives that it joined last.").Summed(),
	store.Col("matched_count", result.Number, "The collectives in which it could be compared with other ranks.").Summed(),
	store.Col("wait_ns", result.Duration, "The time that it spent waiting in them.").Summed(),
	store.Col("caused_wait_ns", result.Duration, "The time that the other ranks waited for it, summed over them.").Summed(),
	store.Col("suspect", result.Text, "For a rank that was late, the operator or annotation whose self time most exceeds the other ranks' median."),
	store.Col("suspect_excess_ns", result.Duration, "By how much.").Summed(),
}

func stragglersVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Rows are by rank in any case.", Choices: []schema.Choice{{Value: "rank", Doc: "The rank."}}}
	return verb{
		Verb: source.Verb{
			Name: "stragglers", Doc: "Finds the ranks that the others wait for, and what they were doing.", Limit: 100,
			Fields: slices.Concat([]schema.Field{stepField, groupBy}, rankFields),
		},
		shapes: [][]store.Column{stragglerColumns},
		check: func(q *question) {
			if q.checkAxes(groupBy); q.trace != nil && !q.trace.multiRank() {
				q.report(source.NewProblem(codeNoCollectives, "", "stragglers compares ranks, and the trace has only one: "+
					"export a trace on every rank, for the same steps, and name their folder"))
			}
		},
		plan: planStragglers,
		headline: func(q *question, table *result.Table) string {
			top := largest(table, "caused_wait_ns")
			late := fmt.Sprintf("rank %s late %s/%s", label(table.Cell(top, "rank")),
				human.Count(human.Float(table.Cell(top, "late_count"))), human.Count(human.Float(table.Cell(top, "matched_count"))))
			return q.finding(late, text(table.Cell(top, "suspect")), "")
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			args := q.carried("step")
			args["rank"], args["type"], args["sort"] = table.Cell(row, "rank"), []string{"cpu-op", "annotation"}, []string{"self:desc"}
			return source.Starter{Name: "in-rank-" + label(args["rank"]), Verb: "stats", Args: args}, true
		},
	}
}

// A straggler is one rank's part in the matched collectives.
type straggler struct {
	late, matched int64
	waits         map[int64][]interval // By the rank that it waited for.
	caused        int64
}

func planStragglers(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	events, err := t.commEvents(ctx)
	if err != nil {
		return store.Relation{}, err
	}
	ranks, counts := map[int64]*straggler{}, struct {
		Matched      int64   `json:"matched"`
		Unmatched    int64   `json:"unmatched"`
		MissingRanks []int64 `json:"missing_ranks"`
	}{MissingRanks: []int64{}}
	for _, e := range events {
		switch {
		case !t.isCollective(e) || q.args.Has("step") && e.step != pack(q.args.Int("step")) || q.perStep() && e.step == 0:
			continue
		case e.match == nil:
			counts.Unmatched++
			continue
		}
		s := cmp.Or(ranks[e.rank], &straggler{waits: map[int64][]interval{}})
		ranks[e.rank] = s
		if late := e.match.late; e == late {
			s.late++
			counts.Matched++
		} else {
			s.waits[late.rank] = append(s.waits[late.rank], interval{e.start, e.end() - late.duration})
		}
		s.matched++
	}
	if counts.Matched == 0 && !q.args.Has("step") {
		return store.Relation{}, source.NewProblem(codeNoCollectives, "", "no collective can be matched across the ranks (%d are unmatched): "+
			"capture the same steps on every rank, with %s", counts.Unmatched, bothActivities)
	}
	for _, s := range ranks {
		for late, waits := range s.waits {
			ranks[late].caused += unionLength(waits)
		}
	}
	suspects, err := q.suspects(ctx)

	relation := store.Relation{Columns: stragglerColumns, Main: "caused_wait_ns", Identity: store.Ident("key"), Steps: q.stepsInScope()}
	for _, rank := range slices.Sorted(maps.Keys(ranks)) {
		s, number := ranks[rank], integer(unpack(rank))
		var suspect, excess any
		if found, ok := suspects[rank]; ok && s.late > 0 {
			suspect, excess = t.names.text(found.name), found.excess
		}
		if waits := slices.Concat(slices.Collect(maps.Values(s.waits))...); q.admits("rank", &number) {
			relation.Rows = append(relation.Rows, []any{fmt.Sprint("stragglers|rank:", number), number, s.late, s.matched, unionLength(waits), s.caused, suspect, excess})
		}
	}
	slices.SortStableFunc(relation.Rows, func(a, b []any) int { return cmp.Compare(integer(b[5]), integer(a[5])) })

	const largestJob = 1 << 20
	world := min(slices.MaxFunc(t.files, func(a, b *file) int { return cmp.Compare(a.WorldSize, b.WorldSize) }).WorldSize, largestJob)
	for rank := range max(world, min(t.ranks[len(t.ranks)-1]+1, largestJob)) {
		if ranks[pack(rank)] == nil {
			counts.MissingRanks = append(counts.MissingRanks, rank)
		}
	}
	if relation.Auxiliary = counts; counts.Matched > 0 && counts.Unmatched > 0 {
		relation.Warnings = append(relation.Warnings, source.NewProblem(codeUnmatched, "", "left out %s without a match on another rank; %d matched",
			human.Plural(counts.Unmatched, "collective event"), counts.Matched).Note)
	}
	if counts.Matched > 0 && len(counts.MissingRanks) > 0 {
		relation.Warnings = append(relation.Warnings, source.NewProblem(codeUnmatched, "", "the comparison lacks %s (%s), and the latest may be among them",
			human.Plural(len(counts.MissingRanks), "rank"), human.List(counts.MissingRanks)).Note)
	}
	return relation, err
}

type suspect struct{ name, excess int64 }

// suspects returns, by packed rank, the host work whose self time most exceeds the other ranks' median.
// Communication is no suspect: its time is the symptom.
func (q *question) suspects(ctx context.Context) (map[int64]suspect, error) {
	t := q.trace
	type timed struct{ rank, self int64 }
	byName := map[int64][]timed{}
	err := t.store.Each(ctx, store.Q("SELECT name, rank, sum(self) FROM ? WHERE ? AND NOT ? AND rank != 0 AND ? GROUP BY ALL",
		t.events(t.files), typesOf(kineto.Operator, kineto.Annotation).test("type"), t.isComm(), q.equals("step")), func(row []any) error {
		byName[integer(row[0])] = append(byName[integer(row[0])], timed{integer(row[1]), integer(row[2])})
		return nil
	})
	best := map[int64]suspect{}
	for name, times := range byName {
		times = append(times, make([]timed, len(t.ranks)-len(times))...) // A rank without it took no time in it.
		slices.SortFunc(times, func(a, b timed) int { return cmp.Compare(a.self, b.self) })
		for own, time := range times {
			other := func(i int) int64 {
				if i >= own {
					i++
				}
				return times[i].self
			}
			others := len(times) - 1
			excess := time.self - (other((others-1)/2)+other(others/2))/2
			if so := best[time.rank]; excess > so.excess || excess > 0 && excess == so.excess && t.names.text(name) < t.names.text(so.name) {
				best[time.rank] = suspect{name, excess}
			}
		}
	}
	return best, err
}
