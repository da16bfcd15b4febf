package determinism

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/internal/testenv"
)

var update = flag.Bool("update", false, "write the example again")

// exampleNodes are in the order in which they run, which is not that of their witnesses.
var exampleNodes = []string{"embed", "attention", "logits"}

func TestExampleIsCurrent(t *testing.T) {
	path := testenv.Root(t, "examples", "determinism", "case.json")
	want := compose(t, exampleNodes, 1)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is not the composed case (%v); run the test with -update", path, err)
	}
}

// compose writes a passing decode case as the collector lays it out. In its replays the first node is an
// eager boundary, and the rest are one segment. The second node also writes state. Digests are of labels.
func compose(t testing.TB, nodes []string, participants int) string {
	t.Helper()
	partition := map[int]string{1: "c1", 4: "multi_participant", 32: "c32"}[participants]
	each := func(n int) string { return join(participants, func(int) string { return fmt.Sprint(n) }) }
	sorted := slices.Sorted(slices.Values(nodes))
	text := jsontext.Value(fmt.Sprintf(`{"schema_version": 2, "case_id": "composed.decode.%s.zero.00", %s,
		"model_key": "composed", %s, "phase": "decode",
		"token_shape": {"partition": %[1]q, "participant_count": %[4]d,
			"immediate_tokens": [%s], "source_start_tokens": [%s], "source_end_tokens": [%s]},
		"dtype": "f16", "quantization": "none",
		"initialization": {%s, "initial_state_kind": "zero", %s, "workspace_poison": "00"},
		"coverage_targets": [%s], "executions": [%s], "comparisons": [%s], "first_mismatch": null}`,
		partition,
		digests("", "denominator_fingerprint", "binary_sha256", "device_runtime_implementation_fingerprint", "device_fingerprint"),
		digests("", "resolved_plan_fingerprint", "plan_hash"), participants, each(1), each(8), each(9),
		digests("", "input_sha256", "rng_sha256"), digests("", "initial_state_sha256"),
		join(len(nodes), func(i int) string { return composeTarget(sorted[i]) }),
		join(12, func(i int) string { return composeExecution(i >= 6, i%6, nodes, participants) }),
		join(15, composeComparison)))
	if err := text.Indent(jsontext.WithIndent("  ")); err != nil {
		t.Fatal(err)
	}
	return string(text) + "\n"
}

func composeTarget(node string) string {
	return fmt.Sprintf(`{"operation_id": "operation.%s", "operation_version": {"major": 1, "minor": 0}, %s,
		"provider_id": "provider.cuda.%[1]s", "provider_version": {"major": 1, "minor": 0}, %[3]s,
		"provider_execution_contract_fingerprint": "c090a0186eb5c2db4101e7ceed1845a729cd2b84248622cdd65f8bde1b32b8bf",
		"replay_equivalence": "bitwise_eager_equivalent", %s, "node_ids": ["node.%[1]s"]}`,
		node, digests(node, "operation_fingerprint"), digests(node, "provider_implementation_fingerprint"), digests(node, "witness_plan_fingerprint"))
}

func composeComparison(i int) string {
	n := i % 5
	pair := [][]any{
		{"eager_eager", n, "eager", n, "eager", n + 1},
		{"eager_replay", n, "eager", n, "replay", n},
		{"replay_replay", n, "replay", n, "replay", n + 1},
	}[i/5]
	return fmt.Sprintf(`{"kind": %q, "ordinal": %d, "left_execution_id": "%s-%02d", "right_execution_id": "%s-%02d",
		"relation": "bitwise_equal", "first_mismatch": null}`, pair...)
}

func composeExecution(replay bool, n int, nodes []string, participants int) string {
	work := func(dispatches int, graphNodes any) string {
		return fmt.Sprintf(`"batching_form": "packed", "participant_count": %d, "token_count": %[1]d,
			"compute_dispatch_count": %d, "transfer_command_count": 0, "reusable_graph_node_count": %v`, participants, dispatches, graphNodes)
	}
	physical := func(i int, op, path, work string) string {
		return fmt.Sprintf(`{"command_index": %d, "node_id": "node.%s", "command_phase": "compute",
			"native_op_id": "cuda.%s", "execution_path": %q, %s}`, i, nodes[i], op, path, work)
	}
	eager := func(i int) string { return physical(i, nodes[i], "eager", work(1, "null")) }

	mode, path := "eager", `"eager_only", "reusable_program_fingerprint": null, "declared_eager_boundary_node_ids": []`
	commands, segments := join(len(nodes), eager), ""
	if replay {
		program, replayed := digests("", "reusable_program_fingerprint"), len(nodes)-1
		mode, path = "replay", fmt.Sprintf(`"replayed_with_declared_eager_boundaries", %s, "declared_eager_boundary_node_ids": ["node.%s"]`, program, nodes[0])
		commands = eager(0) + "," + physical(1, "graph", "replayed", work(replayed, replayed))
		segments = fmt.Sprintf(`{"physical_command_index": 1, %s, %s, "logical_commands": [%s]}`, program, digests("", "reusable_executable_fingerprint"),
			join(replayed, func(i int) string {
				return fmt.Sprintf(`{"logical_command_ordinal": %d, "node_id": "node.%s", "native_op_id": "cuda.%[2]s", %s}`, i, nodes[i+1], work(1, 1))
			}))
	}
	id := fmt.Sprintf("%s-%02d", mode, n)
	return fmt.Sprintf(`{"execution_id": %q, "mode": %q, "compute_path_requirement": %s, %s, "initialization_identity": {%s}, %s,
		"attribution": {%s, "physical_commands": [%s], "replayed_segments": [%s]}, "witnesses": [%s]}`,
		id, mode, path, digests("", "restore_sha256"), digests("", "input_sha256", "rng_sha256", "initial_state_sha256"),
		digests(id, "submission_fingerprint", "receipt_fingerprint"), digests(id, "batch_identity_fingerprint", "submission_fingerprint"),
		commands, segments, composeWitnesses(nodes, participants))
}

func composeWitnesses(nodes []string, participants int) string {
	witness := func(kind, semantic, node, access string) string {
		return join(participants, func(p int) string {
			return fmt.Sprintf(`{"kind": %q, "semantic_id": %q, "node_id": "node.%s", "resource_id": "resource/%[2]s", "access": %[4]q,
				"participant_index": %d, "logical_offset_bytes": 0, "length_bytes": 2048, "element_type": "f16", %s}`,
				kind, semantic, node, access, p, digests(fmt.Sprint(semantic, p), "raw_sha256"))
		})
	}
	sorted := slices.Sorted(slices.Values(nodes))
	return join(len(nodes), func(i int) string { return witness("declared_output", "value."+sorted[i], sorted[i], "write") }) +
		"," + witness("state_effect", "state.kv", nodes[1], "read_write")
}

func digests(owner string, keys ...string) string {
	return join(len(keys), func(i int) string { return fmt.Sprintf(`%q: "%x"`, keys[i], sha256.Sum256([]byte(owner+keys[i]))) })
}

func join(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}
