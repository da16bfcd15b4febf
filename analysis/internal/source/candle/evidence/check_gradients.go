package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

func (c *checker) checkGradients() {
	ids := set[string]{}
	for g := range pointers(c.gradients) {
		if blank(g.ID) {
			c.raise(codeEmptyEventID, g.Place, "event_id", "gradient event IDs must not be empty")
		}
		if blank(g.Root) || blank(g.Key) {
			c.raise(codeEmptyParameter, g.Place, "", "gradient roots and parameter keys must not be empty")
		}
		if ids.again(g.ID) {
			c.raise(codeDuplicateEventID, g.Place, "event_id", "gradient event ID %s occurs more than once", quote(g.ID))
		}
		if !g.consistent() {
			c.raise(codeStateNorm, g.Place, "state", "gradient %s state `%s` is inconsistent with norm %s", g.quoted(), g.State, optionalFloat(g.Norm)).
				hint("present takes a norm above 0, zero takes 0.0, and the other states take none")
		}
	}

	declared := &c.meta.Contract
	switch contract := declared.Manifest; {
	case c.lost[kindMeta] || contract == nil && declared.Gradients != Complete:
	case contract == nil:
		c.raise(codeContractMissing, declared.Place, "gradients", "complete gradient coverage requires an exact gradient contract")
	case declared.Gradients != Complete:
		c.raise(codeContractCoverage, declared.Place, "gradients", "an exact gradient contract requires complete declared gradient coverage")
	default:
		if flaw := contract.flaw(); flaw != nil {
			issue := c.raise(codeContractInvalid, flaw.object, flaw.member, "%s", flaw.message)
			if flaw.member == "manifest_sha256" {
				issue.hint("the parameters listed give %s", contract.ComputeDigest())
			}
			return
		}
		c.checkManifest(contract)
		for _, tally := range contract.Tally(c.observedGradients()) {
			c.checkFamily(tally)
		}
	}
}

func (g *Gradient) consistent() bool {
	switch g.State {
	case Present:
		return g.Norm != nil && *g.Norm > 0
	case Zero:
		return g.Norm != nil && *g.Norm == 0 && !math.Signbit(*g.Norm)
	}
	return g.Norm == nil
}

func (s *stream) observedGradients() []Gradient {
	gradients := make([]Gradient, len(s.gradients))
	for i, event := range s.gradients {
		gradients[i] = event.Gradient
	}
	return gradients
}

// checkManifest checks that each parameter of the contract, and no other, has one record.
func (c *checker) checkManifest(contract *GradientContract) {
	records := map[Parameter][]Place{}
	for _, g := range c.gradients {
		records[g.Parameter] = append(records[g.Parameter], g.Place)
	}
	expected := contract.Membership()
	for _, p := range slices.SortedFunc(maps.Keys(records), func(a, b Parameter) int {
		return cmp.Or(cmp.Compare(a.Root, b.Root), cmp.Compare(a.Key, b.Key))
	}) {
		places := records[p]
		if len(places) > 1 {
			c.raise(codeDuplicateKey, places[1], "key", "gradient %s occurs %d times; expected exactly once", p.quoted(), len(places)).
				see(places[0], "its first record")
		}
		if _, ok := expected[p]; !ok {
			c.raise(codeUndeclaredKey, places[0], "key", "gradient %s is absent from the manifest", p.quoted())
		}
	}
	for _, e := range contract.Expected {
		if records[e.Parameter] == nil && c.hasAll(kindGradient) {
			c.raise(c.excusable(codeMissingKey), e.Place, "", "manifest gradient %s was not captured", e.quoted())
		}
	}
}

func (c *checker) checkFamily(t *Tally) {
	// blame returns the first member that is at fault, and else the family itself.
	blame := func(faulty func(State) bool) Place {
		if i := slices.IndexFunc(t.Seen, func(g *Gradient) bool { return faulty(g.State) }); i >= 0 {
			return t.Seen[i].Place
		}
		return t.Place
	}
	const declared = "the family's expectation"
	name, present := quote(t.Name), t.States[Present]
	if n := t.States[NonFinite]; n > 0 {
		c.raise(codeFamilyNonFinite, blame(func(s State) bool { return s == NonFinite }), "state",
			"gradient family %s contains %d non-finite gradients", name, n).
			hint("the verb `gradients` lists them")
	}
	lacking := blame(func(s State) bool { return s != Present })
	switch judged := len(t.Seen) == t.Members || c.complete() && c.hasAll(kindGradient); {
	case t.Leaks():
		c.raise(codeFamilyLeakage, blame(func(s State) bool { return s != Missing }), "state",
			"inactive gradient family %s has %d attached gradients", name, t.Attached()).see(t.Place, declared)
	case !t.Short() || !judged:
	case t.Expectation == Active:
		c.raise(codeActiveBelow, lacking, "state",
			"active gradient family %s has %d present gradients; requires at least %d", name, present, t.MinPresent).see(t.Place, declared)
	default:
		c.raise(codeConditionalBelow, lacking, "state",
			"data-conditional gradient family %s was attached but has %d present gradients; requires at least %d", name, present, t.MinPresent).
			see(t.Place, declared)
	}
}
