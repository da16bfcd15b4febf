package pytorch

import (
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// under is the condition that some event around an event has a name that matches glob.
// A module is matched by its frame's name, its instance, its class or its whole path.
func (t *trace) under(glob string) (store.SQL, error) {
	all, err := t.loadPaths()
	if err != nil {
		return store.SQL{}, err
	}
	named := map[int64]bool{}
	for _, id := range t.names.ids(func(n *name) bool {
		return source.MatchGlob(glob, n.text) || n.isModule() && source.MatchGlob(glob, n.text[len(modulePrefix):])
	}) {
		named[id] = true
	}
	matches := func(p *path) bool {
		if p.module != p.parent.module && (source.MatchGlob(glob, all.modules[p.module]) || source.MatchGlob(glob, all.modules[p.moduleClass])) {
			return true
		}
		return named[p.Name] && enclosingTypes.has(p.typ()) && p.typ() != kineto.Step
	}
	// An event's own path ends in the event, which is not under itself. So does a frame's stack.
	var below, stacks []int64
	within := make([]bool, len(all.list))
	for _, p := range all.list[1:] {
		if within[p.parent.index] {
			below = append(below, p.ID)
		}
		if within[p.index] = within[p.parent.index] || matches(p); within[p.index] && p.typ() == kineto.Python {
			stacks = append(stacks, p.ID)
		}
	}
	var steps []int64
	for _, number := range stepNumbers(t.steps) {
		if t.customSteps == nil && source.MatchGlob(glob, "ProfilerStep#"+label(number)) {
			steps = append(steps, pack(number))
		}
	}
	return store.Q("? OR CASE WHEN type = ? THEN ? ELSE ? END OR ? AND type != ?",
		among("path", below), int(kineto.Python), among("stack", below), among("stack", stacks), among("step", steps), int(kineto.Step)), nil
}
