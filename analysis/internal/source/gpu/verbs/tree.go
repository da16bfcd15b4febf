package verbs

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

type treeRow struct {
	rowName
	*analyze.Branch
	name  string
	outer *treeRow // Nil at a root.
	depth int64
	path  string // Once it has been asked for.
}

var treeFields = relation.Fields[*treeRow]{
	keyField[*treeRow](),
	relation.Of(relation.Col("parent", result.Text, "The key of the row that it is in; absent at a root.").Detailed(), (*treeRow).parentKey),
	relation.Of(relation.Col("name", result.Text, "The last event of the path."),
		func(r *treeRow) any { return r.name }),
	relation.Of(relation.Col("path", result.Text, "The names from the root down.").Detailed().Delayed(),
		func(r *treeRow) any { return relation.LateText(r.pathText) }),
	relation.Of(relation.Col("depth", result.ID, "0 at a root.").Detailed(),
		func(r *treeRow) any { return r.depth }),
	relation.Of(relation.Col("total_ns", result.Duration, "The time of the events with this path.").Summed().NestedIn("self_ns"),
		func(r *treeRow) any { return r.Total }),
	relation.Of(relation.Col("self_ns", result.Duration, "Less their children's.").Summed(),
		func(r *treeRow) any { return r.Self }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "The device work that was launched under them. That of an autograd thread is under its own roots alone.").Summed(),
		func(r *treeRow) any { return r.GPU }),
	relation.Of(relation.Col("count", result.Number, "The number of events.").Summed(),
		func(r *treeRow) any { return r.Count }),
	identityField[*treeRow](),
}

func (r *treeRow) parentKey() any {
	if r.outer == nil {
		return nil
	}
	return r.outer.key
}

func (r *treeRow) pathText() string {
	if r == nil {
		return ""
	}
	if r.path == "" {
		r.path = tables.ExtendPath(r.outer.pathText(), trace.PathSeparator, r.name)
	}
	return r.path
}

func treeVerb() verb {
	types := typeField
	types.Doc = "The types of event to take. With `python` the tree is that of Python frames and the operators in them; " +
		"otherwise that of steps, annotations, operators and launch calls."
	return verb{
		Verb: source.Verb{
			Name: "tree", Doc: "Sums host time by call path: the data of a flame graph.", Link: linkFrame("name"),
			Fields: slices.Concat([]schema.Field{types, underField, onlyField}, windowFields, rankFields, []schema.Field{stepField}),
		},
		shapes: [][]relation.Column{treeFields.Columns()},
		check: func(q *boundQuery) {
			if q.checkEvents(nil); analyze.WantsFrames(q.filter.Types) {
				q.require(trace.Frames, "type", "python")
			}
		},
		plan: planTree,
		headline: func(q *boundQuery, table *result.Table) string {
			top := largest(table, "self_ns")
			return q.finding(q.time(total(table, "self_ns")), text(table.Cell(top, "name")),
				human.Percent(100*human.Float(table.Cell(top, "self_ns"))/max(total(table, "self_ns"), 1)))
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			name, args := text(table.Cell(row, "name")), q.carried("type", "only", "from", "to", "rank", "all-ranks", "step")
			args["under"] = strings.TrimSuffix(exactGlob(name), "?")
			if name == tables.AnyStep {
				args["under"] = name
			}
			return source.Starter{Name: slug(name), Verb: "tree", Args: args}, table.Cell(row, "self_ns") != table.Cell(row, "total_ns")
		},
	}
}

func planTree(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	root, err := analyze.Tree(ctx, q.trace, q.filter)
	if err != nil {
		return relation.Relation{}, err
	}
	fields := treeFields
	if !q.trace.Has(trace.DeviceWork) {
		fields = fields.Without("gpu_ns")
	}
	rel := answer(q, fields, q.listBranches(root), "total_ns")
	rel.Chart = result.Chart{Kind: result.Flame, Labels: []string{"key", "parent", "name"}, Values: []string{"total_ns", "gpu_ns"}, RootsSum: true}
	return rel, nil
}

// listBranches lists the branches below the root, depth first.
func (q *boundQuery) listBranches(root *analyze.Branch) (rows []*treeRow) {
	identity := q.nameIdentities()
	var list func(branches []*analyze.Branch, outer *treeRow, outerKey string, depth int64)
	list = func(branches []*analyze.Branch, outer *treeRow, outerKey string, depth int64) {
		for _, b := range branches {
			// A path can run to kilobytes, so its key is a hash. That is the same in a baseline, whose rows then fit in the tree.
			key := "tree|" + strconv.FormatInt(tables.TextID(outerKey+"|"+identity(b.Name)), 16)
			row := &treeRow{rowName: rowName{key, key}, Branch: b, name: q.trace.Names.Text(b.Name), outer: outer, depth: depth}
			rows = append(rows, row)
			list(b.Children, row, key, depth+1)
		}
	}
	list(root.Children, nil, "", 0)
	return rows
}
