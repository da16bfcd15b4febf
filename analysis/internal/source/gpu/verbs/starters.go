package verbs

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Starters implements source.Trace.
func (o Opened) Starters() (starters []source.Starter) {
	t := o.Trace
	ask := func(suits bool, name, verb, comment string, args schema.Args) {
		if !suits {
			return
		}
		if t.MultiRank() && (verb == "stats" || verb == "tree" || verb == "roofline" || verb == "launches" || verb == tracksName) {
			args["all-ranks"] = true
		}
		starters = append(starters, source.Starter{Name: name, Verb: verb, Comment: comment, Args: args})
	}
	list := func(words ...string) []string { return words }
	const top = int64(10)
	timed := slices.ContainsFunc(t.Files, func(f *trace.File) bool { return len(f.Devices) > 0 })
	kernels, operators := t.Counts[tables.Kernel] > 0, t.Counts[tables.Operator] > 0
	attributed := kernels && operators && t.Has(trace.Launches)
	work := hostWork(t)
	if attributed {
		work = list("kernel")
	}

	ask(canAdvise(t), "what-to-fix", adviseName, "What should be fixed first, and how much would that gain?", schema.Args{})
	ask(timed, "device-time", "breakdown", "Is the device computing, communicating or waiting?", schema.Args{})
	ask(t.Span != nil, "one-step", tracksName, "What ran when? The editor's panel and the HTML report draw this as a timeline.", schema.Args{})
	ask(t.MultiRank() && analyze.HasMatches(context.Background(), t), "late-ranks", "stragglers", "Which rank do the others wait for, and what is it doing?", schema.Args{"limit": top})
	ask(kernels, "top-kernels", "stats", "Which kernels take the device's time?", schema.Args{"type": list("kernel"), "limit": top})
	ask(kernels, "kernel-classes", "stats", "How much of that is matrix multiplication, attention or small elementwise work?",
		schema.Args{"type": list("kernel"), "group-by": list("class")})
	ask(attributed, "kernels-by-operator", "stats", "Which operators launched them?", schema.Args{"type": list("kernel"), "group-by": list("op"), "limit": top})
	ask(attributed && t.Has(trace.Shapes), "efficiency", "roofline", "Which operators are furthest from what the device can do?", schema.Args{"limit": top})
	ask(operators, "top-operators", "stats", "Which operators take the host's time, less the operators that they call?",
		schema.Args{"type": hostWork(t), "sort": list("self:desc"), "limit": top})
	ask(timed && t.Has(trace.Launches) && t.Counts[tables.Kernel] > 1, "idle-causes", "gaps", "When the device is idle, what is the host doing?",
		schema.Args{"group-by": list("cause", "host-op"), "limit": top})
	ask(operators && t.Names.Any(func(n *trace.Name) bool { return n.Count > 0 && strings.HasSuffix(n.Text, "Backward0") }), "phases", "stats",
		"How does the work split into forward, backward and the optimizer?", schema.Args{"type": work, "group-by": list("phase"), "sort": list("self:desc")})
	ask(operators && t.Has(trace.Modules), "modules", "stats", "Which layers cost the most, backward included?",
		schema.Args{"type": work, "group-by": list("module-class"), "sort": list("self:desc"), "limit": top})
	ask(len(t.Steps) > 0, "steps", "stats", "How long does each step take?", schema.Args{"type": list("step"), "group-by": list("step"), "sort": list("step")})
	ask(t.Has(trace.StepKinds), "time-per-token", "stats", "What does a token cost in prefill, and in decode?",
		schema.Args{"type": list("step"), "group-by": list("step-kind")})
	ask(t.Has(trace.MemoryEvents), "peak-memory", "memory", "How much memory does it need, and when?", schema.Args{})
	ask(t.Has(trace.Addresses), "live-at-peak", "memory", "Who allocated what is live at the peak?", schema.Args{"group-by": list("op"), "limit": top})
	ask(len(starters) <= 1, "contents", "summary", "What does the trace hold?", schema.Args{})
	return starters
}

// hostWork returns the types of event whose self times are the host's work in some traces. The code that torch.compile
// generates runs outside any operator, directly in an annotation.
func hostWork(traces ...*trace.Trace) []string {
	isCompiled := func(n *trace.Name) bool {
		return n.Types.Has(tables.Annotation) && strings.HasPrefix(n.Text, "## Call CompiledFxGraph")
	}
	if slices.ContainsFunc(traces, func(t *trace.Trace) bool { return t.Names.Any(isCompiled) }) {
		return []string{"cpu-op", "annotation"}
	}
	return []string{"cpu-op"}
}
