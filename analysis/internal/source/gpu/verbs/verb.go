// Package verbs presents the analyses of a GPU trace. Each verb is one file, with its keys, columns, headline and drill-down.
package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// SourceName is the source's command, and the first word of its codes.
const SourceName = "pytorch"

// All returns every verb.
func All() (verbs []source.Verb) {
	for _, v := range append(traceVerbs(), schemaVerb()) {
		verbs = append(verbs, v.export())
	}
	return verbs
}

func traceVerbs() []verb {
	return []verb{
		summaryVerb(),
		searchVerb(),
		inspectVerb(),
		statsVerb(),
		correlateVerb(),
		timelineVerb(),
		tracksVerb(),
		slicesVerb(),
		collectivesVerb(),
		adviseVerb(),
		criticalPathVerb(),
		whatIfVerb(),
		breakdownVerb(),
		gapsVerb(),
		launchesVerb(),
		stragglersVerb(),
		memoryVerb(),
		treeVerb(),
		rooflineVerb(),
		sqlVerb(),
		prepVerb(),
	}
}

// A verb is a source.Verb whose functions take this source's own types.
type verb struct {
	source.Verb
	// shapes lists the columns of each kind of row that it can return, for the verb schema.
	shapes    [][]relation.Column
	check     func(*boundQuery)
	plan      func(context.Context, *boundQuery) (relation.Relation, error)
	headline  func(*boundQuery, *result.Table) string
	drill     func(q *boundQuery, table *result.Table, row int) (source.Starter, bool)
	remarks   func(*boundQuery, *result.Table) []string
	followUps func(*boundQuery, *result.Table) []source.Starter
}

// A boundQuery is a verb's arguments, the typed values that they were bound to, and what is wrong with them.
// The verb's check, plan, headline and drill all get the same one, in that order. Only drill may be called concurrently.
type boundQuery struct {
	verb     string
	args     schema.Args
	trace    *trace.Trace // Nil while only the text is checked.
	problems []source.Problem

	filter trace.Filter
	// hostAhead is set by the plan of stats for steps that take longer on the device than on the host.
	hostAhead bool
}

func (q *boundQuery) report(problem source.Problem) { q.problems = append(q.problems, problem) }

// bind reads a query's keys. Those that cannot be wrong are read here, and the rest by the verb's check.
func (v verb) bind(args schema.Args, from source.Trace) *boundQuery {
	opened, _ := from.(Opened)
	args, problems := replaceAliases(args, opened.Trace)
	q := &boundQuery{verb: v.Name, args: args, problems: problems, trace: opened.Trace, filter: trace.Filter{
		Types: trace.AllTypes, OnlyComm: args.Bool("is-comm"), InSteps: args.Has("per"),
		Rank: packedArg(args, "rank"), Device: packedArg(args, "device"), Stream: packedArg(args, "stream"), Step: packedArg(args, "step"),
	}}
	if q.perStep() && q.trace != nil {
		q.filter = q.trace.InWholeSteps(q.filter)
	}
	if args.Has("under") {
		q.filter.Under = new(args.Text("under"))
	}
	if v.check != nil {
		v.check(q)
	}
	return q
}

func packedArg(args schema.Args, key string) tables.Packed {
	return tables.PackIf(args.Int(key), args.Has(key))
}

func (v verb) export() source.Verb {
	exported := v.Verb
	exported.Fields = withAliases(v.Fields)
	exported.Timeline = rowsOnTimeline
	exported.Bind = func(args schema.Args, from source.Trace) source.BoundQuery {
		q := v.bind(args, from)
		bound := source.BoundQuery{Problems: q.problems, Unrecorded: q.unrecorded}
		bound.Plan = func(ctx context.Context) (relation.Relation, error) { return v.planInScope(ctx, q) }
		if v.headline != nil {
			bound.Headline = func(table *result.Table) string { return v.headline(q, table) }
		}
		if v.drill != nil {
			bound.Drill = func(table *result.Table, row int) (source.Starter, bool) { return v.drill(q, table, row) }
		}
		if v.remarks != nil {
			bound.Remarks = func(table *result.Table) []string { return v.remarks(q, table) }
		}
		if v.followUps != nil {
			bound.FollowUps = func(table *result.Table) []source.Starter { return v.followUps(q, table) }
		}
		return bound
	}
	for _, key := range []string{"name", "name-regex", "under", "only", "nvtx", "duration", "is-comm", "type", "step", "stream", "device", "rank", "from"} {
		if _, ok := schema.Find(exported.Fields, key); ok {
			exported.Filters = append(exported.Filters, key)
		}
	}
	return exported
}
