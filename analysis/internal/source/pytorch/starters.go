package pytorch

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
)

// Starters implements source.Trace.
func (t *trace) Starters() (starters []source.Starter) {
	ask := func(suits bool, name, verb, comment string, args schema.Args) {
		if !suits {
			return
		}
		if t.multiRank() && (verb == "stats" || verb == "tree" || verb == "launches") {
			args["all-ranks"] = true
		}
		starters = append(starters, source.Starter{Name: name, Verb: verb, Comment: comment, Args: args})
	}
	list := func(words ...string) []string { return words }
	const top = int64(10)
	timed := t.has(func(f *file) bool { return len(f.Units) > 0 })
	kernels, operators := t.counts[kineto.Kernel] > 0, t.counts[kineto.Operator] > 0
	attributed := kernels && operators && t.hasLaunches()
	work := list("cpu-op")
	if attributed {
		work = list("kernel")
	}
	named := func(test func(*name) bool) bool { return slices.ContainsFunc(t.names.list, test) }

	ask(timed, "device-time", "breakdown", "Is the device computing, communicating or waiting?", schema.Args{})
	ask(t.multiRank() && t.hasMatches(), "late-ranks", "stragglers", "Which rank do the others wait for, and what is it doing?", schema.Args{"limit": top})
	ask(kernels, "top-kernels", "stats", "Which kernels take the device's time?", schema.Args{"type": list("kernel"), "limit": top})
	ask(kernels, "kernel-classes", "stats", "How much of that is matrix multiplication, attention or small elementwise work?",
		schema.Args{"type": list("kernel"), "group-by": list("class")})
	ask(attributed, "kernels-by-operator", "stats", "Which operators launched them?", schema.Args{"type": list("kernel"), "group-by": list("op"), "limit": top})
	ask(operators, "top-operators", "stats", "Which operators take the host's time, less the operators that they call?",
		schema.Args{"type": list("cpu-op"), "sort": list("self:desc"), "limit": top})
	ask(timed && t.hasLaunches() && t.counts[kineto.Kernel] > 1, "idle-causes", "gaps", "When the device is idle, what is the host doing?",
		schema.Args{"group-by": list("cause", "host-op"), "limit": top})
	ask(operators && named(func(n *name) bool { return n.count > 0 && strings.HasSuffix(n.text, "Backward0") }), "phases", "stats",
		"How does the work split into forward, backward and the optimizer?", schema.Args{"type": work, "group-by": list("phase"), "sort": list("self:desc")})
	ask(operators && needModules.met(t), "modules", "stats", "Which layers cost the most, backward included?",
		schema.Args{"type": work, "group-by": list("module-class"), "sort": list("self:desc"), "limit": top})
	ask(len(t.steps) > 0, "steps", "stats", "How long does each step take?", schema.Args{"type": list("step"), "group-by": list("step"), "sort": list("step")})
	ask(t.hasMemory(), "peak-memory", "memory", "How much memory does it need, and when?", schema.Args{})
	ask(needAddresses.met(t), "live-at-peak", "memory", "Who allocated what is live at the peak?", schema.Args{"group-by": list("op"), "limit": top})
	ask(len(starters) == 0, "contents", "summary", "What does the trace hold?", schema.Args{})
	return starters
}
