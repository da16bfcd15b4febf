package determinism

import (
	"cmp"
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/diagnostics"
)

// A value is one field of the file. One that is not known was missing or malformed. That is reported
// already, so no rule judges it: is, isNot and differs are all false of it.
type value[T comparable] struct {
	v     T // Zero if null.
	at    diagnostics.Span
	known bool
	null  bool
}

type (
	text   = value[string]
	number = value[uint64]
)

func (a value[T]) set() bool      { return a.known && !a.null }
func (a value[T]) is(v T) bool    { return a.set() && a.v == v }
func (a value[T]) isNot(v T) bool { return a.known && !a.is(v) }

func (a value[T]) differs(b value[T]) bool {
	return a.known && b.known && (a.v != b.v || a.null != b.null)
}

// A list is an array of the file. An item that could not be read keeps its place, with nothing known of it.
type list[T any] struct {
	items []T
	key   diagnostics.Span // Where to report a fault of the list as a whole.
	whole bool             // No item was lost to a syntax error, so what it lacks is truly absent.
}

func (l list[T]) empty() bool { return l.whole && len(l.items) == 0 }

// complete reports whether the list is whole and known holds of every item.
func (l list[T]) complete(known func(T) bool) bool {
	for _, item := range l.items {
		if !known(item) {
			return false
		}
	}
	return l.whole
}

// A testCase is one plan, run several times on the same input.
type testCase struct {
	id               text
	version          number
	phase, partition text
	participants     number
	tokens           [3]list[number] // Immediate, start and end.
	identity         identity
	initialState     text
	targets          list[*target]
	executions       list[*execution]
	comparisons      list[*comparison]
	firstMismatch    text
}

// An identity is the digests of what an execution starts from, in the order of identityKeys.
type identity [3]text

var identityKeys = [3]string{"input_sha256", "rng_sha256", "initial_state_sha256"}

// A target is the nodes that one provider runs.
type target struct {
	at                    diagnostics.Span
	operation, provider   text
	contract, equivalence text
	nodes                 list[text]
}

type comparison struct {
	at                diagnostics.Span
	kind, left, right text
	ordinal           number
	relation          text
	firstMismatch     text
}

type execution struct {
	at                               diagnostics.Span
	id, mode, requirement            text
	program, restore                 text
	identity                         identity
	submission, attributedSubmission text
	boundaries                       list[text]
	commands                         list[*command]
	segments                         list[*segment]
	witnesses                        list[*witness]

	// canonical holds the witnesses in canonical order. It is nil unless all their keys are known.
	canonical []*witness
}

// A command is a physical command, or a logical one, which has no phase or path.
type command struct {
	at                            diagnostics.Span
	index                         number
	node, phase, path, op, form   text
	participants, tokens          number
	dispatches, transfers, graphs number
	waits                         number // 0 where the collector does not write it.
}

func (c *command) computes(path string) bool { return c.phase.is(phaseCompute) && c.path.is(path) }

// A segment is the logical commands that one replayed physical command stands for.
type segment struct {
	index               number
	program, executable text
	commands            list[*command]

	physical *command // The command that index names, if there is one.
}

// A witness is the digest of the bytes that one node wrote for one participant.
type witness struct {
	at                                     diagnostics.Span
	kind, semantic, node, resource, access text
	participant, offset, length            number
	element, digest                        text
}

// keyed reports whether all of the witness's key is known: every field but the digest.
func (w *witness) keyed() bool {
	return w.kind.known && w.semantic.known && w.node.known && w.resource.known && w.access.known &&
		w.participant.known && w.offset.known && w.length.known && w.element.known
}

// compareKeys gives the canonical order of witnesses.
func compareKeys(a, b *witness) int {
	return cmp.Or(
		strings.Compare(a.kind.v, b.kind.v),
		strings.Compare(a.semantic.v, b.semantic.v),
		strings.Compare(a.node.v, b.node.v),
		strings.Compare(a.resource.v, b.resource.v),
		strings.Compare(a.access.v, b.access.v),
		cmp.Compare(a.participant.v, b.participant.v),
		cmp.Compare(a.offset.v, b.offset.v),
		cmp.Compare(a.length.v, b.length.v),
		strings.Compare(a.element.v, b.element.v),
	)
}

// The spellings that rules depend on.
const (
	modeEager  = "eager"
	modeReplay = "replay"

	pathEager    = "eager"
	pathReplayed = "replayed"
	phaseCompute = "compute"

	eagerOnly      = "eager_only"
	replayedOnly   = "replayed_only"
	withBoundaries = "replayed_with_declared_eager_boundaries"

	declaredOutput = "declared_output"
	stateEffect    = "state_effect"

	eagerEager   = "eager_eager"
	eagerReplay  = "eager_replay"
	replayReplay = "replay_replay"

	ineligible      = "ineligible"
	eagerEquivalent = resolve.Replayable
)

var comparisonKinds = []string{eagerEager, eagerReplay, replayReplay}

var elementSizes = map[string]uint64{"bool": 1, "u8": 1, "i8": 1, "f16": 2, "bf16": 2, "u32": 4, "i32": 4, "f32": 4}
