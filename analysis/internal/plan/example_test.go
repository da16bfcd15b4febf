package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/internal/testenv"
)

const page4k = "provider.example.causal_paged_attention.f16.page4k"

// example returns the manifest of the demo, preferring a provider that cannot be selected, after replacing pairs of texts.
func example(t testing.TB, edits ...string) document.File {
	t.Helper()
	path := testenv.Root(t, "examples", "plan", "qwen3.veloq-plan.yaml")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const attention = "operation_id: operation.causal_paged_attention\n"
	text := replaced(t, string(data), append([]string{attention, attention + "          preferred_provider: " + page4k + "\n"}, edits...)...)
	return document.File{Path: path, Text: text}
}

func evaluated(t testing.TB, file document.File) (documenttest.Outcome, *resolve.Plan) {
	t.Helper()
	outcome := documenttest.Evaluate(t, Kind{}, &documenttest.Host{}, file)
	return outcome, outcome.Document.(*planDocument).evaluated.Load().plan
}

func codesOf(outcome documenttest.Outcome) (codes []string) {
	for _, d := range outcome.Diagnostics {
		codes = append(codes, strings.TrimPrefix(d.Code, "plan."))
	}
	return codes
}

// figures returns the numbers of a report by name: those of the memory plan, and of each pool after the start of its id.
func figures(t *testing.T, plan *resolve.Plan) map[string]string {
	t.Helper()
	var memory map[string]json.RawMessage
	var pools []map[string]json.RawMessage
	if err := json.Unmarshal(plan.Report().Memory, &memory); err != nil || memory == nil {
		return nil
	}
	if err := json.Unmarshal(memory["dynamic_pools"], &pools); err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	add := func(prefix string, fields map[string]json.RawMessage) {
		for name, value := range fields {
			all[prefix+strings.TrimSuffix(name, "_bytes")] = strings.Trim(string(value), `"`)
		}
	}
	add("", memory)
	for _, pool := range pools {
		id := strings.TrimPrefix(string(pool["pool_id"]), `"dynamic-pool/sha256/`)[:8]
		add(id+" ", pool)
		all[id+" resources"] = fmt.Sprint(strings.Count(string(pool["resource_ids"]), "resource/"))
	}
	return all
}

// The expected figures were worked out from Ferrum's rules apart from this code.
func TestExampleFigures(t *testing.T) {
	device := func(profiles string) []string {
		return []string{"\ncatalog:\n", "\ncatalog:\n  device: {dynamic_storage_profiles: [" + profiles + "]}\n"}
	}
	for _, test := range []struct {
		name    string
		edits   []string
		codes   []string
		figures string
	}{
		{"as it is", nil, []string{"selection.fallback"}, `static=1192099840, minimum_request=303888, minimum_sequence=1835008, minimum_step=6144,
			minimum_invocation_peak=203200, minimum_runnable_request=2348240, usable_capacity=24696061952, theoretical_ceiling=48367661056, full_load=16286307328,
			fitting_sequences=24, invocation_liveness_mode=conservative_concurrent,
			eeae5efc resources=1, eeae5efc minimum_request=16, eeae5efc theoretical_ceiling=524288, eeae5efc full_load=524288,
			cadf5f30 resources=115, cadf5f30 minimum_request=303872, cadf5f30 minimum_step=6144, cadf5f30 theoretical_ceiling=7655272448, cadf5f30 full_load=17444864,
			e5b74403 resources=28, e5b74403 minimum_sequence=1835008, e5b74403 theoretical_ceiling=15032385536, e5b74403 full_load=15032385536,
			93e39604 resources=56, 93e39604 minimum_invocation_peak=88064, 93e39604 invocation_liveness_mode=total_order_reuse,
			93e39604 theoretical_ceiling=24457904128, 93e39604 full_load=42010624,
			dc893161 resources=28, dc893161 minimum_invocation_peak=115136, dc893161 invocation_liveness_mode=conservative_concurrent,
			dc893161 theoretical_ceiling=29474816, dc893161 full_load=1842176`},
		{"no required capability", []string{"required_capabilities: [capability.example.fused_swiglu]", ""}, []string{"selection.fallback"},
			"theoretical_ceiling=59641950208, minimum_runnable_request=2348240, full_load=16286307328"},
		{"small pages", device("contiguous, {paged: 64KiB}, {paged: 4KiB}"), nil,
			"minimum_sequence=114688, minimum_invocation_peak=122880, minimum_runnable_request=547600, theoretical_ceiling=37062979584, full_load=16261066752"},
		{"no pages", device("contiguous"), []string{"provider.no-storage"}, ""},
		{"32 sequences", []string{"sequences: 16", "sequences: 32"}, []string{"memory.full-load-exceeds-capacity", "selection.fallback"}, "full_load=31325921280"},
		{"2 GiB", []string{"reserve_bytes:", "capacity_bytes: 2GiB, reserve_bytes:"}, []string{"memory.static-exceeds-capacity", "selection.fallback"}, "usable_capacity=1073741824"},
	} {
		t.Run(test.name, func(t *testing.T) {
			outcome, plan := evaluated(t, example(t, test.edits...))
			if diff := cmp.Diff(test.codes, codesOf(outcome)); diff != "" {
				t.Fatalf("codes (-want +got):\n%s\n%v", diff, outcome.Diagnostics)
			}
			if n := len(outcome.Diagnostics); n > 0 && !strings.HasSuffix(outcome.Diagnostics[n-1].Message, "(i = 0..27)") && !strings.HasSuffix(outcome.Diagnostics[n-1].Message, "(i = 0..27; shown for 0)") {
				t.Errorf("%q does not name every layer", outcome.Diagnostics[n-1].Message)
			}
			got := figures(t, plan)
			if (got == nil) != (test.figures == "") {
				t.Errorf("there is a memory plan: %t", got != nil)
			}
			if memory := outcome.Answers[0]; memory.Name != "memory" || (memory.Error != nil) != (got == nil) {
				t.Errorf("the first answer is %s, with the error %v", memory.Name, memory.Error)
			}
			for figure := range strings.SplitSeq(test.figures, ",") {
				if name, want, _ := strings.Cut(strings.TrimSpace(figure), "="); got[name] != want {
					t.Errorf("%s is %s, want %s", name, got[name], want)
				}
			}
			documenttest.CheckFixes(t, Kind{}, &documenttest.Host{}, outcome)
		})
	}
}

func TestExampleResources(t *testing.T) {
	_, plan := evaluated(t, example(t))
	var nodes []struct{ Resources []string }
	var memory struct {
		Invocations []map[string]any `json:"invocation_liveness"`
	}
	if report := plan.Report(); json.Unmarshal(report.Nodes, &nodes) != nil || json.Unmarshal(report.Memory, &memory) != nil {
		t.Fatalf("the report is malformed: %s", report.Memory)
	}
	// The first attention has a value in and one out, seven weights in one arena, a state and two workspaces.
	const node = "node.layer.0.attention"
	if diff := cmp.Diff([]string{
		"resource/activation/value.0.attention", "resource/activation/value.hidden.0", "resource/binding/" + node, "resource/scratch/" + node,
		"resource/state/state.0.kv", "resource/weight-arena/f16",
	}, nodes[1].Resources); diff != "" {
		t.Errorf("resources (-want +got):\n%s", diff)
	}
	// Each of 28 layers has workspaces in its attention and its feed-forward.
	first := map[string]any{"node_id": node, "resource_ids": []any{"resource/binding/" + node, "resource/scratch/" + node}}
	if got := memory.Invocations; len(got) != 2*28 || !cmp.Equal(got[0], first) {
		t.Errorf("invocation_liveness is %v", got)
	}
}

func TestExampleSelections(t *testing.T) {
	const deterministic = `"requested_provider":null,"selected_provider":"provider.%s","selection_reason":"deterministic_compatible","rejected_providers":[%s]`
	var plan *resolve.Plan
	var nodes []struct{ Selection json.RawMessage }
	for _, test := range []struct {
		edits            []string
		node, want, uses string
	}{
		{nil, "node.embedding", fmt.Sprintf(deterministic, "cuda.token_embedding.f16", ""), ""},
		{nil, "node.layer.27.attention", `"requested_provider":"` + page4k + `","selected_provider":"provider.cuda.causal_paged_attention.f16",` +
			`"selection_reason":"fallback_from_preferred","rejected_providers":[{"provider_id":"` + page4k +
			`","reasons":{"storage_incompatible":{"resource_ids":["resource/state/state.27.kv"]}}}]`, "scratch 67584 + 20480·t; binding 4112·s"},
		{nil, "node.layer.3.post_attention_norm", fmt.Sprintf(deterministic, "cuda.rms_norm.f16", ""), ""},
		{nil, "node.layer.0.feed_forward", fmt.Sprintf(deterministic, "example.dense_swiglu.f16.fused", `{"provider_id":"provider.cuda.dense_swiglu.f16.cublas",`+
			`"reasons":{"incompatible":[{"missing_capabilities":{"capabilities":["capability.example.fused_swiglu"]}}]}}`), "scratch 6144·t"},
		{nil, "node.layer.9.residual", fmt.Sprintf(deterministic, "cuda.residual_add.f16", ""), ""},
		{nil, "node.logits", fmt.Sprintf(deterministic, "cuda.last_token_dense_linear.f16.cublas", ""), ""},
		{[]string{"required_capabilities: [capability.example.fused_swiglu]", ""}, "node.layer.0.feed_forward",
			fmt.Sprintf(deterministic, "cuda.dense_swiglu.f16.cublas", ""), "scratch 18432·t"},
		{[]string{"\ncatalog:\n", "\ncatalog:\n  device: {dynamic_storage_profiles: [contiguous, {paged: 64KiB}, {paged: 4KiB}]}\n"}, "node.layer.0.attention",
			`"requested_provider":"` + page4k + `","selected_provider":"` + page4k + `","selection_reason":"preferred_compatible","rejected_providers":[]`, "scratch 8192·t; binding 4096·s"},
	} {
		if plan == nil || test.edits != nil { // The cases without edits come first.
			_, plan = evaluated(t, example(t, test.edits...))
			if err := json.Unmarshal(plan.Report().Nodes, &nodes); err != nil || len(nodes) != 115 || len(plan.Input.Program.Weights) != 282 {
				t.Fatalf("%d nodes and %d weights, want 115 and 282: %v", len(nodes), len(plan.Input.Program.Weights), err)
			}
		}
		i := slices.IndexFunc(plan.Nodes, func(n *resolve.NodePlan) bool { return n.Node.ID == test.node })
		if got, uses := string(nodes[i].Selection), workspacesOf(plan.Nodes[i].Selected); got != "{"+test.want+"}" || uses != test.uses {
			t.Errorf("%s: got %s with %q\nwant {%s} with %q", test.node, got, uses, test.want, test.uses)
		}
	}
}

func TestPoolIDsOfARealRun(t *testing.T) {
	health, err := os.ReadFile(testenv.Shared(t, "ferrum", "serve-health-qwen35-4b-cuda.json"))
	if err != nil {
		t.Fatal(err)
	}
	want := resolve.Set(regexp.MustCompile(`dynamic-pool/sha256/[0-9a-f]{64}`).FindAllString(string(health), -1)...)
	// The model of that run has contiguous states too.
	_, plan := evaluated(t, example(t,
		"inputs: [value.$(i).attention, value.$(i).mlp]", "inputs: [value.$(i).attention, state.$(i).recurrent]\n          work: fixed",
		"      states:\n", "      states:\n        state.$(i).recurrent: {tensor: [context, hidden]}\n",
		"          operation_id: operation.", "          work: fixed\n          operation_id: operation.",
		"recurrent]\n          work: fixed", "recurrent]"))
	if plan.Memory == nil || len(want) != 5 {
		t.Fatalf("%d real ids, and the problems %v", len(want), plan.Problems[0])
	}
	for _, id := range want {
		if !slices.ContainsFunc(plan.Memory.Pools, func(p *resolve.Pool) bool { return p.ID == id }) {
			t.Errorf("no pool has the id %s", id)
		}
	}
}

func TestUnsavedCatalogCounts(t *testing.T) {
	path := testenv.Root(t, "examples", "plan", "cuda.veloq-catalog.yaml")
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	host := &documenttest.Host{Files: map[string]string{path: strings.Replace(string(saved), "24GiB", "2GiB", 1)}}
	outcome := documenttest.Evaluate(t, Kind{}, host, example(t))
	if !slices.Contains(codesOf(outcome), "memory.static-exceeds-capacity") || !slices.Contains(host.Watched(), path) {
		t.Errorf("got %v while watching %v", codesOf(outcome), host.Watched())
	}
}

// layers returns the example with about this many nodes, on a device that holds them.
func layers(t testing.TB, nodes int) document.File {
	return example(t, "layers: 28", fmt.Sprint("layers: ", nodes/4), "\ncatalog:\n", "\ncatalog:\n  device: {total_memory_bytes: 4096GiB}\n")
}

// BenchmarkResolve measures the resolver alone; BenchmarkEvaluate all that follows a keystroke.
// Ten times the nodes should take at most fifteen times as long.
func BenchmarkResolve(b *testing.B) {
	for _, nodes := range []int{1000, 10000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			_, plan := evaluated(b, layers(b, nodes))
			input := plan.Input
			for b.Loop() {
				if plan, err := resolve.Resolve(b.Context(), input, 2); err != nil || plan.Memory == nil {
					b.Fatal("no memory plan", err)
				}
			}
		})
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, nodes := range []int{112, 1000, 10000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			file := layers(b, nodes)
			for b.Loop() {
				evaluated(b, file)
			}
		})
	}
}

func TestManifestOfTheManual(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "plans.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	outcome, plan := evaluated(t, document.File{Path: "/manual.veloq-plan.yaml", Text: text})
	if len(outcome.Diagnostics) > 0 || plan.Memory.Static != 4*1024*1024*2 {
		t.Errorf("got %v and %+v", outcome.Diagnostics, plan.Memory)
	}
}
