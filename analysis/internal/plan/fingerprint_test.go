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
)

// Each expected fingerprint is the SHA-256 of the JSON that Ferrum writes of the object.
func TestFingerprints(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/exported.txtar")
	if err != nil {
		t.Fatal(err)
	}
	exported := archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "exported.json" })].Data
	var catalog bytes.Buffer
	if err := json.Compact(&catalog, exported); err != nil {
		t.Fatal(err)
	}
	const manifest = `
catalog: {include: [exported.json]}
policy:
  memory: {maximum_active_sequences: 2, dynamic_storage_profile_order: [contiguous], capacity_bytes: 1MiB}
  admission: {maximum_scheduled_tokens: 4, allow_defer: false}
program:
  family_id: f
  inputs: {x: [4, 8]}
  outputs: [z]
  weights: {w: [8]}
  states: {s: {tensor: [8], capacity_demand: {token_scaled: {maximum_tokens: 3}}}}
  blocks:
    - {id: a, nodes: [{id: m, operation_id: operation.rms_norm, inputs: [x, w], outputs: [y], attributes: {epsilon: 0.5}}]}
    - {id: b, nodes: [{id: n, operation_id: operation.rms_norm, inputs: [y, s], outputs: [z], attributes: {epsilon: 0.5}}]}
`
	const (
		tensor = `"tensor":{"dimensions":[8],"element_type":"f16","layout":"contiguous"}`
		uses   = `"operation_id":"operation.rms_norm","required_version":{"major":1,"minor":0}`
		set    = `"attributes":{"epsilon":{"rational":{"numerator":1,"denominator":2}},"hidden_size":{"unsigned":8}}`

		program = `{"family_id":"f","inputs":["x"],"blocks":[` +
			`{"id":"a","nodes":[{"id":"m",` + uses + `,"work":{"tokens":{"value_id":"x","axis":0}},"inputs":["x","w"],"outputs":["y"],` + set + `}]},` +
			`{"id":"b","nodes":[{"id":"n",` + uses + `,"work":{"tokens":{"value_id":"y","axis":0}},"inputs":["y","s"],"outputs":["z"],` + set + `}]}],` +
			`"states":[{"id":"s","value_id":"s",` + tensor + `,"lifetime":"sequence",` +
			`"capacity_demand":{"token_scaled":{"bytes_per_token":16,"maximum_tokens":3}},"initialization":"none"}],` +
			`"weights":[{"weight_id":"w","value_id":"w",` + tensor + `}],"outputs":["z"]}`

		policy = `{"admission":{"allow_defer":false,"cancellation_check_interval_steps":1,"maximum_queue_depth":1,"maximum_scheduled_tokens":4,` +
			`"sequence_fit_policy":"immediate_only"},"attention_execution":"auto","execution_determinism":"bitwise_same_runtime",` +
			`"memory":{"capacity_bytes":1048576,"dynamic_storage_profile_order":[{"allocator":"linear_arena","view":"contiguous"}],` +
			`"maximum_active_sequences":2,"reserve_bytes":0},"policy_id":"policy.0","reusable_execution":null,"scheduling":"first_ready",` +
			`"version":{"major":1,"minor":0}}`
	)
	signed := strings.Replace(policy, `"memory"`, `"fingerprint":"`+resolve.Digest(policy)+`","memory"`, 1)

	report := func(text string) resolve.Report {
		host := &documenttest.Host{Files: map[string]string{"/exported.json": string(exported)}}
		return documenttest.Evaluate(t, Kind{}, host, document.File{Path: "/a.veloq-plan.yaml", Text: text}).Document.(*planDocument).Report().(resolve.Report)
	}
	got := report(manifest)
	for text, fingerprint := range map[string]string{catalog.String(): got.CatalogFingerprint, program: got.ProgramFingerprint, signed: got.PolicyFingerprint} {
		if fingerprint != resolve.Digest(text) {
			t.Errorf("%q is not the fingerprint of %s", fingerprint, text)
		}
	}
	const effect = `"state_effects":[{"access":"read","lifetime":"sequence","resource_ids":["resource/state/s"],"state_id":"s","state_value_id":"s"}]`
	if !bytes.Contains(got.Nodes, []byte(effect)) {
		t.Errorf("no node has %s", effect)
	}
	if report(strings.Replace(manifest, "false", "true", 1)).Hash == got.Hash {
		t.Error("the plan's hash does not cover its policy")
	}
	if report(strings.Replace(manifest, "1MiB", "1024 * 1KiB # Spelled otherwise.\n    ", 1)).Hash != got.Hash {
		t.Error("the plan's hash depends on its spelling")
	}
}
