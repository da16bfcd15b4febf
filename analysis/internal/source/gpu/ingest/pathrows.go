package ingest

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// describePaths makes the row of each call path, from its parent's and its own last event.
func (r *recording) describePaths() {
	if len(r.nodes.list) == 0 {
		return
	}
	rows := make([]tables.PathRow, len(r.nodes.list))
	modules, userFrames := make([]Text, len(r.nodes.list)), map[Text]bool{}
	for i := 1; i < len(rows); i++ {
		n, row := &r.nodes.list[i], &rows[i]
		name, id := r.texts.at(n.name).text, r.texts.at(n.name).id
		*row, modules[i] = rows[n.parent], modules[n.parent]
		row.ID, row.Parent, row.Name, row.Type = r.nodes.ids[i], int32(n.parent), id, int32(n.typ)
		row.GraphLaunch = n.typ.Launches() && strings.Contains(name, "GraphLaunch")
		switch n.typ {
		case tables.Operator:
			row.Op, row.OuterOp, row.Phase = id, cmp.Or(row.OuterOp, id), max(row.Phase, tables.ForwardPhase)
		case tables.Annotation:
			row.Annotation = id
		case closureNode:
			if row.Phase == tables.OptimizerPhase {
				row.Phase = tables.OtherPhase
			}
		case tables.Python:
			row.Frame = id
			if _, known := userFrames[n.name]; !known {
				userFrames[n.name] = isUserFrame(name)
			}
			if userFrames[n.name] {
				row.UserFrame = id
			}
			if instance, ok := strings.CutPrefix(name, tables.ModulePrefix); ok {
				if !r.withinLimit() {
					return
				}
				modules[i] = r.texts.intern(tables.ExtendPath(r.texts.at(modules[i]).text, "/", instance))
				class := r.texts.intern(moduleClass(instance))
				row.Module, row.ModuleClass = r.texts.refer(modules[i]), r.texts.refer(class)
			}
		}
		r.texts.refer(n.name)
		if n.backward {
			row.Phase = tables.BackwardPhase
		} else if n.typ != tables.Python && isOptimizer(name) {
			row.Phase = max(row.Phase, tables.OptimizerPhase)
		}
	}
	r.paths = rows[1:]
}

// moduleClass returns the class of a module instance: Linear for Linear_3.
func moduleClass(instance string) string {
	if at := strings.LastIndexByte(instance, '_'); at > 0 && strings.Trim(instance[at+1:], "0123456789") == "" {
		return instance[:at]
	}
	return instance
}
