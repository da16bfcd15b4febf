package analyze

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Branch is one call path of a tree.
type Branch struct {
	Name     int64
	Parent   *Branch
	Children []*Branch // The longest first.
	PathSums
}

// PathSums are the sums of the events with one path.
type PathSums struct{ Count, Total, Self, GPU int64 }

// WantsFrames reports whether the tree for some types is that of Python frames and the operators in them.
func WantsFrames(types trace.TypeSet) bool {
	return types.Has(tables.Python) && !trace.AllTypes.Within(types)
}

// Tree sums the host events that pass the filter by call path, and returns the root, which stands for no event.
func Tree(ctx context.Context, t *trace.Trace, filter trace.Filter) (*Branch, error) {
	frames, column := WantsFrames(filter.EventTypes()), "path"
	filter.Types = filter.EventTypes().Possible() & (hostCalls | SliceTypes)
	if frames {
		filter.Types, column = hostCalls|trace.TypesOf(tables.Python), "call_stack"
	}
	if filter.Types == 0 {
		return &Branch{}, nil
	}
	// With Python stacks there are a hundred thousand paths, and loading them takes as long as the scan.
	var paths *trace.Paths
	loading := pool.New().WithErrors()
	loading.Go(func() (err error) {
		paths, err = t.Paths()
		return err
	})
	found, err := sumByPath(ctx, t, filter, column)
	if err = cmp.Or(loading.Wait(), err); err != nil {
		return nil, err
	}
	byPath := make([]PathSums, len(paths.List))
	for _, row := range found {
		byPath[paths.ByID[row.path].Index] = row.PathSums
	}
	root := growTree(paths, byPath)
	root.finish(t.Names, frames)
	return root, nil
}

type pathRow struct {
	path int64
	PathSums
}

func sumByPath(ctx context.Context, t *trace.Trace, filter trace.Filter, column string) (found []pathRow, err error) {
	selection, err := t.Select(filter)
	if err != nil {
		return nil, err
	}
	var row pathRow
	// A sum has 128 bits, which the driver is slow to hand out. Times are never negative, so -1 can stand for an overflow.
	narrowSum := func(column string) relation.SQL {
		return relation.Q("coalesce(TRY_CAST(sum(?) AS BIGINT), -1)", relation.Q(column))
	}
	err = t.Store.Scan(ctx, relation.Q("SELECT ?, count(*), ?, ?, ? ? GROUP BY ALL", relation.Q(column), narrowSum("duration"), narrowSum("self"), narrowSum("gpu"), selection),
		[]any{&row.path, &row.Count, &row.Total, &row.Self, &row.GPU}, func() error {
			if row.Total < 0 || row.GPU < 0 {
				return relation.ErrOverflow
			}
			found = append(found, row)
			return nil
		})
	return found, err
}

// growTree returns the root of the paths that have sums. A path that the filter left out is passed over.
// An autograd thread's paths begin anew, since their time is no part of the annotations that they inherit.
// Their device work is then taken from those annotations, so that the tree has each kernel once.
func growTree(paths *trace.Paths, byPath []PathSums) *Branch {
	type fork struct {
		parent *Branch
		name   int64
	}
	root, at, branches := &Branch{}, make([]*Branch, len(paths.List)), make(map[fork]*Branch, len(paths.List))
	at[0] = root
	inheritedFrom := make([]*Branch, len(paths.List)) // For the paths of an autograd thread, the annotation that was open meanwhile.
	for _, p := range paths.List[1:] {
		b, more := at[p.Outer.Index], byPath[p.Index]
		inheritedFrom[p.Index] = inheritedFrom[p.Outer.Index]
		if p.LastType() == tables.NoEvent {
			inheritedFrom[p.Index], b = b, root
		} else if more.Count > 0 {
			for outer := inheritedFrom[p.Index]; b == root && outer != nil; outer = outer.Parent {
				outer.GPU -= more.GPU
			}
			key := fork{b, p.Name}
			if b = branches[key]; b == nil {
				b = &Branch{Name: p.Name, Parent: key.parent}
				branches[key], key.parent.Children = b, append(key.parent.Children, b)
			}
			b.PathSums = PathSums{b.Count + more.Count, b.Total + more.Total, b.Self + more.Self, b.GPU + more.GPU}
		}
		at[p.Index] = b
	}
	return root
}

// finish orders the branches below b. In a tree that mixes frames and operators an event's own self time
// is not its self time in the tree, so that is worked out anew. So is a frame's device work, which is that of
// its children: its own figure has an autograd thread's work too.
func (b *Branch) finish(names *trace.Names, mixed bool) {
	slices.SortFunc(b.Children, func(x, y *Branch) int {
		return cmp.Or(cmp.Compare(y.Total, x.Total), strings.Compare(names.Text(x.Name), names.Text(y.Name)))
	})
	if mixed {
		b.Self = b.Total
	}
	var below int64
	for _, child := range b.Children {
		if mixed {
			b.Self = max(b.Self-child.Total, 0)
		}
		child.finish(names, mixed)
		below += child.GPU
	}
	if b.GPU = max(b.GPU, 0); mixed && b.Parent != nil && names.Find(b.Name).Types.Has(tables.Python) {
		b.GPU = below
	}
}
