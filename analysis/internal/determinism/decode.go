package determinism

import (
	"maps"
	"slices"
)

// This file is the shape of the evidence: each function reads every key that its object may have.

const (
	schemaVersion = 2

	phaseDynamicBinding = "dynamic_binding"
	formScalar          = "scalar"
)

var (
	batchingForms = []string{formScalar, "packed", "participant_loop"}
	elementTypes  = slices.Sorted(maps.Keys(elementSizes))
)

func decodeCase(o *object) *testCase {
	c := &testCase{
		version:       o.number("schema_version", 64),
		id:            o.id("case_id"),
		phase:         o.enum("phase", "prefill", "decode"),
		firstMismatch: o.orNull().text("first_mismatch"),
	}
	o.digests("denominator_fingerprint", "binary_sha256", "device_runtime_implementation_fingerprint",
		"device_fingerprint", "resolved_plan_fingerprint", "plan_hash")
	o.id("model_key")
	o.id("dtype")
	o.id("quantization")
	o.object("token_shape", func(o *object) {
		c.partition = o.text("partition")
		c.participants = o.number("participant_count", 64)
		for i, key := range []string{"immediate_tokens", "source_start_tokens", "source_end_tokens"} {
			c.tokens[i] = o.numbers(key)
		}
	})
	o.object("initialization", func(o *object) {
		c.identity = decodeIdentity(o)
		c.initialState = o.enum("initial_state_kind", "none", "zero", "nonzero")
		o.enum("workspace_poison", "00", "a5")
	})
	c.targets = objects(o, "coverage_targets", decodeTarget)
	c.executions = objects(o, "executions", func(o *object) *execution {
		if c.version.is(1) { // That version had none of these, and is reported once.
			o.excuse("compute_path_requirement", "reusable_program_fingerprint", "declared_eager_boundary_node_ids")
		}
		return decodeExecution(o)
	})
	c.comparisons = objects(o, "comparisons", decodeComparison)
	return c
}

func decodeIdentity(o *object) (digests identity) {
	for i, key := range identityKeys {
		digests[i] = o.digest(key)
	}
	return digests
}

func decodeTarget(o *object) *target {
	for _, key := range []string{"operation_version", "provider_version"} {
		o.object(key, func(o *object) {
			o.number("major", 64)
			o.number("minor", 64)
		})
	}
	o.digests("operation_fingerprint", "provider_implementation_fingerprint", "witness_plan_fingerprint")
	return &target{
		at:          o.span(),
		operation:   o.id("operation_id"),
		provider:    o.id("provider_id"),
		contract:    o.digest("provider_execution_contract_fingerprint"),
		equivalence: o.enum("replay_equivalence", ineligible, eagerEquivalent),
		nodes:       o.ids("node_ids"),
	}
}

func decodeComparison(o *object) *comparison {
	return &comparison{
		at:            o.span(),
		kind:          o.enum("kind", comparisonKinds...),
		ordinal:       o.number("ordinal", 64),
		left:          o.id("left_execution_id"),
		right:         o.id("right_execution_id"),
		relation:      o.enum("relation", "bitwise_equal"),
		firstMismatch: o.orNull().text("first_mismatch"),
	}
}

func decodeExecution(o *object) *execution {
	e := &execution{
		at:          o.span(),
		id:          o.id("execution_id"),
		mode:        o.enum("mode", modeEager, modeReplay),
		requirement: o.enum("compute_path_requirement", eagerOnly, replayedOnly, withBoundaries, "adaptive"),
		program:     o.orNull().digest("reusable_program_fingerprint"),
		boundaries:  o.ids("declared_eager_boundary_node_ids"),
		restore:     o.digest("restore_sha256"),
		submission:  o.digest("submission_fingerprint"),
		witnesses:   objects(o, "witnesses", decodeWitness),
	}
	o.digest("receipt_fingerprint")
	o.object("initialization_identity", func(o *object) { e.identity = decodeIdentity(o) })
	o.object("attribution", func(o *object) {
		o.digest("batch_identity_fingerprint")
		e.attributedSubmission = o.digest("submission_fingerprint")
		e.commands = objects(o, "physical_commands", decodePhysical)
		e.segments = objects(o, "replayed_segments", decodeSegment)
	})
	e.linkSegments()
	if e.witnesses.complete((*witness).keyed) {
		e.canonical = slices.SortedStableFunc(slices.Values(e.witnesses.items), compareKeys)
	}
	return e
}

// linkSegments finds each segment's physical command by position. If the commands are misnumbered,
// a replayed one that carries the segment's index is the likelier.
func (e *execution) linkSegments() {
	declared := map[uint64]*command{}
	for _, c := range e.commands.items {
		if c.index.known && c.computes(pathReplayed) {
			declared[c.index.v] = c
		}
	}
	for _, s := range e.segments.items {
		if !s.index.known {
			continue
		}
		if s.physical = declared[s.index.v]; s.physical == nil && s.index.v < uint64(len(e.commands.items)) {
			s.physical = e.commands.items[s.index.v]
		}
	}
}

func decodePhysical(o *object) *command {
	c := decodeWork(o)
	c.index = o.number("command_index", 32)
	c.node = o.orNull().id("node_id")
	c.phase = o.enum("command_phase", "initialization", phaseDynamicBinding, phaseCompute, "result_binding")
	c.path = o.enum("execution_path", pathEager, pathReplayed)
	c.graphs = o.orNull().number("reusable_graph_node_count", 64)
	const waits = "dependency_wait_count" // Earlier collectors of the same schema version do not write it.
	o.excuse(waits)
	if count := o.number(waits, 64); o.node.Get(waits) != nil {
		c.waits = count
	}
	return c
}

func decodeLogical(o *object) *command {
	c := decodeWork(o)
	c.index = o.number("logical_command_ordinal", 32)
	c.node = o.id("node_id")
	c.graphs = o.number("reusable_graph_node_count", 64)
	return c
}

// decodeWork reads what physical and logical commands share.
func decodeWork(o *object) *command {
	return &command{
		at:           o.span(),
		op:           o.id("native_op_id"),
		form:         o.openEnum("batching_form", batchingForms),
		participants: o.number("participant_count", 32),
		tokens:       o.number("token_count", 64),
		dispatches:   o.number("compute_dispatch_count", 64),
		transfers:    o.number("transfer_command_count", 64),
		waits:        number{known: true},
	}
}

func decodeSegment(o *object) *segment {
	return &segment{
		index:      o.number("physical_command_index", 32),
		program:    o.digest("reusable_program_fingerprint"),
		executable: o.digest("reusable_executable_fingerprint"),
		commands:   objects(o, "logical_commands", decodeLogical),
	}
}

func decodeWitness(o *object) *witness {
	return &witness{
		at:          o.span(),
		kind:        o.enum("kind", declaredOutput, stateEffect),
		semantic:    o.id("semantic_id"),
		node:        o.id("node_id"),
		resource:    o.id("resource_id"),
		access:      o.enum("access", "read", "write", "read_write"),
		participant: o.number("participant_index", 32),
		offset:      o.number("logical_offset_bytes", 64),
		length:      o.number("length_bytes", 64),
		element:     o.openEnum("element_type", elementTypes),
		digest:      o.digest("raw_sha256"),
	}
}
