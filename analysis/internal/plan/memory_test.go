package plan

import (
	"testing"

	"veloq-lsp/analysis/internal/document"
)

// A diamond: two branches that no dependency orders, with the workspaces that the example lacks.
const diamond = `
catalog:
  device: {total_memory_bytes: 1MiB, dynamic_storage_profiles: [contiguous]}
  operations:
    op.branch: {inputs: [[tokens, 8]], outputs: [[tokens, 8]], resources: {scratch: required, persistent: required}}
    op.join:
      inputs: [[tokens, 8], [tokens, 8], {dimensions: [3, 5], element_types: [f32], layouts: [{blocked: {block: [2, 4], axis_order: [1, 0]}}], access: read_write}]
      outputs: [{dimensions: [tokens, 8], alias: {must_alias: {tensor_index: 0}}}]
      resources: {persistent: required}
    op.last: {inputs: [[tokens, 8]], outputs: [[1]], resources: {binding: required}}
  providers: {op.branch: [{provider_id: branch}], op.join: [{provider_id: join}], op.last: [{provider_id: last}]}
  estimators:
    branch:
      scratch: {pages: {bytes_per_page: 100, maximum_pages: 3}}
      persistent: {fixed: {bytes: 1000}}
    join:
      persistent: {size_formula: {tokens: {bytes_per_token: 64}}, scope: request}
    last:
      binding:
        bounded_shape_buckets:
          buckets:
            - {maximum_sequences: 1, maximum_tokens: 1, maximum_pages: 1, bytes: 32}
            - {maximum_sequences: 2, maximum_tokens: 4, maximum_pages: 3, bytes: 320}
policy:
  memory: {maximum_active_sequences: 2}
  admission: {maximum_scheduled_tokens: 4}
  reusable_execution:
    maximum_reusable_lanes: 3
    buckets: [{capacity: {maximum_sequences: 1, maximum_tokens: 2, maximum_pages: 2}}]
program:
  inputs: {x: [10, 8]}
  outputs: [out]
  states:
    s: {tensor: {dimensions: [3, 5], element_type: f32, layout: {blocked: {block: [2, 4], axis_order: [1, 0], padding: {zero_fill: {physical_dimensions: [8, 4]}}}}}}
  blocks:
    - id: b
      nodes:
        - {id: left, operation_id: op.branch, inputs: [x], outputs: [l]}
        - {id: right, operation_id: op.branch, inputs: [x], outputs: [r]}
        - {id: join, operation_id: op.join, inputs: [l, r, s], outputs: [j]}
        - {id: last, operation_id: op.last, inputs: [j], outputs: [out]}
`

func TestMemoryOfADiamond(t *testing.T) {
	outcome, plan := evaluated(t, document.File{Path: "/diamond.veloq-plan.yaml", Text: diamond})
	if len(outcome.Diagnostics) > 0 {
		t.Fatal(outcome.Diagnostics)
	}
	m := plan.Memory
	var reusable uint64
	for _, pool := range m.Pools {
		reusable += pool.Reusable
	}
	for _, figure := range []struct {
		name      string
		got, want uint64
	}{
		{"static: two persistent workspaces, rounded", m.Static, 2 * 1008},
		{"request: x, out and the join's workspace", m.Request, 16 + 16 + 64},
		{"sequence: the padded state", m.Sequence, 8 * 4 * 4},
		{"step: l and r, as j takes the place of l", m.Step, 2 * 16},
		{"invocation: both branches at once, and the first bucket", m.Invocation, 2*112 + 32},
		{"full load", m.FullLoad, 2*1008 + 2*(160+16+256+128) + 2*64 + 2*304 + 320},
		{"reusable: three lanes of two tokens and two pages", reusable, 3 * (2*32 + 2*208 + 320)},
	} {
		if figure.got != figure.want {
			t.Errorf("%s: got %d, want %d", figure.name, figure.got, figure.want)
		}
	}
}
