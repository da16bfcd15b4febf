package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
)

// ferrumFingerprints are what the crate ferrum-runtime 0.18.4 gives for the descriptors of its standard operations.
var ferrumFingerprints = map[string]string{
	"operation.token_embedding":                   "1734d0aa477f2530d9a640f11fd3c1944311d0d6af6e05bfe0b6a3baa425457e",
	"operation.last_token_dense_linear":           "d8622d03dca304848820c5817d9e98b5d2f9e6686e0415f6ec22efbe3c310a0f",
	"operation.rms_norm":                          "9a6458c17517025481c4dac341ccaa1b24ea087b91bcbba0cb367294186e392c",
	"operation.dense_swiglu":                      "b46fcf56349a33cd4886bd9dadd0f6b08a675f03ad5d6b663aeaba3d7c4d649a",
	"operation.dense_geglu_tanh":                  "d3660cda841c974ce49be14b7c936e8a8b81e8aef40a0101fadef256b8d2aa4e",
	"operation.routed_shared_swiglu_moe":          "a069048481697af9507424f315f19649ed9f4632cb583e7c393dcb4b10b82202",
	"operation.routed_swiglu_moe":                 "098977c982adc88062f7ee73c350036846e903ab0b6f6626f1431abaea0e2d37",
	"operation.gpt_oss.routed_clamped_swiglu_moe": "a8d171ba67583a172645c70a1e6120655de8c760d0aff8a24bc6e96b10f83fa4",
	"operation.residual_add":                      "c2211cf22ac42b6df674e56e06520c83426c199f70f5caf5721747ed2958db2a",
	"operation.gated_delta_recurrent_attention":   "63d4c44a4f4a63df13cd86dd9fdf6dd749c7505f8290039fa3137a52f761a3c8",
	"operation.causal_paged_attention":            "4661751add1b63ea1de1005ef7766cfe4e12acd1a9c2a54d51e275228409c57b",
	"operation.causal_paged_attention.int8-kv":    "78189bfbe95c6bff8e5e978f048824985c8928bce93aa83f7f2c1fa490cfd42b",
	"operation.gpt_oss.causal_paged_attention":    "ce9dc8fc7363ac3347ad25ef9e3db21030fbeda5875e1d7b0c48b63da1e5e7f9",
}

func TestBuiltinOperationsAreFerrums(t *testing.T) {
	for name, f := range unsavedBuiltins().files {
		outcome, plan := evaluated(t, document.File{Path: "/copy" + catalogSuffix, Text: f.tree.Text})
		if len(outcome.Diagnostics) > 0 {
			t.Errorf("%s: %v", name, outcome.Diagnostics)
		}
		for id, want := range ferrumFingerprints {
			if offer := plan.Operations[id]; offer == nil || offer.Fingerprint() != want {
				t.Errorf("in %s, %s is not Ferrum's", name, id)
			}
		}
		for id := range plan.Operations {
			if ferrumFingerprints[id] == "" && !strings.Contains(id, ".veloq.") {
				t.Errorf("in %s, %s is not marked as ours", name, id)
			}
		}
	}
}

func TestADefinitionInABuiltinCatalogIsInAFile(t *testing.T) {
	dir := t.TempDir()
	text := starterText(t, qwen3Config, Choices{})
	open := func() *planDocument {
		return documenttest.Evaluate(t, NewKind(dir), &documenttest.Host{}, document.File{Path: "/a.veloq-plan.yaml", Text: text}).Document.(*planDocument)
	}
	const operation = "operation.dense_swiglu"
	for round := range 2 {
		d := open()
		places := d.Definition(strings.Index(text, operation))
		if len(places) != 1 || !strings.HasPrefix(places[0].Path, dir) {
			t.Fatalf("the definitions are %v", places)
		}
		saved, err := os.ReadFile(places[0].Path)
		if span := places[0].Span; err != nil || len(saved) < span.End || string(saved[span.Start:span.End]) != operation {
			t.Fatalf("in round %d, the definition is not at %v: %v", round, places[0], err)
		}
		links := d.Links()
		if _, err := os.Stat(links[0].Path); err != nil || filepath.Base(links[0].Path) != "cuda"+catalogSuffix {
			t.Errorf("the include links to %v: %v", links, err)
		}
		// A copy that was changed sways no plan, and is written again.
		if err := os.Remove(places[0].Path); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(places[0].Path, []byte("operations: ["), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
