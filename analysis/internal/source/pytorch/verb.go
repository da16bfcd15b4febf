package pytorch

import (
	"context"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A verb is a source.Verb whose functions take this source's own types.
type verb struct {
	source.Verb
	// shapes lists the columns of each kind of row that it can return, for the verb schema.
	shapes   [][]store.Column
	check    func(*question)
	plan     func(context.Context, *question) (store.Relation, error)
	headline func(*question, *result.Table) string
	drill    func(q *question, table *result.Table, row int) (source.Starter, bool)
}

// A question is a verb's arguments, what has been read from them, and what is wrong with them.
type question struct {
	verb     string
	args     schema.Args
	trace    *trace // Nil while only the text is checked.
	problems []source.Problem

	types     typeSet
	durations interval // Both ends included.
	window    *interval
	names     func(string) bool // Nil without a filter on names.
}

func (q *question) report(problem source.Problem) { q.problems = append(q.problems, problem) }

// perStep reports whether the engine will divide by the steps, so that work without one must be left out.
func (q *question) perStep() bool { return q.args.Has("per") }

func (v verb) ask(args schema.Args, from source.Trace) *question {
	q := &question{verb: v.Name, args: args, types: allTypes, durations: everything}
	q.trace, _ = from.(*trace)
	if v.check != nil {
		v.check(q)
	}
	return q
}

func (v verb) export() source.Verb {
	exported := v.Verb
	// VeloQ reads the values of flags, then the limit, and only then checks axes, scope and names.
	for _, code := range []diagnostics.Code{codeBadInterval, codeUnknownType, codeEmptyTypes, codeBadDuration, codeMissingBound, codeBadFrom, codeBadTo, codeEmptyWindow} {
		exported.BeforeLimit = append(exported.BeforeLimit, code.Name)
	}
	exported.Check = func(args schema.Args, from source.Trace) []source.Problem { return v.ask(args, from).problems }
	exported.Plan = func(ctx context.Context, args schema.Args, from source.Trace) (store.Relation, error) {
		return v.plan(ctx, v.ask(args, from))
	}
	exported.Unrecorded = func(args schema.Args, from source.Trace, key string) string { return v.ask(args, from).unrecorded(key) }
	if v.headline != nil {
		exported.Headline = func(args schema.Args, from source.Trace, table *result.Table) string {
			return v.headline(v.ask(args, from), table)
		}
	}
	if v.drill != nil {
		exported.Drill = func(args schema.Args, from source.Trace, table *result.Table, row int) (source.Starter, bool) {
			return v.drill(v.ask(args, from), table, row)
		}
	}
	for _, key := range []string{"name", "name-regex", "under", "duration", "is-comm", "type", "step", "stream", "device", "rank", "from"} {
		if _, ok := schema.Find(v.Fields, key); ok {
			exported.Filters = append(exported.Filters, key)
		}
	}
	return exported
}
