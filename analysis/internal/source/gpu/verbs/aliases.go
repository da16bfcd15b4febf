package verbs

import (
	"maps"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/diagnostics"
)

// VeloQ's nsys command has keys of its own for two of ours. They are turned into ours before a verb sees them.
var (
	processField = schema.Field{Name: "process", Kind: schema.Integer, Excludes: "rank", Doc: "Takes one rank, by the pid of its process."}
	nvtxField    = schema.Field{Name: "nvtx", Excludes: "under", Doc: "Another name for `under`: a glob on any enclosing NVTX range."}
)

var (
	codeAliases = Codes.Add(diagnostics.Error, "gpu.same-filter-twice", "A query has two keys for the same filter.",
		"`process` chooses a rank, as `rank` does, and `nvtx` is another name for `under`. Keep one key of each pair.")
	codeNoProcess = Codes.Add(diagnostics.Error, "gpu.unknown-process", "`process` does not name one rank of the trace.",
		"It takes the pid of a process that is a rank. Pids differ from run to run, and ranks in containers can share one, "+
			"so use `rank` in a spec or with a baseline.")
)

// withAliases returns a verb's fields, with the alias of each that has one after it.
func withAliases(fields []schema.Field) (all []schema.Field) {
	for _, field := range fields {
		all = append(all, field)
		for _, alias := range []schema.Field{processField, nvtxField} {
			if alias.Excludes == field.Name {
				all = append(all, alias)
			}
		}
	}
	return all
}

// replaceAliases returns a query's arguments with our own keys in place of their aliases. The trace may be nil.
func replaceAliases(given schema.Args, t *trace.Trace) (args schema.Args, problems []source.Problem) {
	if !given.Has(processField.Name) && !given.Has(nvtxField.Name) {
		return given, nil
	}
	args = maps.Clone(given)
	for _, alias := range []schema.Field{processField, nvtxField} {
		delete(args, alias.Name)
		if given.Has(alias.Name) && given.Has(alias.Excludes) {
			problems = append(problems, source.NewProblem(codeAliases, alias.Name, "`%s` and `%s` cannot be used together", alias.Name, alias.Excludes).
				WithFix("Keep only "+alias.Excludes, source.Remove(alias.Name)).WithFix("Keep only "+alias.Name, source.Remove(alias.Excludes)))
		}
	}
	if given.Has(nvtxField.Name) {
		args["under"] = given[nvtxField.Name]
	}
	if given.Has(processField.Name) && t != nil {
		delete(args, "all-ranks")
		ranks, pid := t.RanksByPID(), given.Int(processField.Name)
		if len(ranks[pid]) != 1 {
			problems, args["all-ranks"] = append(problems, unknownProcess(pid, ranks)), true
		} else if rank := ranks[pid][0]; rank.Present() {
			args["rank"] = rank.Value()
		}
	}
	return args, problems
}

func unknownProcess(pid int64, ranks map[int64][]tables.Packed) source.Problem {
	if len(ranks[pid]) > 1 {
		return source.NewProblem(codeNoProcess, processField.Name, "%d ranks have the pid %d", len(ranks[pid]), pid).WithHint("choose one with `rank`")
	}
	problem := source.NewProblem(codeNoProcess, processField.Name, "no rank of the trace has the pid %d", pid)
	if len(ranks) == 0 {
		return problem
	}
	return problem.WithHint("its pids are %s", human.List(slices.Sorted(maps.Keys(ranks))))
}

// processChoices lists the pids of the trace's ranks.
func processChoices(t *trace.Trace) (choices []schema.Choice) {
	ranks := t.RanksByPID()
	for _, pid := range slices.Sorted(maps.Keys(ranks)) {
		if len(ranks[pid]) == 1 {
			choices = append(choices, schema.Choice{Value: strconv.FormatInt(pid, 10), Doc: "Rank " + ranks[pid][0].String()})
		}
	}
	return choices
}
