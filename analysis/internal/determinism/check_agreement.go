package determinism

import (
	"slices"

	"veloq-lsp/diagnostics"
)

// checkAgreement checks what all the executions of a case must share. Where they disagree,
// it blames those outside the largest group, so that one odd execution is one diagnostic wherever it stands.
func (c *checker) checkAgreement(t *testCase) {
	all := t.executions.items[:min(len(t.executions.items), maxExecutions)] // Grouping is quadratic.
	c.checkInitialization(t.identity, all)

	usual, odd := dissent(all, func(e *execution) bool { return e.restore.known },
		func(a, b *execution) bool { return a.restore.v == b.restore.v })
	for _, e := range odd {
		c.report(restoreMismatch.At(e.restore.at, "%s was restored from other bytes than %s", e, usual).
			WithRelated(related(usual.restore.at, "the restore digest of %s", usual)))
	}

	usual, odd = dissent(all, func(e *execution) bool { return e.canonical != nil }, sameTopology)
	for _, e := range odd {
		c.report(topologyDifference(e, usual))
	}

	usual, odd = dissent(all, func(e *execution) bool { return e.mode.is(modeReplay) && e.shapeKnown() },
		func(a, b *execution) bool { return shapeDifference(a, b) == nil })
	for _, e := range odd {
		d := shapeDifference(e, usual)
		c.report(replayShape.At(d.here, "%s and %s differ in %s", e, usual, d.what).WithRelated(related(d.there, "the same in %s", usual)))
	}
}

func (e *execution) String() string {
	if !e.id.known {
		return "an execution without a valid id"
	}
	return e.id.v
}

// dissent groups the executions that can be judged, and returns the first of the largest group and all outside it.
func dissent(all []*execution, judged func(*execution) bool, same func(a, b *execution) bool) (usual *execution, odd []*execution) {
	var groups [][]*execution
	for _, e := range all {
		if !judged(e) {
			continue
		}
		if i := slices.IndexFunc(groups, func(g []*execution) bool { return same(g[0], e) }); i >= 0 {
			groups[i] = append(groups[i], e)
		} else {
			groups = append(groups, []*execution{e})
		}
	}
	if len(groups) < 2 {
		return nil, nil
	}
	slices.SortStableFunc(groups, func(a, b []*execution) int { return len(b) - len(a) })
	return groups[0][0], slices.Concat(groups[1:]...)
}

func (c *checker) checkInitialization(declared identity, all []*execution) {
	for i, key := range identityKeys {
		odd := slices.DeleteFunc(slices.Clone(all), func(e *execution) bool { return !e.identity[i].differs(declared[i]) })
		if len(odd) > 1 && len(odd) == len(all) && !slices.ContainsFunc(odd, func(e *execution) bool { return e.identity[i].differs(odd[0].identity[i]) }) {
			c.report(initializationMismatch.At(declared[i].at, "all %d executions started from another %s than this", len(odd), key).
				WithRelated(related(odd[0].identity[i].at, "that of %s", odd[0])))
			continue
		}
		for _, e := range odd {
			c.report(initializationMismatch.At(e.identity[i].at, "%s started from another %s than the case declares", e, key).
				WithRelated(related(declared[i].at, "the case's %s", key)))
		}
	}
}

func sameTopology(a, b *execution) bool {
	return slices.CompareFunc(a.canonical, b.canonical, compareKeys) == 0
}

// topologyDifference describes the first witness that only one of two executions has.
func topologyDifference(e, usual *execution) diagnostics.Diagnostic {
	ours, theirs := e.canonical, usual.canonical
	for len(ours) > 0 && len(theirs) > 0 && compareKeys(ours[0], theirs[0]) == 0 {
		ours, theirs = ours[1:], theirs[1:]
	}
	switch {
	case len(ours) > 0 && len(theirs) > 0 && ours[0].String() == theirs[0].String():
		return witnessTopology.At(ours[0].semantic.at, "%s and %s witness %s with different keys", e, usual, ours[0]).
			WithRelated(related(theirs[0].semantic.at, "the witness of %s", usual))
	case len(theirs) == 0 || len(ours) > 0 && compareKeys(ours[0], theirs[0]) < 0:
		return witnessTopology.At(ours[0].semantic.at, "%s has a witness that %s lacks: %s", e, usual, ours[0]).
			WithRelated(related(usual.witnesses.key, "the witnesses of %s", usual))
	}
	return witnessTopology.At(e.witnesses.key, "%s lacks a witness that %s has: %s", e, usual, theirs[0]).
		WithRelated(related(theirs[0].semantic.at, "the witness of %s", usual))
}
