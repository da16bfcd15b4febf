package pytorch

import (
	"context"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var breakdownColumns = []store.Column{
	keyColumn, rankColumn, deviceColumn, stepColumn,
	store.Col("partial", result.Boolean, "Present if the window's start is not known: the first step's, or work outside the steps."),
	store.Col("span_ns", result.Duration, "From the first device work to the last. The next four sum to it.").Summed(),
	store.Col("compute_ns", result.Duration, "The time in which a compute kernel ran.").Summed(),
	store.Col("exposed_comm_ns", result.Duration, "The time in which a communication kernel ran, and no compute kernel.").Summed(),
	store.Col("exposed_memory_ns", result.Duration, "The time in which only copies or fills ran.").Summed(),
	store.Col("idle_ns", result.Duration, "The time in which nothing ran.").Summed(),
	store.Col("comm_ns", result.Duration, "The time in which a communication kernel ran.").Summed().Detailed(),
	store.Col("overlap_ns", result.Duration, "The part of it that compute hid.").Summed().Detailed(),
	store.Col("compute_pct", result.Percent, "`compute_ns` as a share of the span."),
	store.Col("exposed_comm_pct", result.Percent, "`exposed_comm_ns` as a share of the span.").Detailed(),
	store.Col("exposed_memory_pct", result.Percent, "`exposed_memory_ns` as a share of the span.").Detailed(),
	store.Col("idle_pct", result.Percent, "`idle_ns` as a share of the span."),
	store.Col("comm_pct", result.Percent, "`comm_ns` as a share of the span.").Detailed(),
	store.Col("overlap_pct", result.Percent, "`overlap_ns` as a share of `comm_ns`."),
	identityColumn, hidden("judged", result.Boolean), hidden("steps", result.Number),
}

func breakdownVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Doc: "Adds an axis to rank and device.", Choices: []schema.Choice{
		{Value: "step", Doc: "A step's window runs from the end of the previous one's device work to the end of its own."},
		{Value: "rank", Doc: "Always an axis."}, {Value: "device", Doc: "Always an axis."},
	}}
	return verb{
		Verb: source.Verb{
			Name: "breakdown", Doc: "Splits each device's time into compute, exposed communication, exposed copies and idle.",
			Fields: append([]schema.Field{groupBy}, unitFields...),
		},
		shapes: [][]store.Column{breakdownColumns},
		check: func(q *question) {
			if q.checkAxes(groupBy); q.require(needDeviceWork, "", "") && q.groupsBy("step") {
				q.require(needSteps, "group-by", "step")
			}
		},
		plan: planBreakdown,
		headline: func(_ *question, table *result.Table) string {
			var parts []string
			for _, part := range [][2]string{{"compute", "compute_ns"}, {"comm", "exposed_comm_ns"}, {"idle", "idle_ns"}, {"copy", "exposed_memory_ns"}} {
				if share := 100 * total(table, part[1]) / total(table, "span_ns"); share >= 1 || part[0] == "compute" && share >= 0 {
					parts = append(parts, part[0]+" "+human.Percent(share))
				}
			}
			return human.Join(parts...)
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			args := unitArgs(table, row)
			if human.Float(table.Cell(row, "idle_ns")) > human.Float(table.Cell(row, "span_ns"))/4 {
				args["group-by"] = []string{"cause", "host-op"}
				return source.Starter{Name: "why-idle", Verb: "gaps", Args: args}, true
			}
			args["type"] = []string{"kernel"}
			return source.Starter{Name: "its-kernels", Verb: "stats", Args: args}, !q.trace.multiRank() || args.Has("rank")
		},
	}
}

func planBreakdown(ctx context.Context, q *question) (store.Relation, error) {
	t := q.trace
	byUnit := map[unit][]busy{}
	err := t.store.Each(ctx, store.Q("SELECT file, unit, start, duration, CASE WHEN type != ? THEN ? WHEN ? THEN ? ELSE ? END, step FROM ?",
		int(kineto.Kernel), copying, t.isComm(), communicating, computing, t.work(q.files())), func(row []any) error {
		u, start := unit{integer(row[0]), integer(row[1])}, integer(row[2])
		byUnit[u] = append(byUnit[u], busy{interval{start, start + integer(row[3])}, int(integer(row[4])), integer(row[5])})
		return nil
	})
	relation := store.Relation{
		Columns: breakdownColumns, Main: "span_ns", Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(),
		Judged: store.Ident("judged"), Divisor: store.Ident("steps"), Auxiliary: q.auxiliary(),
		Chart: result.Chart{
			Kind: result.Stacked, Labels: []string{"rank", "device", "step"},
			Values: []string{"compute_ns", "exposed_comm_ns", "exposed_memory_ns", "idle_ns"},
		},
	}
	position := t.stepPositions()
	for _, u := range slices.SortedFunc(maps.Keys(byUnit), t.compareUnits) {
		if device := t.files[u.file].Units[u.index]; q.admitsUnit(device) {
			relation.Rows = append(relation.Rows, q.breakdownRows(u.file, device, measure(byUnit[u]), position)...)
		}
	}
	return relation, err
}

func (q *question) breakdownRows(file int64, device kineto.Unit, windows []window, position func(int64) string) (rows [][]any) {
	row := func(p parts, w window, judged bool, steps int64) []any {
		key, identity := "breakdown|"+q.trace.unitKey(file, device), q.workIdentity(file, device)
		if w.label != "" {
			key, identity = key+"|step:"+w.label, identity+"|"+position(w.step)
		}
		if w.label == afterSteps {
			identity += afterSteps
		}
		exposedComm, exposedMemory, idle := p.computeOrComm-p.compute, p.busy-p.computeOrComm, p.span-p.busy
		overlap := p.comm - exposedComm
		return []any{
			key, pointed(device.Rank), pointed(device.Device), unpack(w.step), orNil(w.partial),
			p.span, p.compute, exposedComm, exposedMemory, idle, p.comm, overlap,
			percent(p.compute, p.span), percent(exposedComm, p.span), percent(exposedMemory, p.span), percent(idle, p.span),
			percent(p.comm, p.span), percent(overlap, p.comm), identity, judged, steps,
		}
	}
	if q.args.Has("step") {
		windows = slices.DeleteFunc(windows, func(w window) bool { return w.step != pack(q.args.Int("step")) })
	}
	hasFull := slices.ContainsFunc(windows, func(w window) bool { return !w.partial })
	var sum parts
	var steps int64
	for _, w := range windows {
		judged := !w.partial || !hasFull
		switch {
		case q.perStep() && (!judged || w.step == 0):
		case q.groupsBy("step"):
			rows = append(rows, row(w.parts, w, judged, 1))
		default:
			sum.add(w.parts)
			steps++
		}
	}
	if steps > 0 {
		rows = append(rows, row(sum, window{}, true, steps))
	}
	return rows
}
