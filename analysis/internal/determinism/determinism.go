// Package determinism checks Ferrum's determinism evidence: a case, or one of its executions alone.
// It applies the rules of Ferrum's validator, and recomputes every comparison from the witnesses.
package determinism

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Kind is the kind of document that holds a case or a bare execution.
type Kind struct{}

// Codes implements [document.Kind].
func (Kind) Codes() []diagnostics.Code { return codes }

// Parse implements [document.Kind].
func (Kind) Parse(file document.File) document.Document {
	tree := syntax.ParseJSON(file.Text)
	c := &checker{source: file.Text}
	for _, err := range tree.Errors {
		if err.Kind == syntax.DuplicateKey {
			c.report(err.Diagnostic(duplicateKey))
		} else {
			c.report(err.Diagnostic(badSyntax))
		}
	}

	d := &evidence{source: file.Text}
	if isExecution(tree) {
		d.executions = []*execution{readObject(c, "an execution", tree.Root, decodeExecution)}
		c.checkExecution(d.executions[0], scope{})
	} else {
		d.testCase = readObject(c, "a case", tree.Root, decodeCase)
		d.executions, d.outcomes = d.testCase.executions.items, c.checkCase(d.testCase)
	}
	c.reportUnknown()
	d.found = c.found
	slices.SortStableFunc(d.found, func(a, b diagnostics.Diagnostic) int { return a.Span.Start - b.Span.Start })
	return d
}

// evidence is a checked file. It is immutable.
type evidence struct {
	source     string
	testCase   *testCase // Nil for a bare execution.
	executions []*execution
	outcomes   []outcome
	found      []diagnostics.Diagnostic
}

func (d *evidence) Diagnostics() []diagnostics.Diagnostic { return d.found }

func (d *evidence) Evaluate(_ context.Context, _ document.Host, emit func(result.Part)) error {
	emit(result.Part{Key: "evidence", Hints: d.hints(), Answers: d.answers()})
	return nil
}
