package verbs

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Under per, baseline or expect the query engine asks a verb of each run by itself, so a verb need know nothing of runs.
// It only sums the work that its filter admits, and this file sees to it that each rank is divided by its own steps.

var codeRankWithoutSteps = Codes.Add(diagnostics.Warning, "gpu.rank-without-steps", "Some files of the trace have no steps, so `per: step` leaves them out.",
	"The other files have steps. Call `prof.step()` on every rank, or choose the ranks that have steps with `rank` or a glob.")

// Runs implements source.Repeated.
func (o Opened) Runs(ctx context.Context, args schema.Args) (runs []source.Run, declared bool, err error) {
	if len(o.Trace.Runs) == 1 || args.Has(idsField.Name) { // A row id names its own run.
		return nil, false, nil
	}
	q := &boundQuery{args: args, trace: o.Trace}
	q.readOnly()
	for _, run := range o.Trace.Runs {
		if !q.filter.Only.Admit("run", run.Name) {
			continue
		}
		alone, err := o.Trace.RunTrace(ctx, run)
		if err != nil {
			return nil, false, err
		}
		runs = append(runs, source.Run{Name: run.Name, Trace: Opened{Trace: alone}})
	}
	return runs, o.Trace.RunsDeclared, nil
}

// perStep reports whether the engine will divide by the steps.
func (q *boundQuery) perStep() bool { return q.filter.InSteps }

// stepsInScope counts the whole steps that the query's rank, step and window admit in most ranks.
func (q *boundQuery) stepsInScope() int64 { return q.trace.CountSteps(q.filter).Usual() }

// planInScope plans a verb, and adds what the engine must know of the steps, ranks and runs in scope.
func (v verb) planInScope(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	rel, err := v.plan(ctx, q)
	if err != nil || q.trace == nil {
		return rel, err
	}
	rel.ByRun, rel.ByStep = q.groupsBy("run"), q.groupsBy("step") || q.args.Text("group-by") == "step"
	for i, c := range rel.Columns { // The classes depend on the spec.
		if c.Name == "axes.class" {
			rel.Columns[i] = c.OneOf(slices.Concat(q.trace.ClassNames(), []string{"none"})...)
		}
	}
	rel.Ranks, rel.DeviceRanks = q.ranksInScope()
	rel.LostData, rel.Names = q.lostEvents(), q.selectedNames()
	q.addCaveats(&rel)
	faults, err := q.captureWarnings(ctx)
	rel.Warnings = append(rel.Warnings, faults...)
	if err != nil || !q.perStep() || rel.Steps == 0 {
		return rel, err
	}
	rel.Warnings = append(rel.Warnings, q.filesWithoutSteps()...)
	if rel.Divisor.Empty() && rel.Select.Empty() {
		return v.divideRanksApart(ctx, q, rel)
	}
	return rel, nil
}

// filesWithoutSteps warns of the files whose work a figure per step lacks.
func (q *boundQuery) filesWithoutSteps() []result.Note {
	stepped := map[*trace.File]bool{}
	for _, s := range q.trace.Steps {
		stepped[s.File] = true
	}
	var labels []string
	for _, f := range q.trace.FilesOf(q.filter) {
		if f.Timed && !stepped[f] {
			labels = append(labels, f.Label)
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return []result.Note{source.NewProblem(codeRankWithoutSteps, "", "the figures per step leave out %s without steps: %s",
		human.Plural(len(labels), "file"), human.List(labels)).AsLostData().Note}
}

// divideRanksApart corrects the rows of a relation for the ranks that have more or fewer steps than most.
// It plans the verb for each of those alone, and finds that rank's part of each row by the row's key.
func (v verb) divideRanksApart(ctx context.Context, q *boundQuery, rel relation.Relation) (relation.Relation, error) {
	key := slices.IndexFunc(rel.Columns, func(c relation.Column) bool { return c.Name == keyColumn.Name })
	counts := q.trace.CountSteps(q.filter)
	unusual := counts.Unusual()
	if key < 0 || len(unusual) == 0 {
		return rel, nil
	}
	divisor := len(rel.Columns)
	byKey := make(map[any][]any, len(rel.Rows))
	for i, row := range rel.Rows {
		rel.Rows[i] = append(slices.Clip(row), rel.Steps)
		byKey[row[key]] = rel.Rows[i]
	}
	for _, rank := range unusual {
		narrowed := *q
		narrowed.filter = rank.Narrow(q.filter)
		part, err := v.plan(ctx, &narrowed)
		if err != nil {
			return rel, err
		}
		for _, own := range part.Rows {
			switch row := byKey[own[key]]; {
			case row == nil:
			case rel.Listed:
				row[divisor] = counts[rank]
			default:
				rescale(rel.Columns, row, own, float64(rel.Steps)/float64(counts[rank]))
			}
		}
	}
	rel.Columns = append(slices.Clip(rel.Columns), stepsColumn)
	rel.Divisor = relation.Ident(stepsColumn.Name)
	return rel, nil
}

// rescale multiplies a part of each of a row's sums by a factor.
func rescale(columns []relation.Column, row, part []any, factor float64) {
	for i, c := range columns {
		if c.Additive && part[i] != nil {
			row[i] = human.Float(row[i]) - human.Float(part[i]) + human.Float(part[i])*factor
		}
	}
}

// stepsColumn holds a row's own number of steps, for relation.Relation.Divisor.
var stepsColumn = relation.Col("#steps", result.Number, "").Hide()
