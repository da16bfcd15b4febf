package determinism

import (
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
)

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

// enoughKeys are few, so that a file which lacks one is still recognised and told so.
const enoughKeys = 3

// Match implements [document.Kind]. Keys may come in any order, so one long list can fill the head: then its first item tells.
func (Kind) Match(path string, text []byte) bool {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return false
	}
	head := syntax.ParseHead(string(text))
	root := head.Root
	return head.CountKeys(root, summaryKeys...) == 0 && (head.CountKeys(root, caseKeys...) >= enoughKeys ||
		startsExecution(head, root) || startsExecution(head, root.Get("executions").First()) ||
		head.CountKeys(root.Get("comparisons").First(), "left_execution_id", "right_execution_id") == 2 ||
		head.CountKeys(root.Get("coverage_targets").First(), "witness_plan_fingerprint", "provider_execution_contract_fingerprint") > 0)
}

func startsExecution(head syntax.Head, node *syntax.Node) bool {
	return head.CountKeys(node, executionKeys...) >= enoughKeys ||
		head.CountKeys(node.Get("attribution"), "batch_identity_fingerprint", "physical_commands", "replayed_segments") > 0 ||
		head.CountKeys(node.Get("witnesses").First(), "semantic_id", "raw_sha256") == 2
}

// isExecution tells a bare execution from a case.
func isExecution(tree *syntax.Tree) bool {
	whole := syntax.Head{Tree: tree}
	return whole.CountKeys(tree.Root, executionKeys...) > whole.CountKeys(tree.Root, caseKeys...)
}
