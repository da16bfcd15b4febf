package pytorch

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// paths are the call paths of all a trace's files. There are far fewer than events,
// so all that follows from an event's context is worked out once a path, in Go.
type paths struct {
	byID    map[int64]*path
	list    []*path          // A path comes after its parent.
	modules map[int64]string // The texts of module and moduleClass.
}

// A path is a chain of nested events, outermost first. Its fields describe the chain, its last event included.
type path struct {
	kineto.PathRow
	parent *path // The empty path has none.
	index  int   // Its place in the list.

	op, outerOp, annotation, frame int64 // The names of the innermost of each, and of the outermost operator.
	module, moduleClass            int64
	phase                          phase
	graph                          bool // It ends in a graph launch.
}

func (p *path) typ() kineto.Type { return kineto.Type(p.Type) }

// A phase is a part of a training step. Of several that apply, the last in this order wins.
type phase int64

const (
	otherPhase phase = iota
	forwardPhase
	optimizerPhase
	backwardPhase
)

var phaseNames = []string{"other", "forward", "optimizer", "backward"}

const modulePrefix = "nn.Module: "

func (t *trace) loadPaths() (*paths, error) {
	return t.paths.get(func() (*paths, error) {
		empty := &path{PathRow: kineto.PathRow{Type: int32(kineto.NoEvent)}}
		all := &paths{list: []*path{empty}, modules: map[int64]string{}}
		for _, f := range t.files {
			rows, err := kineto.ReadPaths(f.entry.Dir())
			if err != nil {
				return nil, &store.Error{Phase: store.Opening, Err: err}
			}
			if all.byID == nil {
				all.byID = make(map[int64]*path, len(rows)+1)
				all.byID[0] = empty
			}
			ofFile := append(make([]*path, 0, len(rows)+1), empty)
			for _, row := range rows {
				p := all.byID[row.ID]
				if p == nil {
					p = all.add(row, ofFile[row.Parent], t.names.text(row.Name))
				}
				ofFile = append(ofFile, p)
			}
		}
		return all, nil
	})
}

func (all *paths) add(row kineto.PathRow, parent *path, name string) *path {
	p := *parent
	p.PathRow, p.parent, p.index, p.graph = row, parent, len(all.list), false
	switch p.typ() {
	case kineto.Operator:
		p.op, p.phase = row.Name, max(p.phase, forwardPhase)
		if p.outerOp == 0 {
			p.outerOp = row.Name
		}
	case kineto.Annotation:
		p.annotation = row.Name
	case kineto.Runtime, kineto.Driver:
		p.graph = strings.Contains(name, "GraphLaunch")
	case kineto.Python:
		p.frame = row.Name
		if instance, ok := strings.CutPrefix(name, modulePrefix); ok {
			class := instance
			if at := strings.LastIndexByte(instance, '_'); at > 0 && strings.Trim(instance[at+1:], "0123456789") == "" {
				class = instance[:at]
			}
			instance = extendPath(all.modules[p.module], "/", instance)
			p.module, p.moduleClass = kineto.TextID(instance), kineto.TextID(class)
			all.modules[p.module], all.modules[p.moduleClass] = instance, class
		}
	}
	if row.Backward {
		p.phase = backwardPhase
	} else if p.typ() != kineto.Python && strings.HasPrefix(name, "Optimizer.") {
		p.phase = max(p.phase, optimizerPhase)
	}
	all.byID[row.ID], all.list = &p, append(all.list, &p)
	return &p
}

// chain returns the path's events, outermost first.
func (p *path) chain() []*path {
	var chain []*path
	for ; p.parent != nil; p = p.parent {
		chain = append(chain, p)
	}
	slices.Reverse(chain)
	return chain
}

// What stands for the operator of device work that has none.
const (
	noLaunchOp int64 = -1
	graphOp    int64 = -2
)

func (t *trace) opName(id int64) string {
	switch id {
	case noLaunchOp:
		return "(no launch)"
	case graphOp:
		return "(graph)"
	}
	return t.names.text(id)
}

// deviceOp returns the operator of device work with this path.
func (p *path) deviceOp() int64 {
	switch {
	case p.parent == nil:
		return noLaunchOp
	case p.op == 0 && p.graph:
		return graphOp
	}
	return p.op
}

// contexts returns a table with a row for each path, the empty one included.
func (t *trace) contexts(ctx context.Context) (store.SQL, error) {
	all, err := t.loadPaths()
	if err != nil {
		return store.SQL{}, err
	}
	columns := integers("id", "op", "device_op", "annotation", "phase", "frame_name", "module", "module_class")
	return t.table(ctx, &t.pathTable, columns, func() [][]any {
		rows := make([][]any, len(all.list))
		for i, p := range all.list {
			rows[i] = []any{p.ID, p.op, p.deviceOp(), p.annotation, int64(p.phase), p.frame, p.module, p.moduleClass}
		}
		return rows
	})
}
