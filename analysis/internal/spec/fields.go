package spec

import (
	"slices"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

// The keys that this package gives a meaning to.
const (
	keyVerb     = "verb"
	keyTrace    = "trace"
	keyBaseline = "baseline"
	keyExpect   = "expect"
	keyPath     = "path"
	keyRuns     = "runs"
	keySteps    = query.KeySteps
	keyCapture  = "capture"
)

var (
	versionField = schema.Field{
		Name: "veloq", Kind: schema.Integer, Default: "1", Doc: "The version of the spec format.",
		Choices: []schema.Choice{{Value: "1"}},
	}
	pathField = schema.Field{
		Name: keyPath, Kind: schema.List,
		Doc: "A file, a folder or a glob, or a list of them, relative to the spec. `~` and `${VAR}` expand. " +
			"Several files are one trace, with a file for each rank.",
	}
	longTraceField = schema.Field{Kind: schema.Record, Fields: []schema.Field{
		pathField,
		{
			Name: keyRuns, Kind: schema.List, Excludes: keyPath,
			Doc: "In place of `path`, a glob of repeated runs, or a list: each file or folder that it matches is one run. " +
				"Budgets judge their median.",
		},
		{Name: keySteps, Doc: "A glob. The operators, annotations or frames that match it are the steps, for a trace without `ProfilerStep`."},
		{Name: keyCapture, Doc: "The path of a trace that was recorded while CUDA or HIP graphs were captured. " +
			"The kernels of their replays get its operators, shapes and modules."},
	}}
	traceField  = schema.Field{Kind: schema.OneOf, Fields: []schema.Field{pathField, longTraceField}}
	tracesField = schema.Field{
		Name: "traces", Kind: schema.Map, Elem: &traceField,
		Doc: "The traces, by name: each is a path, a list of paths, or a mapping with `path` or `runs`, and more keys. Its content tells which source reads it.",
	}
	defaultsField = schema.Field{
		Name: "defaults", Kind: schema.Map,
		Doc: "Keys for every query whose verb takes them. A query's own key wins, and `null` there turns a default off.",
	}
	classesField = schema.Field{
		Name: "classes", Kind: schema.Map, Elem: &schema.Field{Kind: schema.List, Doc: "Globs on kernel names."},
		Doc: "Kernel classes by name, each a list of globs, tried ahead of the built-in ones. The class `comm` makes a kernel communication.",
	}
	queriesField = schema.Field{
		Name: "queries", Kind: schema.Map,
		Doc: "The queries, by name: each has `verb`, `trace`, and the verb's flags as keys.",
	}

	verbField      = schema.Field{Name: keyVerb, Doc: "The kind of question."}
	traceNameField = schema.Field{Name: keyTrace, Doc: "A name from `traces`. It may be left out if there is only one."}
)

// Fields returns a spec's top-level keys.
func Fields() []schema.Field {
	return []schema.Field{versionField, tracesField, defaultsField, classesField, peaksField, queriesField}
}

// rootField describes a spec in which the defaults and each query are as given.
func rootField(defaults, query schema.Field) schema.Field {
	defaults.Name, defaults.Doc = defaultsField.Name, defaultsField.Doc
	queries := queriesField
	queries.Elem = &query
	return record(versionField, tracesField, defaults, classesField, peaksField, queries)
}

func record(fields ...schema.Field) schema.Field {
	return schema.Field{Kind: schema.Record, Fields: fields}
}

// A verb is one source's verb. Several sources may have one of the same name.
type verb struct {
	source.Verb
	source source.Source
	fields []schema.Field // All the keys of a query, verb and trace included.
}

// A verbSet lists verbs in the order of their sources.
type verbSet []*verb

func listVerbs(engine query.Engine) verbSet {
	var verbs verbSet
	for _, from := range engine.Sources() {
		for _, v := range from.Verbs() {
			verbs = append(verbs, &verb{Verb: v, source: from, fields: append([]schema.Field{verbField, traceNameField}, engine.Fields(v)...)})
		}
	}
	return verbs
}

func (vs verbSet) named(name string) verbSet {
	return slices.DeleteFunc(slices.Clone(vs), func(v *verb) bool { return v.Name != name })
}

// of returns the verbs of one source, or all if that is nil.
func (vs verbSet) of(from source.Source) verbSet {
	return slices.DeleteFunc(slices.Clone(vs), func(v *verb) bool { return from != nil && v.source.Name() != from.Name() })
}

// choices returns each name once.
func (vs verbSet) choices() []schema.Choice {
	var choices []schema.Choice
	for _, v := range vs {
		if vs.named(v.Name)[0] == v {
			choices = append(choices, schema.Choice{Value: v.Name, Doc: v.Doc})
		}
	}
	return choices
}

// fields returns the keys that any of the verbs takes. One that they give different types takes any of those.
func (vs verbSet) fields() []schema.Field {
	fields := []schema.Field{verbField, traceNameField}
	for _, v := range vs {
		for _, field := range v.fields {
			field.Required = false
			i := slices.IndexFunc(fields, func(f schema.Field) bool { return f.Name == field.Name })
			switch {
			case i < 0:
				fields = append(fields, field)
			case fields[i].Kind == field.Kind, slices.ContainsFunc(fields[i].Fields, func(f schema.Field) bool { return f.Kind == field.Kind }):
			case fields[i].Kind == schema.OneOf:
				fields[i].Fields = append(fields[i].Fields, field)
			default:
				fields[i] = schema.Field{Name: field.Name, Doc: fields[i].Doc, Kind: schema.OneOf, Fields: []schema.Field{fields[i], field}}
			}
		}
	}
	return fields
}
