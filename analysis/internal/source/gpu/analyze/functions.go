package analyze

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// A FunctionCost is what one Python function took, per step or else per file. Its times count its outermost calls only.
type FunctionCost struct {
	At                  result.SourceLine
	Calls, Host, Device float64
	// These are for the autograd nodes whose forward operator ran inside the function.
	HostBackward, DeviceBackward float64
}

// costWeights returns what the events of a file and rank weigh in a function's cost. That is the mean over the ranks of
// all runs, each divided by its own whole steps. Without steps it is the mean over the files.
func costWeights(t *trace.Trace) func(file int64, rank tables.Packed) float64 {
	counts := t.CountSteps(trace.Filter{})
	return func(file int64, rank tables.Packed) float64 {
		if len(counts) == 0 {
			return 1 / float64(len(t.Files))
		}
		if steps := counts.Of(t.Files[file], rank); steps > 0 {
			return 1 / float64(steps*int64(len(counts)))
		}
		return 0
	}
}

// FunctionCosts returns the costs of the functions in files with this base name, by their identity.
func FunctionCosts(ctx context.Context, t *trace.Trace, baseName string) (map[string]*FunctionCost, error) {
	byName := map[int64]*FunctionCost{}
	for _, n := range t.Names.List {
		if !n.Types.Has(tables.Python) || !strings.Contains(n.Text, baseName) {
			continue
		}
		if at, ok := trace.ParseFrame(n.Text); ok && at.File[strings.LastIndexAny(at.File, `/\`)+1:] == baseName {
			byName[n.ID] = &FunctionCost{At: at}
		}
	}
	costs := map[string]*FunctionCost{}
	if len(byName) == 0 {
		return costs, nil
	}
	inSteps := relation.And()
	if t.Has(trace.Steps) {
		inSteps = t.InWholeSteps(trace.Filter{}).StepSQL()
	}
	if err := chargeCalls(ctx, t, inSteps, byName); err != nil {
		return nil, err
	}
	identity := t.Identities()
	for id, cost := range byName {
		costs[identity(id)] = cost
	}
	return costs, chargeStacks(ctx, t, inSteps, byName)
}

// chargeCalls adds each function's calls and host time. Per step, as everywhere, is the work that has a step.
// A call that spans steps, such as the loop's own, has none, so it counts whole.
func chargeCalls(ctx context.Context, t *trace.Trace, inSteps relation.SQL, byName map[int64]*FunctionCost) error {
	type sums struct{ calls, host int64 }
	var name, file int64
	var rank tables.Packed
	var stepped, all sums
	outermost, weight := relation.Q("flags & ? = 0", tables.RepeatedFlag), costWeights(t)
	return t.Store.Scan(ctx, relation.Q(`SELECT name, file, rank, count(*) FILTER (?), sum(duration) FILTER (? AND ?), count(*), sum(duration) FILTER (?)
		FROM ? WHERE type <= ? AND ? GROUP BY ALL ORDER BY file, rank`,
		inSteps, outermost, inSteps, outermost, t.Events(t.Files), tables.Python, relation.In("name", slices.Collect(maps.Keys(byName)))),
		[]any{&name, &file, &rank, &stepped.calls, &stepped.host, &all.calls, &all.host}, func() error {
			counted := cmp.Or(stepped, all)
			byName[name].Calls += float64(counted.calls) * weight(file, rank)
			byName[name].Host += float64(counted.host) * weight(file, rank)
			return nil
		})
}

// chargeStacks adds device time and backward time to each function on the stack that they are charged to.
func chargeStacks(ctx context.Context, t *trace.Trace, inSteps relation.SQL, byName map[int64]*FunctionCost) error {
	paths, err := t.Paths()
	if err != nil {
		return err
	}
	var stack, path, file, duration int64
	var rank tables.Packed
	var onDevice bool
	isWork, weight := trace.DeviceTypes.Test("type"), costWeights(t)
	return t.Store.Scan(ctx, relation.Q(`SELECT attributed_stack, path, file, rank, ?, sum(duration) FROM ?
		WHERE ? AND attributed_stack != 0 AND (? OR flags & ? != 0) GROUP BY ALL`, isWork, t.Events(t.Files), inSteps, isWork, tables.TracedBackFlag),
		[]any{&stack, &path, &file, &rank, &onDevice, &duration}, func() error {
			at, time := paths.ByID[path], float64(duration)*weight(file, rank)
			charged := map[*FunctionCost]bool{} // A recursive function is on the stack more than once.
			for frame := paths.ByID[stack]; frame != nil; frame = frame.Outer {
				cost := byName[frame.Name]
				if cost == nil || charged[cost] {
					continue
				}
				charged[cost] = true
				switch {
				case onDevice && at.Phase == tables.BackwardPhase:
					cost.DeviceBackward += time
				case onDevice:
					cost.Device += time
				case at.Outer.Phase != tables.BackwardPhase: // Checkpointing runs a backward pass inside a node.
					cost.HostBackward += time
				}
			}
			return nil
		})
}
