package determinism

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

const minPerKind, maxPerKind = 5, 32

// maxRecomputed bounds the work on a file that repeats comparisons far beyond what any case may have.
const maxRecomputed = 1024

func (c *checker) checkComparisons(t *testCase) []outcome {
	c.checkRecorded(t.firstMismatch)
	c.checkKinds(t)

	byID := map[string]*execution{}
	for _, e := range slices.Backward(t.executions.items) { // Of two with one id, the first counts.
		if e.id.known {
			byID[e.id.v] = e
		}
	}
	allNamed := t.executions.complete((*execution).named) && !t.executions.empty()
	ids := slices.Sorted(maps.Keys(byID))
	used := map[string]bool{}
	find := func(id text) *execution {
		if !id.known {
			return nil
		}
		used[id.v] = true
		if byID[id.v] == nil && allNamed {
			d := comparisonReference.At(id.at, "there is no execution %s", id.v)
			if meant, ok := spelling.Nearest(id.v, ids[:min(len(ids), maxExecutions)]); ok {
				d = d.WithHint("did you mean %s?", meant)
			}
			c.report(d)
		}
		return byID[id.v]
	}

	outcomes := make([]outcome, len(t.comparisons.items))
	seen := map[[3]string]diagnostics.Span{}
	for i, recorded := range t.comparisons.items {
		o := &outcomes[i]
		*o = outcome{comparison: recorded, leftRun: find(recorded.left), rightRun: find(recorded.right)}
		c.checkRecorded(recorded.firstMismatch)
		c.checkPair(o, seen)
		if i < maxRecomputed {
			o.recompute()
		}
		// The other failures are reported once, on the execution that stands apart.
		if o.failure == &witnessMismatch {
			c.report(o.mismatchDiagnostic())
		}
	}

	if !t.comparisons.empty() && t.comparisons.complete(func(c *comparison) bool { return c.left.known && c.right.known }) {
		for _, e := range t.executions.items {
			if e.id.known && !used[e.id.v] {
				c.report(unusedExecution.At(e.id.at, "no comparison uses %s", e))
			}
		}
	}
	return outcomes
}

func (c *checker) checkRecorded(firstMismatch text) {
	if firstMismatch.set() {
		c.report(recordedMismatch.At(firstMismatch.at, "the file records a mismatch: %s", quote(firstMismatch.v)))
	}
}

// checkKinds checks which kinds of comparison there are, and how many of each.
func (c *checker) checkKinds(t *testCase) {
	if !t.comparisons.complete(func(c *comparison) bool { return c.kind.known }) {
		return
	}
	equivalence := t.equivalence()
	var absent []string
	for _, kind := range comparisonKinds {
		ofKind := slices.DeleteFunc(slices.Clone(t.comparisons.items), func(c *comparison) bool { return c.kind.v != kind })
		switch n := len(ofKind); {
		case n == 0 && (kind == eagerEager || equivalence.is(eagerEquivalent)):
			absent = append(absent, kind)
		case n == 0:
		case kind != eagerEager && equivalence.is(ineligible):
			c.report(comparisonKind.At(ofKind[0].kind.at, "providers that are ineligible for replay allow only %s, not %s", eagerEager, kind).
				WithRelated(related(equivalence.at, "the targets' replay_equivalence")))
		case n < minPerKind || n > maxPerKind:
			c.report(comparisonCount.At(t.comparisons.key, "a case has %d to %d %s comparisons, not %d", minPerKind, maxPerKind, kind, n))
		}
		if d, ok := c.misnumbering(comparisonOrdinal, "the "+kind+" ordinal", pluck(ofKind, func(c *comparison) number { return c.ordinal })); ok {
			c.report(d)
		}
	}
	if len(absent) > 0 {
		c.report(comparisonKind.At(t.comparisons.key, "there is no comparison of the kind %s", strings.Join(absent, " or ")))
	}
}

// equivalence returns the replay_equivalence that the targets agree on, if they do.
func (t *testCase) equivalence() text {
	if len(t.targets.items) == 0 {
		return text{}
	}
	first := t.targets.items[0].equivalence
	if slices.ContainsFunc(t.targets.items, func(t *target) bool { return t.equivalence.differs(first) }) {
		return text{}
	}
	return first
}

// checkPair checks that a comparison is of two different executions, in the modes of its kind, and is new.
func (c *checker) checkPair(o *outcome, seen map[[3]string]diagnostics.Span) {
	if !o.kind.known || !o.left.known || !o.right.known {
		return
	}
	key := [3]string{o.kind.v, o.left.v, o.right.v}
	if first, again := seen[key]; again {
		c.report(comparisonReference.At(o.left.at, "%s is compared with %s twice", o.left.v, o.right.v).WithRelated(related(first, "the first time")))
	} else if o.left.v == o.right.v {
		c.report(comparisonReference.At(o.right.at, "%s is compared with itself", o.left.v))
	} else {
		seen[key] = o.left.at
	}

	leftMode, rightMode, _ := strings.Cut(o.kind.v, "_")
	leftWrong := o.leftRun != nil && o.leftRun.mode.isNot(leftMode)
	rightWrong := o.rightRun != nil && o.rightRun.mode.isNot(rightMode)
	switch {
	case leftWrong && rightWrong && o.kind.is(eagerReplay):
		c.report(comparisonMode.At(o.left.at, "in %s the eager execution is on the left", eagerReplay).WithFix("Swap the executions",
			diagnostics.Edit{Span: o.left.at, Text: `"` + o.right.v + `"`}, diagnostics.Edit{Span: o.right.at, Text: `"` + o.left.v + `"`}))
	case leftWrong:
		c.report(comparisonMode.At(o.left.at, "%s needs the mode %s on the left, but %s is %s", o.kind.v, leftMode, o.leftRun, o.leftRun.mode.v))
	case rightWrong:
		c.report(comparisonMode.At(o.right.at, "%s needs the mode %s on the right, but %s is %s", o.kind.v, rightMode, o.rightRun, o.rightRun.mode.v))
	}
}

// mismatchDiagnostic stands on the claim that proved false, and points at the witnesses that disprove it.
func (o *outcome) mismatchDiagnostic() diagnostics.Diagnostic {
	d := witnessMismatch.At(cmp.Or(o.relation.at, opening(o.at)), "%s and %s differ in %s of %s witnesses; %s diverged first",
		o.leftRun, o.rightRun, human.Count(o.differing), human.Count(o.compared), o.earliest.left.node.v).
		WithHint("the first in canonical order, which Ferrum reports, is %s", o.first.left)
	for _, m := range slices.Compact([]mismatch{o.earliest, o.first}) {
		d = d.WithRelated(related(m.left.digest.at, "%s in %s", m.left, o.leftRun)).
			WithRelated(related(m.right.digest.at, "%s in %s", m.right, o.rightRun))
	}
	return d
}
