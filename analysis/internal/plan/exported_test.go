package plan

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/diagnostics"
)

// planOnExport plans the manifest of testdata/exported.txtar, after replacing pairs of texts in its catalog.
func planOnExport(t *testing.T, edits ...string) (outcome documenttest.Outcome, plan *resolve.Plan, catalog string) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/exported.txtar")
	if err != nil {
		t.Fatal(err)
	}
	catalog = replaced(t, string(archive.Files[1].Data), edits...)
	host := &documenttest.Host{Files: map[string]string{"/exported.json": catalog}}
	outcome = documenttest.Evaluate(t, Kind{}, host, document.File{Path: "/a.veloq-plan.yaml", Text: string(archive.Files[0].Data)})
	return outcome, outcome.Document.(*planDocument).evaluated.Load().plan, catalog
}

// replaced returns text with the first of each pair of edits replaced by the second.
func replaced(t testing.TB, text string, edits ...string) string {
	t.Helper()
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("there is no %q in\n%s", edit[0], text)
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	return text
}

func TestAnExportOfFerrum018(t *testing.T) {
	const endOfSemantics = `"bitwise_eager_equivalent"}, `
	for _, added := range []string{`"fixed_tensor_work": false, `, `"fixed_tensor_work": true, "checkpoint": {"completed_boundary": {"state_ports": []}}, `} {
		outcome, plan, catalog := planOnExport(t, endOfSemantics, endOfSemantics+added)
		if len(outcome.Diagnostics) > 0 || plan.Memory == nil {
			t.Fatalf("with %s: %v", added, outcome.Diagnostics)
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, []byte(catalog)); err != nil {
			t.Fatal(err)
		}
		if plan.Report().CatalogFingerprint != resolve.Digest(compact.String()) {
			t.Errorf("with %s, the catalog's fingerprint is not that of its JSON", added)
		}
	}
}

func TestAnUnknownKeyOfAnExportIsOneWarning(t *testing.T) {
	const fingerprint = "9a6458c17517025481c4dac341ccaa1b24ea087b91bcbba0cb367294186e392c"
	for name, edits := range map[string][]string{
		"in the catalog":         {`"engine_providers"`, `"novel": {}, "engine_providers"`},
		"in the device":          {`"class"`, `"novel": 1, "class"`},
		"in a provider":          {`"accepted_weight_formats"`, `"novel": [1], "accepted_weight_formats"`},
		"in every slot":          {`"role"`, `"novel": true, "role"`},
		"in every profile":       {`"allocator"`, `"novel": true, "allocator"`},
		"in every version":       {`"major"`, `"novel": 0, "major"`},
		"in a hashed operation":  {`"access"`, `"novel": null, "access"`, fingerprint, strings.Repeat("a", 64)},
		"in the hashed promises": {`"repeatability"`, `"novel": 1, "repeatability"`, "c090a018", "00000000"},
	} {
		outcome, plan, _ := planOnExport(t, edits...)
		found := outcome.Diagnostics
		if len(found) != 1 || found[0].Severity != diagnostics.Warning || !strings.Contains(found[0].Message, `"novel"`) || plan.Memory == nil {
			t.Errorf("%s: got %v, want one warning and a memory plan", name, found)
		}
	}
	// What the plan depends on is still required.
	for _, edits := range [][]string{{`"accepted_weight_formats"`, `"accepted_weight_format"`}, {`{"symbol": "tokens"}`, `{"novel": 1}`}} {
		if outcome, plan, _ := planOnExport(t, edits...); plan.Memory != nil || !slices.ContainsFunc(outcome.Diagnostics, isError) {
			t.Errorf("with %s: got %v, want an error and no memory plan", edits[1], outcome.Diagnostics)
		}
	}
}
