package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var (
	modeColumn = store.Col("mode", result.Text, "`instance` or `aggregate`.").Detailed()

	sliceColumns = []store.Column{
		modeColumn, keyColumn, rowIDColumn.Detailed(), nameColumn, startColumn, durationColumn, rankColumn, stepColumn,
		store.Col("child_count", result.Number, "Its direct children.").Detailed(),
		store.Col("attributed_gpu_ns", result.Duration, "The device work that was launched in it.").Summed(),
		store.Col("attributed_comm_ns", result.Duration, "The communication in it: host events, and the kernels that it launched.").Summed(),
	}
	sliceSumColumns = []store.Column{
		modeColumn, keyColumn,
		store.Col("scope", result.Text, "The slices' name or step."),
		store.Col("instances", result.Number, "The number of slices.").Summed(),
		store.Col("total_cpu_ns", result.Duration, "Their durations.").Summed(),
		store.Col("total_gpu_ns", result.Duration, "The device work that was launched in them.").Summed(),
		store.Col("total_comm_ns", result.Duration, "The communication in them.").Summed(),
		store.Col("avg_cpu_ns", result.Duration, "Their mean duration.").Floating(),
		identityColumn,
	}
	sliceTypes = typesOf(kineto.Step, kineto.Annotation)
)

func slicesVerb() verb {
	groupBy := schema.Field{Name: "group-by", Default: "name", Doc: "What `aggregate` sums by.", Choices: []schema.Choice{
		{Value: "name", Doc: "The slice's name."}, {Value: "step", Doc: "Its step."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "slices", Doc: "Lists steps and annotations, with the device work that each launched.", Limit: 100,
			Fields: slices.Concat([]schema.Field{{Name: "aggregate", Kind: schema.Boolean, Doc: "Sums the slices instead of listing them."}, groupBy},
				nameFields, windowFields, scopeFields),
		},
		shapes: [][]store.Column{sliceColumns, sliceSumColumns},
		check: func(q *question) {
			q.checkEvents(nil)
			if by := q.args.Text("group-by"); q.args.Bool("aggregate") && by != "name" && by != "step" {
				problem := unknownWord(codeSlicesAxis, "group-by", by, "an axis of slices", groupBy.Choices)
				if len(problem.Fixes) == 0 {
					problem = problem.WithFix("Group by name", source.Set("group-by", "name"))
				}
				q.report(problem)
			}
		},
		plan: planSlices,
		headline: func(q *question, table *result.Table) string {
			if q.args.Bool("aggregate") {
				return q.finding(human.Plural(total(table, "instances"), "slice"), text(table.Cell(0, "scope")), q.time(human.Float(table.Cell(0, "total_cpu_ns"))))
			}
			top := largest(table, "duration_ns")
			return q.finding(human.Plural(table.Matched, "slice"), text(table.Cell(top, "name")), human.Duration(human.Float(table.Cell(top, "duration_ns"))))
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			name := cmp.Or(text(table.Cell(row, "name")), text(table.Cell(row, "scope")))
			args := q.carried("rank", "all-ranks", "step")
			args["under"] = exactGlob(name)
			return source.Starter{Name: slug(name), Verb: "stats", Args: args}, !q.args.Bool("aggregate") || q.args.Text("group-by") == "name"
		},
	}
}

// A slice is a step or an annotation, and what is attributed to it. Its ids are packed.
type slice struct {
	file, event, typ, name, start, duration, rank, device, stream, step, launched, reach, children int64

	gpu, comm int64
	inScope   bool // It, or something of its own, has the rank, device and stream that were asked for.
}

func planSlices(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	list, err := q.findSlices(ctx)
	if err == nil && len(list) > 0 {
		err = q.attributeWork(ctx, list)
	}
	if err == nil && len(list) > 0 {
		err = q.attributeHostEvents(ctx, list)
	}
	list = slices.DeleteFunc(list, func(s *slice) bool { return !s.inScope })

	echo := q.auxiliary()
	echo.Aggregate = new(q.args.Bool("aggregate"))
	relation := store.Relation{Columns: sliceColumns, Main: "duration_ns", Steps: q.stepsInScope(), Listed: !*echo.Aggregate}
	if *echo.Aggregate {
		echo.GroupBy = q.args.Text("group-by")
		relation.Columns, relation.Rows = sliceSumColumns, q.sumSlices(list)
		relation.Main, relation.Identity, relation.Auxiliary = "total_cpu_ns", store.Ident(identityColumn.Name), echo
		return relation, err
	}
	for _, s := range list {
		name := t.names.text(s.name)
		relation.Rows = append(relation.Rows, []any{
			"instance", fmt.Sprintf("slice|%s|@%d", name, s.start), t.rowID(s.file, s.event, kineto.Type(s.typ)), name,
			s.start, s.duration, unpack(s.rank), unpack(s.step), s.children, s.gpu, s.comm,
		})
	}
	slices.SortFunc(relation.Rows, func(a, b []any) int {
		return cmp.Or(cmp.Compare(integer(a[4]), integer(b[4])), strings.Compare(text(a[2]), text(b[2])))
	})
	relation.Auxiliary = echo
	return relation, err
}

func (q *question) findSlices(ctx context.Context) (list []*slice, err error) {
	t := q.trace
	events := t.events(q.files())
	err = t.store.Each(ctx, store.Q(`WITH s AS MATERIALIZED (
			SELECT file, event, type, name, start, duration, rank, device, stream, step, gpu, reach FROM ? WHERE ?)
		SELECT s.*, c.n FROM s LEFT JOIN (
			SELECT file, parent, count(*) AS n FROM ? e WHERE duration > 0 AND type < ? AND parent IN (SELECT event FROM s) GROUP BY ALL
		) c ON c.file = s.file AND c.parent = s.event`,
		events, store.And(sliceTypes.test("type"), q.nameCondition(sliceTypes), q.windowCondition(), q.equals("step")),
		events, int(kineto.Kernel)), func(row []any) error {
		s := &slice{inScope: true}
		scanIntegers(row,
			&s.file, &s.event, &s.typ, &s.name, &s.start, &s.duration, &s.rank, &s.device, &s.stream, &s.step, &s.launched, &s.reach, &s.children)
		for key, own := range map[string]int64{"rank": s.rank, "device": s.device, "stream": s.stream} {
			if q.args.Has(key) && own != pack(q.args.Int(key)) {
				if s.inScope = false; own != 0 {
					return nil
				}
			}
		}
		list = append(list, s)
		return nil
	})
	return list, err
}

// attributeWork gives a step the device work that has that step, and an annotation the work that was launched under it.
func (q *question) attributeWork(ctx context.Context, list []*slice) error {
	t := q.trace
	if !t.hasDeviceWork() {
		return nil
	}
	work := store.Q("(SELECT file, step_event, reach, gpu, ? AS time, ? AS comm FROM ? WHERE ?)", q.clipped(), t.isComm(), t.events(q.files()),
		store.And(deviceTypes.test("type"), q.scopeCondition(), q.windowCondition()))
	steps := map[[2]int64]*slice{}
	for _, s := range list {
		if kineto.Type(s.typ) == kineto.Step {
			steps[[2]int64{s.file, s.event}] = s
		}
	}
	err := t.store.Each(ctx, store.Q("SELECT file, step_event, sum(time), sum(time) FILTER (comm) FROM ? GROUP BY ALL", work), func(row []any) error {
		if s := steps[[2]int64{integer(row[0]), integer(row[1])}]; s != nil {
			s.gpu, s.comm, s.inScope = integer(row[2]), integer(row[3]), true
		}
		return nil
	})
	if err != nil || len(steps) == len(list) {
		return err
	}

	// Unless a filter narrows it, an annotation knows its device time, and only communication is left to find.
	narrowed := q.window != nil || q.perStep() || slices.ContainsFunc([]string{"device", "stream", "step"}, q.args.Has) ||
		q.args.Has("rank") && slices.ContainsFunc(q.files(), func(f *file) bool { return f.Rank == nil || len(f.ranks) > 1 })
	type running struct{ reach, gpu, comm int64 } // The sums of the work up to and including one.
	byFile := map[int64][]running{}
	err = t.store.Each(ctx, store.Q("SELECT file, reach, time, comm FROM ? WHERE gpu > 0 AND (? OR comm) ORDER BY file, reach", work, narrowed), func(row []any) error {
		sums := byFile[integer(row[0])]
		if sums == nil {
			sums = []running{{reach: -1}}
		}
		next := sums[len(sums)-1]
		if next.reach, next.gpu = integer(row[1]), next.gpu+integer(row[2]); row[3] == true {
			next.comm += integer(row[2])
		}
		byFile[integer(row[0])] = append(sums, next)
		return nil
	})
	for _, s := range list {
		if kineto.Type(s.typ) == kineto.Step {
			continue
		}
		if sums := byFile[s.file]; sums != nil {
			before := func(reach int64) running {
				return sums[sort.Search(len(sums), func(i int) bool { return sums[i].reach >= reach })-1]
			}
			from, to := before(s.reach), before(s.reach+s.launched)
			s.gpu, s.comm, s.inScope = to.gpu-from.gpu, to.comm-from.comm, s.inScope || to != from
		}
		if !narrowed {
			s.gpu = s.launched
		}
	}
	return err
}

// attributeHostEvents gives each slice the host communication that it contains, on any thread.
func (q *question) attributeHostEvents(ctx context.Context, list []*slice) error {
	t := q.trace
	undecided := slices.ContainsFunc(list, func(s *slice) bool { return !s.inScope })
	type hostEvent struct {
		event, start, end, rank, comm int64
	}
	byFile := map[int64][]hostEvent{}
	err := t.store.Each(ctx, store.Q("SELECT file, event, start, start + duration, rank, CASE WHEN ? THEN ? END FROM ? WHERE ? ORDER BY file, start",
		t.isComm(), q.clipped(), t.events(q.files()),
		store.And((allTypes&^deviceTypes).test("type"), q.scopeCondition(), q.windowCondition(), store.Q("? OR ?", undecided, t.isComm()))), func(row []any) error {
		byFile[integer(row[0])] = append(byFile[integer(row[0])], hostEvent{integer(row[1]), integer(row[2]), integer(row[3]), integer(row[4]), integer(row[5])})
		return nil
	})
	for _, s := range list {
		events := byFile[s.file]
		for _, e := range events[sort.Search(len(events), func(i int) bool { return events[i].start >= s.start }):] {
			if e.start > s.start+s.duration {
				break
			}
			if e.end <= s.start+s.duration && e.event != s.event && (e.rank == s.rank || e.rank == 0 || s.rank == 0) {
				s.comm, s.inScope = s.comm+e.comm, true
			}
		}
	}
	return err
}

func (q *question) sumSlices(list []*slice) (rows [][]any) {
	t, byStep := q.trace, q.args.Text("group-by") == "step"
	type sum struct{ instances, cpu, gpu, comm int64 }
	sums := map[int64]sum{}
	for _, s := range list {
		key := s.name
		if byStep {
			key = s.step
		}
		so := sums[key]
		sums[key] = sum{so.instances + 1, so.cpu + s.duration, so.gpu + s.gpu, so.comm + s.comm}
	}
	scopeOf, identity := t.names.text, t.names.text
	if byStep {
		scopeOf, identity = func(packed int64) string { return label(unpack(packed)) }, t.stepPositions()
	} else if q.args.Has("baseline") {
		identity = t.identities()
	}
	for key, s := range sums {
		rows = append(rows, []any{"aggregate", "scope|" + scopeOf(key), scopeOf(key), s.instances, s.cpu, s.gpu, s.comm, float64(s.cpu) / float64(s.instances), identity(key)})
	}
	sortRows(rows, 4, 1)
	return rows
}
