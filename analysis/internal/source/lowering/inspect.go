package lowering

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

const idsKey = "ids"

var inspectVerb = source.Verb{
	Name:   "inspect",
	Doc:    "Shows all that records say: the stack, the node trace as a tree, the module stack and the passes.",
	Fields: []schema.Field{{Name: idsKey, Kind: schema.List, Required: true, Positional: true, Doc: "The `event_id` of each record to show."}},
	Link:   linkRow,
	Bind: source.Funcs{
		Check: checkIDs,
		Plan:  planInspect,
		Headline: func(_ schema.Args, _ source.Trace, table *result.Table) string {
			if len(table.Rows) > 1 {
				return human.Plural(table.Matched, "operator")
			}
			cell := func(column string) string { s, _ := table.Cell(0, column).(string); return s }
			return human.Join(cell("tosa_op"), cell("line"), cell("pass"))
		},
	}.Bind,
}

func checkIDs(args schema.Args, from source.Trace) (problems []source.Problem) {
	if args.Has(idsKey) && len(args.List(idsKey)) == 0 {
		return []source.Problem{source.NewProblem(unknownID, idsKey, "inspect needs at least one event_id")}
	}
	for _, word := range args.List(idsKey) {
		if _, err := strconv.ParseInt(word, 10, 64); err != nil {
			problems = append(problems, source.NewProblem(unknownID, idsKey, "%.80q is no event_id", word).At(word).WithHint("an id is a number, such as 0"))
		} else if t, ok := from.(*trace); ok && len(t.withID(word)) == 0 {
			problems = append(problems, source.NewProblem(unknownID, idsKey, "no record has the event_id %s", word).At(word).
				WithHint("search lists the %s", human.Plural(len(t.records), "record")))
		}
	}
	return problems
}

// withID returns the records with an id: one from each file that has it.
func (t *trace) withID(word string) []*record {
	id, _ := strconv.ParseInt(word, 10, 64)
	return slices.DeleteFunc(slices.Clone(t.records), func(r *record) bool { return !known(r.id.at) || r.id.v != id })
}

func planInspect(_ context.Context, args schema.Args, from source.Trace) (relation.Relation, error) {
	t := from.(*trace)
	rel := relation.Relation{Columns: append(t.recordColumns(),
		relation.Col("stack_trace", result.JSON, "The frames, each with its role: user, library or pass."),
		relation.Col("node_trace", result.JSON, "The earlier forms of the node, newest first; each has the sources that it was made from."),
		relation.Col("nn_module_stack", result.JSON, "The modules, outermost first."),
		relation.Col("torch_fn", result.JSON, "The id of the call, and what it called."),
	)}
	for i := range rel.Columns {
		if column := &rel.Columns[i]; column.Name == "passes" {
			column.Detail = false
		}
	}
	for _, word := range args.List(idsKey) {
		for _, r := range t.withID(word) {
			var call []string
			if known(r.call.at) {
				call = []string{r.call.v, r.callee.v}
			}
			rel.Rows = append(rel.Rows, append(t.recordCells(r), jsonCell(r.stack), jsonCell(r.trace), jsonCell(r.modules), jsonCell(call)))
		}
	}
	return rel, nil
}

func jsonCell[T any](items []T) any {
	if len(items) == 0 {
		return nil
	}
	data, _ := json.Marshal(items) // They are trees of strings and integers.
	return json.RawMessage(data)
}
