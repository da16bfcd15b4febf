package verbs

import (
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/diagnostics"
)

// A need words something that a trace must have recorded to answer a query.
type need struct {
	code   diagnostics.Code
	what   string
	option tables.Option // What would have recorded it.
}

var needs = map[trace.Recorded]need{
	trace.DeviceWork:   {codeNoDeviceWork, "device work", tables.DeviceOption},
	trace.Launches:     {codeNoLaunches, "launch calls", tables.DeviceOption},
	trace.Operators:    {codeNoOperators, "operators", tables.OperatorsOption},
	trace.Shapes:       {codeNoShapes, "input shapes", tables.ShapesOption},
	trace.Stacks:       {codeNoStacks, "Python stacks", tables.StacksOption},
	trace.Frames:       {codeNoStacks, "Python frames", tables.StacksOption},
	trace.Modules:      {codeNoStacks, "nn.Module frames", tables.ModulesOption},
	trace.MemoryEvents: {codeNoMemory, "memory events", tables.MemoryOption},
	trace.Addresses:    {codeNoMemory, "addresses of memory blocks", tables.AddressesOption},
	trace.StepKinds:    {codeNoStepKinds, "steps that vLLM or SGLang has annotated", "the server's own profiler, and name its annotations in the trace's `steps`"},
	trace.Steps:        {codeNoSteps, "steps", tables.StepsOption},
}

// require reports a need that the trace does not meet, on the verb or on one item of a key, and says whether it is met.
func (q *boundQuery) require(wanted trace.Recorded, key, item string) bool {
	if q.trace == nil || q.trace.Has(wanted) {
		return true
	}
	n, asker := needs[wanted], q.verb
	if item != "" {
		asker = "`" + key + ": " + item + "`"
	}
	problem := source.NewProblem(n.code, key, "%s needs %s, and the trace has none: capture with %s", asker, n.what, q.trace.HowToCapture(n.option)).At(item)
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
func (q *boundQuery) unrecorded(key string) string {
	var wanted trace.Recorded
	switch {
	case key == "step":
		wanted = trace.Steps
	case key == "device", key == "stream":
		wanted = trace.DeviceWork
	case key != "type":
	case q.filter.Types.Within(trace.DeviceTypes):
		wanted = trace.DeviceWork
	default:
		wanted = map[trace.TypeSet]trace.Recorded{
			trace.TypesOf(tables.Python): trace.Frames, trace.TypesOf(tables.Memory): trace.MemoryEvents,
			trace.TypesOf(tables.Step): trace.Steps, trace.TypesOf(tables.Runtime): trace.Launches,
		}[q.filter.Types]
	}
	has := q.trace.Has(wanted)
	if key == "type" && q.filter.Types == trace.TypesOf(tables.Operator) {
		wanted, has = trace.Operators, q.trace.HasOperatorEvents()
	}
	if has {
		return ""
	}
	return "the trace has no " + needs[wanted].what + ": capture with " + q.trace.HowToCapture(needs[wanted].option)
}
