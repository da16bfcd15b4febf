package plan

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document/documenttest"
)

// mistakes are groups of edits to a manifest for Qwen3 that holds its own catalog. One edit of a group may hide the others, so a manifest takes at most one of each.
var mistakes = [][][2]string{
	{
		{"[contiguous, {paged: 64KiB}]", "[contiguous]"},
		{"[contiguous, {paged: 64KiB}]", "\n      - contiguous # Kept."},
		{"    reserve_bytes", "    dynamic_storage_profile_order: [contiguous]\n    reserve_bytes"},
		{"{query_heads: heads, ", "{"},
		{"query_heads: heads, rope_dim: dim, ", ""},
		{", output_gate: false, causal: true", ""},
		{"rope_dim: dim", "rope_dim: dim, head_dim: 64"},
		{"rope_dim: dim", "rope_dim: min(dim, 256)"},
	},
	{
		{"\n          attributes: {epsilon: 1e-06}", ""},
		{"attributes: {epsilon: 1e-06}", "attributes: {}"},
		{"attributes: {epsilon: 1e-06}", "attributes:\n            colour: red"},
		{"attributes: {epsilon: 1e-06}", "attributes: {epsilon: 1e-06, hidden_size: 7}"},
	},
	{
		{"outputs: [value.$(i).mlp]", "outputs: [value.$(i).mlp]\n          required_capabilities: [capability.none]"},
		{"outputs: [value.$(i).mlp]", "required_capabilities:\n          - a\n          - capability.operation.dense_swiglu.f16\n          - b\n          outputs: [value.$(i).mlp]"},
		{"outputs: [value.$(i).mlp]", "outputs: [value.$(i).mlp]\n          required_version: 2.0"},
		{"outputs: [value.$(i).mlp]", "outputs: [value.$(i).mlp]\n          preferred_provider: provider.cuda.dense_swiglu.f16"},
	},
	{{"maximum_active_sequences: 16", "maximum_active_sequences: 4 * 1000"}},
}

func TestAnyFixRemovesItsDiagnosticAndAddsNoError(t *testing.T) {
	sound, err := os.ReadFile("testdata/own-catalog.veloq-plan.yaml")
	if err != nil {
		t.Fatal(err)
	}
	words := regexp.MustCompile(`[a-z_]{3,}`)
	documenttest.CheckRandomFixes(t, Kind{}, "/model.veloq-plan.yaml", 24, func(r *rand.Rand) string {
		text := string(sound)
		if r.IntN(3) > 0 {
			text = documenttest.Mistype(r, text, words)
		} else {
			for _, group := range mistakes {
				if edit := group[r.IntN(len(group))]; !strings.Contains(text, edit[0]) {
					t.Errorf("the manifest has no %q", edit[0])
				} else if r.IntN(2) == 0 {
					text = strings.Replace(text, edit[0], edit[1], 1)
				}
			}
		}
		return strings.ReplaceAll(text, "\n", []string{"\n", "\r\n"}[r.IntN(2)])
	})
}
