package determinism

import (
	"cmp"

	"veloq-lsp/diagnostics"
)

// A difference is the first field in which two replays differ.
type difference struct {
	what        string
	here, there diagnostics.Span
}

func differenceOf[T comparable](what string, a, b value[T]) *difference {
	if !a.differs(b) {
		return nil
	}
	return &difference{what, a.at, b.at}
}

func listDifference[T any](what string, a, b list[T], differ func(a, b T) *difference) *difference {
	if len(a.items) != len(b.items) {
		return &difference{"the number of " + what, a.key, b.key}
	}
	for i := range a.items {
		if d := differ(a.items[i], b.items[i]); d != nil {
			return d
		}
	}
	return nil
}

// shapeKnown reports whether enough of a replay was read to compare its shape.
func (e *execution) shapeKnown() bool {
	return e.boundaries.whole && e.segments.complete(func(s *segment) bool { return s.commands.whole })
}

// shapeDifference compares what all replays of a case must share, and returns nil if they do.
func shapeDifference(a, b *execution) *difference {
	return cmp.Or(
		differenceOf("compute_path_requirement", a.requirement, b.requirement),
		differenceOf("reusable_program_fingerprint", a.program, b.program),
		listDifference("boundaries", a.boundaries, b.boundaries, func(a, b text) *difference { return differenceOf("a boundary", a, b) }),
		segmentsDifference(a, b),
	)
}

func segmentsDifference(a, b *execution) *difference {
	return listDifference("replayed segments", a.segments, b.segments, func(a, b *segment) *difference {
		return cmp.Or(
			differenceOf("a segment's physical_command_index", a.index, b.index),
			differenceOf("a segment's reusable_program_fingerprint", a.program, b.program),
			differenceOf("a segment's reusable_executable_fingerprint", a.executable, b.executable),
			listDifference("a segment's logical commands", a.commands, b.commands, logicalDifference),
		)
	})
}

func logicalDifference(a, b *command) *difference {
	return cmp.Or(
		differenceOf("a logical command's ordinal", a.index, b.index),
		differenceOf("a logical command's node_id", a.node, b.node),
		differenceOf("a logical command's native_op_id", a.op, b.op),
		differenceOf("a logical command's batching_form", a.form, b.form),
		differenceOf("a logical command's participant_count", a.participants, b.participants),
		differenceOf("a logical command's token_count", a.tokens, b.tokens),
		differenceOf("a logical command's compute_dispatch_count", a.dispatches, b.dispatches),
		differenceOf("a logical command's transfer_command_count", a.transfers, b.transfers),
		differenceOf("a logical command's reusable_graph_node_count", a.graphs, b.graphs),
	)
}
