package pytorch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var treeColumns = []store.Column{
	keyColumn,
	store.Col("parent", result.Text, "The key of the row that it is in; absent at a root.").Detailed(),
	store.Col("name", result.Text, "The last event of the path."),
	store.Col("path", result.Text, "The names from the root down.").Detailed(),
	store.Col("depth", result.ID, "0 at a root.").Detailed(),
	nested(store.Col("total_ns", result.Duration, "The time of the events with this path.").Summed()),
	store.Col("self_ns", result.Duration, "Less their children's.").Summed(),
	store.Col("gpu_ns", result.Duration, "The device work that was launched under them. That of an autograd thread also counts under the annotations open meanwhile.").Summed(),
	store.Col("count", result.Number, "The number of events.").Summed(),
	identityColumn,
}

func treeVerb() verb {
	types := typeField
	types.Doc = "The types of event to take. With `python` the tree is that of Python frames and the operators in them; " +
		"otherwise that of steps, annotations, operators and launch calls."
	return verb{
		Verb: source.Verb{
			Name: "tree", Doc: "Sums host time by call path: the data of a flame graph.", Link: linkFrame("name"),
			Fields: slices.Concat([]schema.Field{types, underField}, windowFields, rankFields, []schema.Field{stepField}),
		},
		shapes: [][]store.Column{treeColumns},
		check: func(q *question) {
			if q.checkEvents(nil); q.wantsFrames() {
				q.require(needFrames, "type", "python")
			}
		},
		plan: planTree,
		headline: func(q *question, table *result.Table) string {
			top := largest(table, "self_ns")
			return finding(q.time(total(table, "self_ns")), text(table.Cell(top, "name")),
				human.Percent(100*human.Float(table.Cell(top, "self_ns"))/max(total(table, "self_ns"), 1)))
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			name, args := text(table.Cell(row, "name")), q.carried("type", "from", "to", "rank", "all-ranks", "step")
			args["under"] = strings.TrimSuffix(exactGlob(name), "?")
			if name == kineto.AnyStep {
				args["under"] = name
			}
			return source.Starter{Name: slug(name), Verb: "tree", Args: args}, table.Cell(row, "self_ns") != table.Cell(row, "total_ns")
		},
	}
}

func (q *question) wantsFrames() bool {
	return q.types.has(kineto.Python) && q.types&allTypes != allTypes
}

// A branch is one call path of the answer.
type branch struct {
	name                    int64
	count, total, self, gpu int64
	children                map[int64]*branch
}

func (b *branch) child(name int64) *branch {
	if b.children[name] == nil {
		if b.children == nil {
			b.children = map[int64]*branch{}
		}
		b.children[name] = &branch{name: name}
	}
	return b.children[name]
}

func planTree(ctx context.Context, q *question) (store.Relation, error) {
	t, frames, column := q.trace, q.wantsFrames(), "path"
	calls := typesOf(kineto.Operator, kineto.Comm, kineto.Runtime, kineto.Driver)
	if q.types = q.types.possible() & (calls | sliceTypes); frames {
		q.types, column = calls|typesOf(kineto.Python), "actual"
	}
	all, err := t.loadPaths()
	if err != nil {
		return store.Relation{}, err
	}
	selection, err := q.selection()
	if err != nil {
		return store.Relation{}, err
	}
	sums := map[*path]branch{}
	err = t.store.Each(ctx, store.Q("SELECT ?, count(*), sum(duration), sum(self), sum(gpu) ? GROUP BY ALL", store.Q(column), selection), func(row []any) error {
		sums[all.byID[integer(row[0])]] = branch{count: integer(row[1]), total: integer(row[2]), self: integer(row[3]), gpu: integer(row[4])}
		return nil
	})

	// A path that the filters left out is passed over. An autograd thread's paths begin anew,
	// since their time is no part of the annotations that they inherit.
	root := &branch{}
	at := map[*path]*branch{all.list[0]: root}
	for _, p := range all.list[1:] {
		if at[p] = at[p.parent]; p.typ() == kineto.NoEvent {
			at[p] = root
		} else if sum, ok := sums[p]; ok {
			b := at[p].child(p.Name)
			at[p], b.count, b.total, b.self, b.gpu = b, b.count+sum.count, b.total+sum.total, b.self+sum.self, b.gpu+sum.gpu
		}
	}

	w := treeWriter{trace: t, mixed: frames, identity: t.names.text}
	if q.args.Has("baseline") {
		w.identity = t.identities()
	}
	w.write(root, nil, "", 0)
	relation := store.Relation{
		Columns: treeColumns, Rows: w.rows, Main: "total_ns", Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(), Auxiliary: q.auxiliary(),
		Chart: result.Chart{Kind: result.Flame, Labels: []string{"key", "parent", "name"}, Values: []string{"total_ns", "gpu_ns"}},
	}
	if !t.hasDeviceWork() {
		relation = without(relation, "gpu_ns")
	}
	return relation, err
}

// A treeWriter lists branches depth first, the longest first.
type treeWriter struct {
	trace    *trace
	mixed    bool // The tree has frames and operators, so an event's own self time is not its self time here.
	identity func(name int64) string
	rows     [][]any
}

func (w *treeWriter) write(parent *branch, parentKey any, parentPath string, depth int64) {
	name := w.trace.names.text
	for _, b := range slices.SortedFunc(maps.Values(parent.children), func(a, b *branch) int {
		return cmp.Or(cmp.Compare(b.total, a.total), strings.Compare(name(a.name), name(b.name)))
	}) {
		if w.mixed {
			b.self = b.total
			for _, child := range b.children {
				b.self = max(b.self-child.total, 0)
			}
		}
		// A path can run to kilobytes, so its key is a hash. That is the same in a baseline, whose rows then fit in the tree.
		key := "tree|" + strconv.FormatInt(kineto.TextID(text(parentKey)+"|"+w.identity(b.name)), 16)
		path := extendPath(parentPath, pathSeparator, name(b.name))
		w.rows = append(w.rows, []any{key, parentKey, name(b.name), path, depth, b.total, b.self, b.gpu, b.count, key})
		w.write(b, key, path, depth+1)
	}
}
