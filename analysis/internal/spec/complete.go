package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A scope is what is known of one place in a spec.
type scope struct {
	root  schema.Field // Describes the spec, with the keys that this place takes.
	query *queryDecl   // Nil outside a query.
	key   string       // The key of a query, of defaults or of a trace whose value the place is in.
	trace query.Trace  // The trace that values come from; may be nil.
	args  schema.Args
}

func (s *spec) scopeAt(path []syntax.Step) scope {
	at := scope{trace: s.known.trace(s.mainTrace())}
	step := func(i int) string {
		if i < len(path) {
			return path[i].Key
		}
		return ""
	}
	switch step(0) {
	case queriesField.Name:
		at.query, at.key = s.query(step(1)), step(2)
	case defaultsField.Name:
		at.key, at.args = step(1), schema.Decode(s.top[defaultsField.Name].Value, s.keys)
	case tracesField.Name:
		if step(2) == keySteps {
			at.key, at.trace = keySteps, s.known.trace(s.trace(step(1)))
		}
	case classesField.Name:
		at.key = "name" // A class lists the names of kernels.
		at.args = schema.Args{"type": []string{"kernel"}}
	}
	if at.query != nil && at.query.trace != nil {
		at.trace = s.known.trace(at.query.trace)
	}

	var from source.Source
	if at.trace != nil {
		from = at.trace.Source()
	}
	verbs := s.verbs.of(from)
	fields := []schema.Field{verbField, traceNameField}
	if at.query != nil {
		if r := at.query.readingFor(at.trace); r != nil {
			fields, at.args = slices.Clone(r.verb.fields), r.args
		}
	}
	defaults := verbs.fields()
	fields[0].Choices, defaults[0].Choices = verbs.choices(), verbs.choices()
	at.root = rootField(record(defaults...), record(fields...))
	return at
}

// mainTrace returns the default trace, or else the first; nil if there is none.
func (s *spec) mainTrace() *traceDecl {
	if t := s.defaultTrace(keyTrace); t != nil || len(s.traces) == 0 {
		return t
	}
	i := slices.IndexFunc(s.traces, func(t *traceDecl) bool { return t != s.defaultTrace(keyBaseline) })
	return s.traces[max(i, 0)]
}

// defaultTrace returns the trace that a key of defaults names, or nil.
func (s *spec) defaultTrace(key string) *traceDecl {
	if k, ok := s.defaults[key]; ok {
		return s.trace(k.Value.Text)
	}
	return nil
}

func takesColumns(key string) bool { return key == "where" || key == keyExpect || key == "sort" }

// values returns what the spec, the trace or the query's last answer has for the key of a scope.
func (s *spec) values(at scope) []schema.Choice {
	switch {
	case at.key == keyTrace, at.key == keyBaseline:
		choices := make([]schema.Choice, len(s.traces))
		for i, t := range s.traces {
			if choices[i].Value = t.name; s.known.trace(t) != nil {
				choices[i].Doc = s.known.trace(t).Headline()
			}
		}
		return choices
	case takesColumns(at.key) && at.query != nil:
		a, _ := s.known.answer(at.query.name)
		return slices.Concat(a.Columns, query.Terms(at.key, at.args))
	case at.trace != nil && at.key != "" && at.key != keyVerb:
		return at.trace.Values(at.key, at.args)
	}
	return nil
}

// Complete offers the keys of the verb at hand, and values from the trace itself.
func (s *spec) Complete(offset int) []result.Completion {
	cursor, ok := s.tree.CursorAt(offset)
	if !ok {
		return nil
	}
	if text, ok := s.tree.ClosedAt(cursor); ok {
		closed := s.Parse(document.File{Path: s.path, Text: text}).(*spec)
		closed.Inherit(s)
		s = closed
	}
	at := s.scopeAt(cursor.Path)
	if len(cursor.Path) == 1 && cursor.Path[0].Key == classesField.Name {
		return nil
	}
	completions := schema.Complete(s.tree, cursor, at.root, s.values(at))
	if !takesColumns(at.key) || cursor.Word == "" {
		return completions
	}

	// In a clause only the word at the cursor changes, and only before the operator.
	typed := cursor.Word[:cursor.Typed]
	if strings.ContainsAny(typed[strings.LastIndex(typed, ",")+1:], "<>=~:") {
		return nil
	}
	for i := range completions {
		completions[i].Edit = diagnostics.Edit{Span: s.wordAt(offset), Text: completions[i].Label}
	}
	return completions
}

// wordAt returns the span of the column name around offset; it may be empty.
func (s *spec) wordAt(offset int) diagnostics.Span {
	inName := func(r rune) bool {
		return r == '_' || r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	text := s.tree.Text
	return diagnostics.Span{
		Start: len(strings.TrimRightFunc(text[:offset], inName)),
		End:   len(text) - len(strings.TrimLeftFunc(text[offset:], inName)),
	}
}
