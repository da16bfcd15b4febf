package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A queryDecl is one entry of queries.
type queryDecl struct {
	syntax.Pair
	name string
	// readings has one for each source with a verb of the query's name, the best fitting first.
	// Which is right shows only when the trace is open.
	readings        []*reading
	trace, baseline *traceDecl
	// fault is the first error that the text alone shows. Such a query has no answer,
	// but is still checked against its trace, so that all its mistakes show at once.
	fault *diagnostics.Diagnostic
	// runnable is set if it is known what the query asks, and of which traces.
	runnable bool
}

func (s *spec) readQueries() {
	textErrors := slices.Clone(s.diagnostics)
	var found []finding
	places := map[place]int{}
	for _, pair := range s.section(queriesField, maxQueries) {
		if len(places) > maxMistakes {
			s.report(tooLarge.At(pair.Key.Span, "the queries so far have more than %d mistakes; this one and those after it are not read", maxMistakes))
			break
		}
		q := &queryDecl{Pair: pair, name: pair.Key.Text}
		s.queries = append(s.queries, q)
		own := s.readQuery(q)
		found = append(found, own...)
		for _, f := range own {
			places[placeOf(f.Diagnostic)]++
		}
		q.fault = s.faultOf(q, own, textErrors)
	}
	// A fix of a shared key has to suit all its queries, so a problem that only some of them show yet waits for the traces.
	s.report(s.merge(slices.DeleteFunc(found, func(f finding) bool {
		return f.problem != nil && (f.problem.AwaitsTrace || places[placeOf(f.Diagnostic)] < s.users[f.reading.keys[f.problem.Key].Key])
	}))...)
}

// readQuery fills in a query, and returns what is wrong with it whichever source reads its trace.
func (s *spec) readQuery(q *queryDecl) []finding {
	if q.Value.Kind == syntax.Broken {
		return nil
	}
	if _, fits := record().Form(q.Value); !fits {
		d := invalidValue.At(s.firstLine(q.Value.Span), "a query is a mapping with a verb").WithHint("write verb: stats on the next line")
		if _, ok := s.commandAt(q.Value.Span.Start); ok {
			d = d.WithHint("a code action on this line turns the command into a query")
		}
		return findings(q, d)
	}

	// A misspelled verb key is looked for among all keys, since the verb is not known yet.
	own, unknown := s.readKeys(q.Value, s.keys)
	verbKey, hasVerb := s.withDefaults(own, []schema.Field{verbField})[keyVerb]
	var verbs verbSet
	var wrong []diagnostics.Diagnostic
	switch {
	case hasVerb:
		verbs, wrong = s.resolveVerb(verbKey.Value, s.verbs)
		wrong = append(wrong, s.checker.CheckPair(verbKey.Pair, verbField)...)
	case q.Value.Intact() && s.unsound == nil:
		wrong = append(wrong, unknownVerb.At(q.Key.Span, "the query %s has no verb", q.name).WithHint("add verb: with one of %s", s.verbs.names()))
	}
	if len(verbs) == 0 {
		return findings(q, append(wrong, unknown...)...)
	}

	for _, v := range verbs {
		q.readings = append(q.readings, s.read(q, v))
	}
	slices.SortStableFunc(q.readings, func(a, b *reading) int { return a.unknownKeys - b.unknownKeys })
	for _, k := range q.readings[0].keys {
		s.users[k.Key]++
	}
	wrong = append(wrong, s.bindTraces(q)...)
	return append(findings(q, wrong...), agreed(q.readings)...)
}

// resolveVerb returns those of verbs that a value names or, with a diagnostic, that it likely meant.
func (s *spec) resolveVerb(value *syntax.Node, verbs verbSet) (verbSet, []diagnostics.Diagnostic) {
	if named := verbs.named(value.Text); len(named) > 0 || value.Kind != syntax.Scalar {
		return named, nil
	}
	d := unknownVerb.At(value.Span, "unknown verb %.80q", value.Text).WithHint("the verbs are %s", verbs.names())
	meant, ok := spelling.Nearest(value.Text, schema.Values(verbs.choices()))
	if ok {
		d = d.WithFix("Change to "+meant, s.tree.Replace(value, meant)...)
	}
	return verbs.named(meant), []diagnostics.Diagnostic{d}
}

func (vs verbSet) names() string { return strings.Join(schema.Values(vs.choices()), ", ") }

// bindTraces finds a query's trace and baseline.
func (s *spec) bindTraces(q *queryDecl) (wrong []diagnostics.Diagnostic) {
	r := q.readings[0]
	if r.verb.NoTrace {
		q.runnable = q.Value.Intact()
		return nil
	}
	switch k, named := r.keys[keyTrace]; {
	case named:
		q.trace, wrong = s.resolveTrace(k.Value)
	case !s.tracesAreWhole() && len(s.traces) != 1, len(s.traces) > 1 && (!q.Value.Intact() || s.unsound != nil):
	case len(s.traces) == 1:
		q.trace = s.traces[0]
	case len(s.traces) == 0:
		wrong = append(wrong, unknownTrace.At(q.Key.Span, "the spec has no trace to ask").WithHint("declare one, as in traces: {main: PATH}"))
	default:
		d := unknownTrace.At(q.Key.Span, "the spec has several traces, and the query %s names none", q.name).
			WithHint("add trace: with one of %s, here or in defaults", strings.Join(s.traceNames(), ", "))
		for _, t := range s.traces[:min(len(s.traces), maxOffers)] {
			d = d.WithFix("Ask the trace "+t.name, s.tree.Set(q.Value, keyTrace, t.name)...)
		}
		wrong = append(wrong, d)
	}
	k, compares := r.keys[keyBaseline]
	if compares {
		var more []diagnostics.Diagnostic
		q.baseline, more = s.resolveTrace(k.Value)
		wrong = append(wrong, more...)
	}
	q.runnable = q.trace != nil && (q.baseline != nil || !compares) && q.Value.Intact()
	return wrong
}

// maxOffers bounds the fixes or refactorings of one kind.
const maxOffers = 3

// faultOf returns the first error in a query's text, or in text that it depends on.
func (s *spec) faultOf(q *queryDecl, own []finding, textErrors []diagnostics.Diagnostic) *diagnostics.Diagnostic {
	spans := []diagnostics.Span{q.Span()}
	if len(q.readings) > 0 {
		for _, k := range q.readings[0].keys {
			if k.inherited {
				spans = append(spans, k.Span())
			}
		}
	}
	for _, d := range textErrors {
		if slices.ContainsFunc(spans, func(span diagnostics.Span) bool { return span.Contains(d.Span.Start) }) {
			return &d
		}
	}
	for _, f := range own {
		if f.isOfForm() {
			return &f.Diagnostic
		}
	}
	switch {
	case !q.Value.Intact():
		return s.errorAt(q.Pair)
	case s.unsound != nil || q.runnable:
		return s.unsound
	}
	lost := unknownTrace.At(q.Key.Span, "the query's trace could not be read from traces")
	return &lost
}

func (s *spec) query(name string) *queryDecl {
	if i := slices.IndexFunc(s.queries, func(q *queryDecl) bool { return q.name == name }); i >= 0 {
		return s.queries[i]
	}
	return nil
}

// queryAt returns the query whose lines hold offset, or nil.
func (s *spec) queryAt(offset int) *queryDecl {
	for _, wholeLines := range []bool{false, true} {
		for _, q := range s.queries {
			span := q.Span()
			if wholeLines {
				span = diagnostics.Span{Start: s.lineStart(span.Start), End: s.lineEnd(span.End)}
			}
			if span.Contains(offset) {
				return q
			}
		}
	}
	return nil
}
