package trace

import (
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// under is the condition that some event around an event has a name that matches glob.
// A module is matched by its frame's name, its instance, its class or its whole path.
func (t *Trace) under(glob string) (relation.SQL, error) {
	all, err := t.Paths()
	if err != nil {
		return relation.SQL{}, err
	}
	named := map[int64]bool{}
	for _, id := range t.Names.IDs(func(n *Name) bool {
		return source.MatchGlob(glob, n.Text) || n.IsModule() && source.MatchGlob(glob, n.Text[len(tables.ModulePrefix):])
	}) {
		named[id] = true
	}
	matches := func(p *Path) bool {
		if p.Module != p.Outer.Module && (source.MatchGlob(glob, t.Names.Text(p.Module)) || source.MatchGlob(glob, t.Names.Text(p.ModuleClass))) {
			return true
		}
		return named[p.Name] && EnclosingTypes.Has(p.LastType()) && p.LastType() != tables.Step
	}
	// An event's own path ends in the event, which is not under itself. So does a frame's stack.
	var below, stacks []int64
	within := make([]bool, len(all.List))
	for _, p := range all.List[1:] {
		if within[p.Outer.Index] {
			below = append(below, p.ID)
		}
		within[p.Index] = within[p.Outer.Index] || matches(p)
		if within[p.Index] && p.LastType() == tables.Python {
			stacks = append(stacks, p.ID)
		}
	}
	var steps []int64
	for _, s := range t.Steps {
		if !t.HasCustomSteps() && source.MatchGlob(glob, s.name) {
			steps = append(steps, int64(tables.Pack(s.Number)))
		}
	}
	slices.Sort(steps)
	return relation.Q("? OR CASE WHEN type = ? THEN ? ELSE ? END OR ? AND type != ?",
		relation.In("path", below), tables.Python, relation.In("attributed_stack", below), relation.In("attributed_stack", stacks), relation.In("step", slices.Compact(steps)), tables.Step), nil
}
