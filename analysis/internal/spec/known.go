package spec

import (
	"fmt"
	"reflect"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/result"
)

// An answer is what running a query gave.
type answer struct {
	query.Outcome
	reading *reading // Nil if the query has none, and in an answer to an earlier version of the text.
	tooltip string   // Its Markdown, which costs far more than looking up a remembered outcome.
}

// knowledge is what Evaluate has found so far, by name. It starts with what still holds of the previous version's.
type knowledge struct {
	mu      sync.Mutex
	traces  map[string]query.Trace // They may have been released.
	answers map[string]answer
}

func (k *knowledge) trace(t *traceDecl) query.Trace {
	if t == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.traces[t.name]
}

func (k *knowledge) setTrace(name string, trace query.Trace) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.traces[name] = trace
}

func (k *knowledge) answer(name string) (answer, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	a, ok := k.answers[name]
	return a, ok
}

// tooltip describes an answer, unless the query's previous one was the same.
func (k *knowledge) tooltip(name string, a result.Answer) string {
	old, _ := k.answer(name)
	if was := old.Answer; old.tooltip != "" && a.Table != nil && a.Table == was.Table && a.Headline == was.Headline &&
		reflect.DeepEqual(a.Error, was.Error) && reflect.DeepEqual(a.Warnings, was.Warnings) {
		return old.tooltip
	}
	return describeAnswer(a)
}

// setAnswer keeps the earlier columns if the query failed before it had any: they are wanted most while it is half typed.
func (k *knowledge) setAnswer(name string, a answer) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if old := k.answers[name]; a.Columns == nil && old.Answer.Verb == a.Answer.Verb {
		a.Columns = old.Columns
	}
	k.answers[name] = a
}

// Inherit takes over the traces and answers whose text has not changed, and the columns of the other queries.
func (s *spec) Inherit(previous document.Document) {
	old, ok := previous.(*spec)
	if !ok {
		return
	}
	for _, t := range s.traces {
		if before := old.trace(t.name); before != nil && old.traceBasis(before) == s.traceBasis(t) {
			s.known.setTrace(t.name, old.known.trace(before))
		}
	}
	for _, q := range s.queries {
		a, ok := old.known.answer(q.name)
		if !ok {
			continue
		}
		outcome := a.Outcome
		if old.queryBasis(old.query(q.name)) != s.queryBasis(q) {
			outcome = query.Outcome{Columns: a.Columns}
			outcome.Answer.Verb = a.Answer.Verb
		}
		s.known.setAnswer(q.name, answer{Outcome: outcome, tooltip: a.tooltip})
	}
}

// Basis returns the text that a part follows from.
func (s *spec) Basis(key string) string {
	if name, ok := strings.CutPrefix(key, tracePart); ok {
		return s.traceBasis(s.trace(name))
	}
	if name, ok := strings.CutPrefix(key, queryPart); ok {
		return s.queryBasis(s.query(name))
	}
	return ""
}

func (s *spec) traceBasis(t *traceDecl) string {
	if t == nil || t.fault != nil {
		return ""
	}
	return fmt.Sprintf("%#v", s.ref(t))
}

func (s *spec) queryBasis(q *queryDecl) string {
	if q == nil {
		return ""
	}
	// The arguments count beside the text, since aliases and defaults bring values from elsewhere.
	basis := fmt.Sprintf("%q %t %q %q", s.text(q.Span()), q.fault == nil, s.traceBasis(q.trace), s.traceBasis(q.baseline))
	for _, r := range q.readings {
		basis += fmt.Sprintf(" %s %#v", r.verb.Name, r.args)
	}
	return basis
}
