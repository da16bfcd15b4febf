// Package determinism checks Ferrum's determinism evidence: a case, or one of its executions alone.
// It applies the rules of Ferrum's validator, and recomputes every comparison from the witnesses.
package determinism

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Kind is the kind of document that holds a case or a bare execution.
type Kind struct{}

// Codes implements [document.Kind].
func (Kind) Codes() []diagnostics.Code { return codes }

// The keys that tell the two documents from other JSON, and from the collector's other files.
var (
	caseKeys = []string{
		"case_id", "denominator_fingerprint", "binary_sha256", "device_runtime_implementation_fingerprint",
		"resolved_plan_fingerprint", "token_shape", "coverage_targets", "executions", "comparisons",
	}
	executionKeys = []string{
		"execution_id", "compute_path_requirement", "reusable_program_fingerprint", "restore_sha256",
		"initialization_identity", "submission_fingerprint", "receipt_fingerprint", "attribution", "witnesses",
	}
	summaryKeys = []string{"artifact_type", "execution_count", "comparison_count"}
)

// Match implements [document.Kind]. It asks for a few of the keys, in any order, so that a file
// which lacks one is still recognised and told so.
func (Kind) Match(path string, head []byte) bool {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return false
	}
	root := syntax.ParseJSON(string(head)).Root
	// With sorted keys, the attribution alone fills the head of an execution.
	attributed := root.Get("attribution").Get("batch_identity_fingerprint") != nil
	return countKeys(root, summaryKeys) == 0 && (max(countKeys(root, caseKeys), countKeys(root, executionKeys)) >= 3 || attributed)
}

func countKeys(object *syntax.Node, keys []string) (n int) {
	for _, key := range keys {
		if object.Get(key) != nil {
			n++
		}
	}
	return n
}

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
	if countKeys(tree.Root, executionKeys) > countKeys(tree.Root, caseKeys) {
		d.executions = []*execution{readObject(c, "an execution", tree.Root, decodeExecution)}
		c.checkExecution(d.executions[0], scope{})
	} else {
		d.testCase = readObject(c, "a case", tree.Root, decodeCase)
		d.executions, d.outcomes = d.testCase.executions.items, c.checkCase(d.testCase)
	}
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
