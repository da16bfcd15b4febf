package pytorch

import (
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/diagnostics"
)

// A need is something that a trace must have recorded to answer a question. Without it the answer would be zeros.
type need struct {
	code    diagnostics.Code
	what    string
	capture string // How to get it.
	met     func(*trace) bool
}

const bothActivities = "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"

var (
	needStacks     = &need{codeNoStacks, "Python stacks", "with_stack=True", (*trace).hasStacks}
	needDeviceWork = &need{codeNoDeviceWork, "device work", bothActivities, (*trace).hasDeviceWork}
	needLaunches   = &need{codeNoLaunches, "launch calls", bothActivities, (*trace).hasLaunches}
	needMemory     = &need{codeNoMemory, "memory events", "profile_memory=True", (*trace).hasMemory}

	needModules = &need{codeNoStacks, "nn.Module frames", "with_stack=True, around eager nn.Module calls", func(t *trace) bool {
		return slices.ContainsFunc(t.names.list, func(n *name) bool { return n.isModule() })
	}}
	needFrames = &need{codeNoStacks, "Python frames", needStacks.capture, func(t *trace) bool { return t.counts[kineto.Python] > 0 }}
	needShapes = &need{codeNoShapes, "input shapes", "record_shapes=True", func(t *trace) bool {
		return t.has(func(f *file) bool { return f.HasShapes })
	}}
	needOperators = &need{codeNoOperators, "operators", bothActivities, func(t *trace) bool {
		return t.counts[kineto.Operator] > 0 || t.hasLaunches()
	}}
	needAddresses = &need{codeNoMemory, "addresses of memory blocks", "profile_memory=True, in PyTorch 1.10 or later", func(t *trace) bool {
		return t.has(func(f *file) bool {
			return slices.ContainsFunc(f.Pools, func(p kineto.Pool) bool { return p.Addressed })
		})
	}}
	needSteps = &need{codeNoSteps, "steps", "a schedule and prof.step(), or name the trace's `steps`", func(t *trace) bool { return len(t.steps) > 0 }}
)

// require reports a need that the trace does not meet, on the verb or on one item of a key, and says whether it is met.
func (q *question) require(n *need, key, item string) bool {
	if n == nil || q.trace == nil || n.met(q.trace) {
		return true
	}
	asker := q.verb
	if item != "" {
		asker = "`" + key + ": " + item + "`"
	}
	problem := source.NewProblem(n.code, key, "%s needs %s, and the trace has none: capture with %s", asker, n.what, n.capture).At(item)
	if key == "group-by" {
		edit := source.KeyEdit{Key: key, Item: item}
		if len(q.args.List(key)) == 1 {
			edit = source.Remove(key)
		}
		problem = problem.WithFix("Do not group by "+item, edit)
	}
	q.report(problem)
	return false
}

// unrecorded is source.Verb's Unrecorded. A filter that matches nothing is no error, as it is none in VeloQ.
func (q *question) unrecorded(key string) string {
	var n *need
	switch {
	case key == "step":
		n = needSteps
	case key == "device", key == "stream":
		n = needDeviceWork
	case key != "type":
	case q.types&^deviceTypes == 0:
		n = needDeviceWork
	default:
		n = map[typeSet]*need{
			typesOf(kineto.Python): needFrames, typesOf(kineto.Memory): needMemory, typesOf(kineto.Step): needSteps, typesOf(kineto.Runtime): needLaunches,
		}[q.types]
	}
	if n == nil || n.met(q.trace) {
		return ""
	}
	return "the trace has no " + n.what + ": capture with " + n.capture
}
