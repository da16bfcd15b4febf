package verbs

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

var onlyField = schema.Field{
	Name: "only", Kind: schema.List,
	Doc: "Conditions of the form `AXIS=VALUE` or `AXIS!=VALUE`, with any axis of `stats` and a glob as the value: `class=gemm`, `phase!=backward`. " +
		"All must hold, except that several values of one axis without wildcards are alternatives.",
}

var codeBadOnly = Codes.Add(diagnostics.Error, "gpu.invalid-only", "An item of `only` is no condition on an axis.",
	"Write `AXIS=VALUE` or `AXIS!=VALUE`, such as `class=gemm` or `module!=*Attention*`. The axes are those of `group-by` in `stats`, "+
		"and the value is a glob on the text that `stats` shows. Commas separate the items, so write `?` for a comma in a value. "+
		"On an axis with a fixed set of values, such as `phase`, a value that matches none of them is an error too.")

// readOnly reads the key only.
func (q *boundQuery) readOnly() {
	for _, item := range q.args.List(onlyField.Name) {
		if condition, ok := q.readCondition(item); ok && q.require(condition.Axis.Needs, onlyField.Name, item) {
			q.filter.Only = append(q.filter.Only, condition)
		}
	}
}

func (q *boundQuery) readCondition(item string) (condition trace.Condition, ok bool) {
	refuse := func(format string, args ...any) source.Problem {
		return source.NewProblem(codeBadOnly, onlyField.Name, format, args...).At(item)
	}
	name, glob, found := strings.Cut(item, "=")
	name, condition.Negated = strings.CutSuffix(name, "!")
	name, condition.Glob = strings.TrimSpace(name), unquote(strings.TrimSpace(strings.TrimPrefix(glob, "=")))
	if !found || condition.Glob == "" {
		q.report(refuse("%.80q is no condition", item).WithHint("write AXIS=VALUE or AXIS!=VALUE, such as class=gemm; for a comma in a value write ?"))
		return condition, false
	}
	if len(glob) > maxGlob || strings.Count(glob, "*") > maxStars {
		q.report(refuse("the value of %.40q is too long: a glob may have %d bytes and %d stars", item, maxGlob, maxStars))
		return condition, false
	}
	if condition.Axis, ok = trace.FindAxis(name); !ok {
		problem := refuse("%.80q is not an axis; `only` takes %s", name, choiceList(axisChoices()))
		nearest, _ := spelling.Nearest(name, schema.Values(axisChoices()))
		if nearest = cmp.Or(synonyms["group-by"][strings.ToLower(name)], nearest); nearest != "" {
			problem = problem.WithHint("did you mean %q?", nearest).WithFix("Use "+nearest, source.Replace(onlyField.Name, item, strings.Replace(item, name, nearest, 1)))
		}
		q.report(problem)
		return condition, false
	}
	// A misspelt value after != would leave everything in, without a word.
	values := fixedValues(q.trace, name)
	if values != nil && !slices.ContainsFunc(values, func(value string) bool { return source.MatchGlob(condition.Glob, value) }) {
		problem := refuse("no %s matches %.80q; the values are %s", name, condition.Glob, strings.Join(values, ", "))
		if nearest, ok := spelling.Nearest(condition.Glob, values); ok {
			problem = problem.WithHint("did you mean %q?", nearest).WithFix("Use "+nearest, source.Replace(onlyField.Name, item, strings.TrimSuffix(item, glob)+nearest))
		}
		q.report(problem)
		return condition, false
	}
	return condition, true
}

// unquote takes off the quotes that keep a value with commas in one item.
func unquote(value string) string {
	if len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

// fixedValues lists the texts of an axis that has the same few in every trace. It returns nil for any other axis.
// The trace may be nil.
func fixedValues(t *trace.Trace, axis string) []string {
	switch {
	case axis == "phase":
		return tables.Phases
	case axis == "comm-kind":
		return append([]string{"none"}, tables.CommKinds...)
	case axis == "type":
		return slices.DeleteFunc(schema.Values(typeField.Choices), func(word string) bool { return typeNamed(word) == tables.NoEvent })
	case axis == "class" && t != nil:
		return t.ClassNames()
	}
	return nil
}

// onlyChoices lists what an item of only can be or begin with.
func onlyChoices(t *trace.Trace) (choices []schema.Choice) {
	for _, axis := range trace.Axes {
		if !t.Has(axis.Needs) {
			continue
		}
		choices = append(choices, schema.Choice{Value: axis.Name + "=", Doc: axis.Doc})
		for _, value := range fixedValues(t, axis.Name) {
			choices = append(choices, schema.Choice{Value: axis.Name + "=" + value})
		}
	}
	return choices
}

// narrowOnly sets a closer look's only to one value of an axis, in place of its other conditions on that axis.
func narrowOnly(args schema.Args, axis, value string) {
	items := slices.DeleteFunc(slices.Clone(args.List(onlyField.Name)), func(item string) bool {
		name, _, _ := strings.Cut(item, "=")
		return strings.TrimSpace(strings.TrimSuffix(name, "!")) == axis
	})
	item := axis + "=" + strings.ReplaceAll(value, "*", "?")
	// The item must come back whole from a list, wherever it stands in it.
	if !slices.Equal(schema.SplitList(item+","+item), []string{item, item}) || unquote(value) != value || value != strings.TrimLeft(value, " =") {
		item = axis + "=" + listPunctuation.Replace(value)
	}
	args[onlyField.Name] = append(items, item)
}

var listPunctuation = strings.NewReplacer("*", "?", ",", "?", "(", "?", "[", "?", `"`, "?", "'", "?", " ", "?", "=", "?")
