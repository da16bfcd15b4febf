package pytorch

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc/pool"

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
	late(store.Col("path", result.Text, "The names from the root down.").Detailed()),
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
			return q.finding(q.time(total(table, "self_ns")), text(table.Cell(top, "name")),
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
	name     int64
	parent   *branch
	children []*branch
	sums

	path string // Once it has been asked for.
}

// sums are those of the events with one path.
type sums struct{ count, total, self, gpu int64 }

// growTree returns the root of the paths that have sums. A path that the filters left out is passed over.
// An autograd thread's paths begin anew, since their time is no part of the annotations that they inherit.
func growTree(all *paths, byPath []sums) *branch {
	type fork struct {
		parent *branch
		name   int64
	}
	root, at, branches := &branch{}, make([]*branch, len(all.list)), make(map[fork]*branch, len(all.list))
	at[0] = root
	for _, p := range all.list[1:] {
		b, more := at[p.parent.index], byPath[p.index]
		if p.typ() == kineto.NoEvent {
			b = root
		} else if more.count > 0 {
			key := fork{b, p.Name}
			if b = branches[key]; b == nil {
				b = &branch{name: p.Name, parent: key.parent}
				branches[key], key.parent.children = b, append(key.parent.children, b)
			}
			b.sums = sums{b.count + more.count, b.total + more.total, b.self + more.self, b.gpu + more.gpu}
		}
		at[p.index] = b
	}
	return root
}

func planTree(ctx context.Context, q *question) (store.Relation, error) {
	t, frames, column := q.trace, q.wantsFrames(), "path"
	calls := typesOf(kineto.Operator, kineto.Comm, kineto.Runtime, kineto.Driver)
	if q.types = q.types.possible() & (calls | sliceTypes); frames {
		q.types, column = calls|typesOf(kineto.Python), "actual"
	}
	// With Python stacks there are a hundred thousand paths, and loading them takes as long as the scan.
	var all *paths
	loading := pool.New().WithErrors()
	loading.Go(func() (err error) {
		all, err = t.loadPaths()
		return err
	})
	found, err := q.sumPaths(ctx, column)
	if err = cmp.Or(loading.Wait(), err); err != nil {
		return store.Relation{}, err
	}
	byPath := make([]sums, len(all.list))
	for _, s := range found {
		byPath[all.byID[s.path].index] = s.sums
	}

	w := treeWriter{trace: t, mixed: frames, identity: t.names.text, rows: make([][]any, 0, len(found))}
	if q.args.Has("baseline") {
		w.identity = t.identities()
	}
	w.write(growTree(all, byPath), nil, 0)
	relation := store.Relation{
		Columns: treeColumns, Rows: w.rows, Main: "total_ns", Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(), Auxiliary: q.auxiliary(),
		Chart: result.Chart{Kind: result.Flame, Labels: []string{"key", "parent", "name"}, Values: []string{"total_ns", "gpu_ns"}},
	}
	if !t.hasDeviceWork() {
		relation = without(relation, "gpu_ns")
	}
	return relation, nil
}

type pathSums struct {
	path int64
	sums
}

// sumPaths sums up the chosen events by a column of paths.
func (q *question) sumPaths(ctx context.Context, column string) (found []pathSums, err error) {
	selection, err := q.selection()
	if err != nil {
		return nil, err
	}
	// A sum has 128 bits, which the driver is slow to hand out.
	err = q.trace.store.Each(ctx, store.Q(`SELECT ?, count(*), TRY_CAST(sum(duration) AS BIGINT), TRY_CAST(sum(self) AS BIGINT), TRY_CAST(sum(gpu) AS BIGINT)
		? GROUP BY ALL`, store.Q(column), selection), func(row []any) error {
		if slices.Contains(row, nil) {
			return store.ErrOverflow
		}
		var s pathSums
		scanIntegers(row, &s.path, &s.count, &s.total, &s.self, &s.gpu)
		found = append(found, s)
		return nil
	})
	return found, err
}

// A treeWriter lists branches depth first, the longest first.
type treeWriter struct {
	trace    *trace
	mixed    bool // The tree has frames and operators, so an event's own self time is not its self time here.
	identity func(name int64) string
	rows     [][]any
}

func (w *treeWriter) write(parent *branch, parentKey any, depth int64) {
	name := w.trace.names.text
	slices.SortFunc(parent.children, func(a, b *branch) int {
		return cmp.Or(cmp.Compare(b.total, a.total), strings.Compare(name(a.name), name(b.name)))
	})
	for _, b := range parent.children {
		if w.mixed {
			b.self = b.total
			for _, child := range b.children {
				b.self = max(b.self-child.total, 0)
			}
		}
		// A path can run to kilobytes, so its key is a hash. That is the same in a baseline, whose rows then fit in the tree.
		var key any = "tree|" + strconv.FormatInt(kineto.TextID(text(parentKey)+"|"+w.identity(b.name)), 16)
		path := store.LateText(func() string { return w.path(b) })
		w.rows = append(w.rows, []any{key, parentKey, name(b.name), path, depth, b.total, b.self, b.gpu, b.count, key})
		w.write(b, key, depth+1)
	}
}

func (w *treeWriter) path(b *branch) string {
	if b.path == "" && b.parent != nil {
		b.path = extendPath(w.path(b.parent), pathSeparator, w.trace.names.text(b.name))
	}
	return b.path
}
