package determinism

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/diagnostics"
)

const (
	maxParticipants = 32
	maxExecutions   = 64
)

// A partition is one of the token shapes that evidence must cover.
type partition struct {
	phase, name  string
	participants uint64
	tokens       [3]uint64 // Immediate, start and end, for each participant.
}

var partitions = []partition{
	{"prefill", "single_token", 1, [3]uint64{1, 0, 1}},
	{"prefill", "multi_token", 1, [3]uint64{4, 0, 4}},
	{"prefill", "chunk_boundary", 1, [3]uint64{4, 4, 8}},
	{"decode", "c1", 1, [3]uint64{1, 8, 9}},
	{"decode", "multi_participant", 4, [3]uint64{1, 8, 9}},
	{"decode", "c32", 32, [3]uint64{1, 8, 9}},
}

// checkCase checks all of a case, and returns what its comparisons truly show.
func (c *checker) checkCase(t *testCase) []outcome {
	if t.version.isNot(schemaVersion) {
		c.report(wrongVersion.At(t.version.at, "schema_version is %d, but only version %d is valid evidence", t.version.v, schemaVersion).
			WithHint("collect the case again with a collector that writes version %d", schemaVersion))
	}
	sound := c.checkTokenShape(t)
	c.checkPartition(t, sound)
	c.checkTargets(t)

	s := c.scopeOf(t)
	c.checkExecutionList(t.executions)
	for _, e := range t.executions.items {
		c.checkExecution(e, s)
	}
	c.checkAgreement(t)
	c.checkStateWitness(t)
	return c.checkComparisons(t)
}

func (t *testCase) hasParticipants() bool {
	return t.participants.known && 1 <= t.participants.v && t.participants.v <= maxParticipants
}

// checkTokenShape reports whether the shape is consistent in itself.
func (c *checker) checkTokenShape(t *testCase) bool {
	before := len(c.found)
	if t.participants.known && !t.hasParticipants() {
		c.report(tokenShape.At(t.participants.at, "a case has 1 to %d participants, not %d", maxParticipants, t.participants.v))
	}
	for _, tokens := range t.tokens {
		if t.hasParticipants() && tokens.whole && t.participants.isNot(uint64(len(tokens.items))) {
			c.report(tokenShape.At(tokens.key, "the list has the length %d, but participant_count is %d", len(tokens.items), t.participants.v))
		}
	}
	starts, ends := t.tokens[1], t.tokens[2]
	for i, immediate := range t.tokens[0].items {
		if immediate.is(0) {
			c.report(tokenShape.At(immediate.at, "participant %d has no tokens", i))
		} else if i < len(starts.items) && i < len(ends.items) {
			start, end := starts.items[i], ends.items[i]
			if start.known && end.known && immediate.known && (end.v < start.v || immediate.v != end.v-start.v) {
				c.report(tokenShape.At(immediate.at, "participant %d has %d immediate tokens, but its source runs from %d to %d", i, immediate.v, start.v, end.v))
			}
		}
	}
	return len(c.found) == before
}

// checkPartition holds the shape against the partition that it names; its numbers only if they are sound.
func (c *checker) checkPartition(t *testCase, sound bool) {
	if !t.phase.known || !t.partition.known {
		return
	}
	ofPhase := slices.DeleteFunc(slices.Clone(partitions), func(p partition) bool { return p.phase != t.phase.v })
	i := slices.IndexFunc(ofPhase, func(p partition) bool { return p.name == t.partition.v })
	switch {
	case i < 0:
		c.report(wrongPartition.At(t.partition.at, "%s is no partition of %s", quote(t.partition.v), t.phase.v).
			WithHint("use %s", strings.Join(pluck(ofPhase, func(p partition) string { return p.name }), ", ")))
	case sound && !ofPhase[i].fits(t):
		p := ofPhase[i]
		c.report(wrongPartition.At(t.partition.at, "the numbers are not those of %s", p.name).
			WithHint("it has a participant_count of %d, each with the tokens from %d to %d", p.participants, p.tokens[1], p.tokens[2]))
	}
}

func (p partition) fits(t *testCase) bool {
	for i, tokens := range t.tokens {
		if slices.ContainsFunc(tokens.items, func(n number) bool { return n.isNot(p.tokens[i]) }) {
			return false
		}
	}
	return !t.participants.isNot(p.participants)
}

func (c *checker) checkTargets(t *testCase) {
	targets := t.targets.items
	if t.targets.empty() {
		c.report(targetOrder.At(t.targets.key, "the case has no coverage target"))
	}
	if t.targets.complete(func(t *target) bool { return t.operation.known && t.provider.known }) {
		c.checkTargetOrder(targets)
	}
	for _, target := range targets {
		if first := targets[0].equivalence; target.equivalence.differs(first) {
			c.report(mixedEquivalence.At(target.equivalence.at, "this target is %s, but the first is %s", target.equivalence.v, first.v).
				WithRelated(related(first.at, "the first target")))
		}
		if want := contractFingerprint(target.equivalence.v); target.equivalence.known && target.contract.isNot(want) {
			c.report(wrongContract.At(target.contract.at, "this is not the fingerprint of the contract %s", target.equivalence.v).
				WithHint("version 1.0 of that contract has %s", want))
		}
	}
}

func (c *checker) checkTargetOrder(targets []*target) {
	byID := func(a, b *target) int {
		return cmp.Or(strings.Compare(a.operation.v, b.operation.v), strings.Compare(a.provider.v, b.provider.v))
	}
	if i := firstDescent(targets, byID); i > 0 {
		d := targetOrder.At(targets[i].operation.at, "targets must ascend by operation_id and then provider_id")
		c.report(withSorting(c, d, "Sort the targets", targets, func(t *target) diagnostics.Span { return t.at }, byID))
		return
	}
	for i := 1; i < len(targets); i++ {
		if byID(targets[i-1], targets[i]) == 0 {
			c.report(targetOrder.At(targets[i].operation.at, "%s on %s is a target twice", targets[i].operation.v, targets[i].provider.v).
				WithRelated(related(targets[i-1].operation.at, "the same target")))
		}
	}
}

// contractFingerprint returns Ferrum's digest of version 1.0 of a provider's execution semantics.
func contractFingerprint(equivalence string) string {
	return resolve.Semantics{Version: resolve.FirstVersion, Replay: equivalence}.ExpectedFingerprint()
}

// scopeOf gathers the target nodes, and reports those that repeat.
func (c *checker) scopeOf(t *testCase) (s scope) {
	if t.hasParticipants() {
		s.participants = t.participants
	}
	first := map[string]diagnostics.Span{}
	var ordered []string
	for _, target := range t.targets.items {
		for _, node := range target.nodes.items {
			if at, again := first[node.v]; node.known && again {
				c.report(targetOverlap.At(node.at, "%s is covered twice", node.v).WithRelated(related(at, "first covered here")))
			} else if node.known {
				first[node.v], ordered = node.at, append(ordered, node.v)
			}
		}
	}
	if !t.targets.empty() && t.targets.complete(func(t *target) bool { return t.nodes.complete(text.set) }) {
		s.ordered, s.targets = ordered, make(map[string]bool, len(ordered))
		for _, node := range ordered {
			s.targets[node] = true
		}
	}
	return s
}

func (c *checker) checkExecutionList(executions list[*execution]) {
	if executions.empty() || len(executions.items) > maxExecutions {
		c.report(executionCount.At(executions.key, "a case has 1 to %d executions, not %d", maxExecutions, len(executions.items)))
	}
	if !executions.complete((*execution).named) {
		return
	}
	all := executions.items
	byID := func(a, b *execution) int { return strings.Compare(a.id.v, b.id.v) }
	if i := firstDescent(all, byID); i > 0 {
		d := executionOrder.At(all[i].id.at, "%s must come before %s", all[i].id.v, all[i-1].id.v)
		c.report(withSorting(c, d, "Sort the executions", all, func(e *execution) diagnostics.Span { return e.at }, byID))
		return
	}
	for i := 1; i < len(all); i++ {
		if byID(all[i-1], all[i]) == 0 {
			c.report(executionOrder.At(all[i].id.at, "two executions have the id %s", all[i].id.v).WithRelated(related(all[i-1].id.at, "the other one")))
		}
	}
}

func (e *execution) named() bool { return e.id.known }

func (c *checker) checkStateWitness(t *testCase) {
	stateless := func(e *execution) bool { return e.canonical != nil && !e.hasWitness(stateEffect) }
	if t.initialState.isNot("none") && !t.executions.empty() && t.executions.complete(stateless) {
		c.report(noStateWitness.At(t.initialState.at, "the initial state is %s, but no witness is a %s", t.initialState.v, stateEffect))
	}
}
