// Package spec is the query-spec document. It reads a spec's traces and queries, has a query engine answer them,
// and maps the engine's problems and key edits back to the text. It knows no source by name.
package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// The limits on one spec.
const (
	maxTraces   = 256
	maxQueries  = 2000
	maxMistakes = 500 // In the text of its queries.
)

type kind struct {
	engine query.Engine
	verbs  verbSet
	keys   []schema.Field // Of all the verbs.
}

// NewKind returns the kind of the documents named *.veloq.yaml, whose queries engine answers.
func NewKind(engine query.Engine) document.Kind {
	verbs := listVerbs(engine)
	return &kind{engine: engine, verbs: verbs, keys: verbs.fields()}
}

func (*kind) Match(path string, _ []byte) bool { return document.IsYAMLNamed(path, ".veloq") }

func (*kind) Codes() []diagnostics.Code { return codes }

// A spec is one parsed text. All but known is immutable once it is being evaluated.
type spec struct {
	*kind
	path    string
	tree    *syntax.Tree
	checker schema.Checker

	top      keys
	traces   []*traceDecl
	classes  []source.Class
	peaks    map[string]float64
	defaults keys
	queries  []*queryDecl
	// users counts the queries that take a key, by its node: defaults and aliases give one key to several.
	users map[*syntax.Node]int
	// unsound is an error that puts every answer in doubt: one that lost text of defaults or classes.
	unsound *diagnostics.Diagnostic

	budgetText *budgetText // Nil if the spec has no budget.

	diagnostics []diagnostics.Diagnostic
	reported    map[place]bool
	known       knowledge
}

func (k *kind) Parse(file document.File) document.Document {
	tree := syntax.ParseYAML(file.Text)
	s := &spec{
		kind: k, path: file.Path, tree: tree, users: map[*syntax.Node]int{}, reported: map[place]bool{},
		known:   knowledge{traces: map[string]query.Trace{}, answers: map[string]answer{}},
		checker: schema.Checker{Tree: tree, UnknownKey: unknownField, MissingKey: invalidValue, BadType: invalidValue},
	}
	for _, err := range tree.Errors {
		s.report(err.Diagnostic(syntaxCodes[err.Kind]))
	}
	if tree.Root.Kind == syntax.Scalar || tree.Root.Kind == syntax.Sequence {
		s.report(invalidValue.At(s.firstLine(tree.Root.Span), "a spec is a mapping with the keys traces and queries"))
	}
	var unknown []diagnostics.Diagnostic
	s.top, unknown = s.readKeys(tree.Root, Fields())
	s.report(unknown...)

	s.readVersion()
	s.readTraces()
	s.readClasses()
	s.readPeaks()
	s.readDefaults()
	s.readQueries()
	if len(s.diagnostics) == 0 && len(s.traces) == 0 && len(s.queries) == 0 {
		s.report(emptySpec.At(s.firstLine(diagnostics.Span{End: len(tree.Text)}), "the spec has no traces and no queries, so it checks nothing").
			WithHint("add traces and queries, or let veloq-lsp init TRACE write them"))
	}
	s.budgetText = s.findBudgetText()
	s.markUnsafeFixes(s.diagnostics)
	slices.SortStableFunc(s.diagnostics, func(a, b diagnostics.Diagnostic) int { return a.Span.Start - b.Span.Start })
	return s
}

func (s *spec) Diagnostics() []diagnostics.Diagnostic { return s.diagnostics }

func (s *spec) report(found ...diagnostics.Diagnostic) {
	s.diagnostics = append(s.diagnostics, found...)
	for _, d := range found {
		s.reported[placeOf(d)] = true
	}
}

// check reports what is wrong with the shape of a key's value, and returns whether the value is whole and right.
func (s *spec) check(pair syntax.Pair, field schema.Field) bool {
	found := s.checker.CheckPair(pair, field)
	s.report(found...)
	return len(found) == 0 && pair.Value.Intact()
}

// section returns the entries of a top-level mapping. Past the limit it returns none: running thousands would only delay the refusal.
func (s *spec) section(field schema.Field, limit int) []syntax.Pair {
	section, ok := s.top[field.Name]
	if !ok {
		return nil
	}
	field.Elem = nil
	s.check(section.Pair, field)
	pairs := section.Value.Pairs
	if len(pairs) > limit {
		s.report(tooLarge.At(pairs[limit].Key.Span, "a spec may have %d %s, and this is one more, so none is read", limit, field.Name))
		return nil
	}
	return pairs
}

func (s *spec) readVersion() {
	version, ok := s.top[versionField.Name]
	if !ok || !s.check(version.Pair, versionField) {
		return
	}
	if n, _ := versionField.Decode(version.Value); n != int64(1) {
		s.report(invalidValue.At(version.Value.Span, "this program reads version 1 of the spec format, not %d", n).
			WithFix("Use version 1", s.tree.Replace(version.Value, 1)...))
	}
}

func (s *spec) readClasses() {
	section, ok := s.top[classesField.Name]
	if !ok {
		return
	}
	if !s.check(section.Pair, classesField) {
		s.unsound = s.errorAt(section.Pair)
	}
	for _, pair := range section.Value.Pairs {
		if globs, err := classesField.Elem.Decode(pair.Value); err == nil {
			s.classes = append(s.classes, source.Class{Name: pair.Key.Text, Globs: globs.([]string)})
		}
	}
}

// readDefaults checks each default against all the verbs. A query checks those that it takes against its own.
func (s *spec) readDefaults() {
	section, ok := s.top[defaultsField.Name]
	if !ok {
		return
	}
	if !s.check(section.Pair, defaultsField) {
		s.unsound = s.errorAt(section.Pair)
	}
	var unknown []diagnostics.Diagnostic
	s.defaults, unknown = s.readKeys(section.Value, s.keys)
	s.report(unknown...)
	for _, field := range s.keys {
		if k, ok := s.defaults[field.Name]; ok {
			k.inherited = true
			s.defaults[field.Name] = k
			s.check(k.Pair, field)
		}
	}
	if k, ok := s.defaults[keyVerb]; ok {
		_, found := s.resolveVerb(k.Value, s.verbs)
		s.report(found...)
	}
	for _, name := range []string{keyTrace, keyBaseline} {
		if k, ok := s.defaults[name]; ok {
			_, found := s.resolveTrace(k.Value)
			s.report(found...)
		}
	}
}

// errorAt returns the first error so far in an entry or, since the entry's span omits lines that were lost, after it.
func (s *spec) errorAt(pair syntax.Pair) *diagnostics.Diagnostic {
	var first *diagnostics.Diagnostic
	for _, d := range s.diagnostics {
		if d.Severity == diagnostics.Error && d.Span.Start >= pair.Key.Span.Start && (first == nil || d.Span.Start < first.Span.Start) {
			first = &d
		}
	}
	if first == nil {
		lost := badSyntax.At(pair.Key.Span, "%s repeats text that could not be read", pair.Key.Text)
		return &lost
	}
	return first
}

func (s *spec) text(span diagnostics.Span) string { return s.tree.Text[span.Start:span.End] }

func (s *spec) firstLine(span diagnostics.Span) diagnostics.Span {
	span.End = min(span.End, s.lineEnd(span.Start))
	return span
}

// lineEnd returns the end of the line that holds offset, where a hint goes.
func (s *spec) lineEnd(offset int) int {
	if i := strings.IndexAny(s.tree.Text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(s.tree.Text)
}

func (s *spec) lineStart(offset int) int {
	return strings.LastIndexAny(s.tree.Text[:offset], "\r\n") + 1
}
