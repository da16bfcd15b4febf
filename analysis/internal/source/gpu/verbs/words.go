package verbs

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

func choiceList(choices []schema.Choice) string { return strings.Join(schema.Values(choices), ", ") }

// synonyms has, by key, the words that the profiler or other tools use for ours. They earn a better guess than their spelling gives.
var synonyms = map[string]map[string]string{
	"type": {
		"op": "cpu-op", "ops": "cpu-op", "operator": "cpu-op", "cpu": "cpu-op", "gpu": "kernel", "cuda": "kernel", "user_annotation": "annotation",
		"cuda_runtime": "runtime", "cuda_driver": "driver", "gpu_memcpy": "memcpy", "gpu_memset": "memset", "nccl": "comm", "frame": "python",
	},
	"group-by": {
		"kernel": "name", "operator": "op", "cpu-op": "op", "cat": "type", "category": "type", "gpu": "device", "iteration": "step",
		"layer": "module", "function": "python-context", "frame": "python-context", "stack": "python-path", "collective": "comm-kind",
	},
}

// unknownWord returns the problem of a word that is none of a key's choices, with the nearest as its fix.
func unknownWord(code diagnostics.Code, key, word, what string, choices []schema.Choice) source.Problem {
	problem := source.NewProblem(code, key, "%q is not %s; `%s` takes %s", word, what, key, choiceList(choices)).At(word)
	nearest, ok := spelling.Nearest(word, schema.Values(choices))
	if meant := synonyms[key][strings.ToLower(word)]; slices.Contains(schema.Values(choices), meant) {
		nearest, ok = meant, true
	} else if len(choices) == 1 {
		nearest, ok = choices[0].Value, true
	}
	if ok {
		problem = problem.WithHint("did you mean %q?", nearest).WithFix("Use "+nearest, source.Replace(key, word, nearest))
	}
	return problem
}

// checkAxes reports the words of group-by that are not among a verb's choices.
func (q *boundQuery) checkAxes(field schema.Field) {
	for _, word := range q.args.List(field.Name) {
		if !slices.Contains(schema.Values(field.Choices), word) {
			q.report(unknownWord(codeAxis, field.Name, word, "an axis of "+q.verb, field.Choices))
		}
	}
}

func (q *boundQuery) groupsBy(axis string) bool {
	return slices.Contains(q.args.List("group-by"), axis)
}
