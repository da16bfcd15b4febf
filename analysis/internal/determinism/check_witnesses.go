package determinism

import (
	"fmt"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
)

const maxWitnesses = 131072

func (w *witness) String() string {
	return fmt.Sprintf("%s of %s for participant %d", w.semantic.v, w.node.v, w.participant.v)
}

func (c *checker) checkWitnesses(e *execution, s scope) {
	witnesses := e.witnesses
	if witnesses.empty() || len(witnesses.items) > maxWitnesses {
		c.report(witnessCount.At(witnesses.key, "an execution has 1 to %s witnesses, not %s", human.Count(maxWitnesses), human.Count(len(witnesses.items))))
	}
	witnessed := map[string]bool{}
	for _, w := range witnesses.items {
		c.checkWitness(w, s)
		witnessed[w.node.v] = true
	}
	keyed := slices.DeleteFunc(slices.Clone(witnesses.items), func(w *witness) bool { return !w.keyed() })
	c.checkRepeats(keyed)
	if i := firstDescent(keyed, compareKeys); i > 0 {
		d := witnessOrder.At(keyed[i].semantic.at, "%s must come before %s", keyed[i], keyed[i-1]).
			WithHint("witnesses ascend by every field but the digest, and strings compare bytewise")
		if e.canonical != nil {
			d = withSorting(c, d, "Sort the witnesses", keyed, func(w *witness) diagnostics.Span { return w.at }, compareKeys)
		}
		c.report(d)
	}

	if len(e.canonical) == 0 {
		return // What seems to be lacking may be in a witness that could not be read.
	}
	if !e.hasWitness(declaredOutput) {
		c.report(noOutputWitness.At(witnesses.key, "no witness is a %s", declaredOutput))
	}
	if nodes := lacking(s, witnessed); len(nodes) > 0 {
		c.report(notWitnessed.At(witnesses.key, "there is no witness of %s", some(nodes)))
	}
	if s.participants.known {
		c.checkEveryParticipant(e.canonical, s.participants.v)
	}
}

func (e *execution) hasWitness(kind string) bool {
	return slices.ContainsFunc(e.witnesses.items, func(w *witness) bool { return w.kind.is(kind) })
}

func (c *checker) checkWitness(w *witness, s scope) {
	switch {
	case w.kind.is(declaredOutput) && w.access.isNot("write"):
		c.report(witnessAccess.At(w.access.at, "a %s has the access write, not %s", declaredOutput, w.access.v))
	case w.kind.is(stateEffect) && w.access.is("read"):
		c.report(witnessAccess.At(w.access.at, "a %s has the access write or read_write, not read", stateEffect))
	}
	if size := elementSizes[w.element.v]; w.length.is(0) {
		c.report(witnessLength.At(w.length.at, "the witness covers no bytes"))
	} else if size > 0 && w.length.v%size != 0 {
		c.warn(witnessLength.At(w.length.at, "%d bytes are no whole number of %s elements, which have %d each", w.length.v, w.element.v, size))
	}
	if w.participant.known && s.participants.known && w.participant.v >= s.participants.v {
		c.report(witnessParticipant.At(w.participant.at, "there is no participant %d in a case of %d", w.participant.v, s.participants.v).
			WithRelated(related(s.participants.at, "the case's participants")))
	}
	c.checkTargeted(w.node, s)
}

// A subject is what a witness is of: its key without the participant and the byte range.
type subject struct{ kind, semantic, node, resource, access, element string }

func (w *witness) subject() subject {
	return subject{w.kind.v, w.semantic.v, w.node.v, w.resource.v, w.access.v, w.element.v}
}

func (c *checker) checkRepeats(witnesses []*witness) {
	type key struct {
		subject
		participant uint64
	}
	seen := make(map[key]*witness, len(witnesses))
	for _, w := range witnesses {
		k := key{w.subject(), w.participant.v}
		if first := seen[k]; first != nil {
			c.report(witnessDuplicate.At(w.semantic.at, "%s is witnessed twice", w).WithRelated(related(first.semantic.at, "the first witness")))
		} else {
			seen[k] = w
		}
	}
}

// checkEveryParticipant needs a count of at most maxParticipants.
func (c *checker) checkEveryParticipant(witnesses []*witness, count uint64) {
	present := map[subject]uint64{} // A bit for each participant.
	for _, w := range witnesses {
		present[w.subject()] |= 1 << w.participant.v
	}
	for _, w := range witnesses {
		bits, first := present[w.subject()]
		delete(present, w.subject())
		var absent []string
		for p := uint64(0); first && p < count; p++ {
			if bits&(1<<p) == 0 {
				absent = append(absent, strconv.FormatUint(p, 10))
			}
		}
		if len(absent) > 0 {
			c.report(witnessParticipant.At(w.semantic.at, "%s of %s has no witness for participant %s", w.semantic.v, w.node.v, some(absent)))
		}
	}
}
