package resolve

import (
	"context"
	"math/bits"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// best returns the index of the best profile of a set that is not empty.
func (s profileSet) best() int { return bits.TrailingZeros64(uint64(s)) }

// A contender is a node that has candidates.
type contender struct {
	*NodePlan
	candidates []*Verdict // In id order. All claim the same resources, in the same order.
}

// selectProviders picks one candidate per node, so that nodes which share a value agree on its profile.
//
// Most resources end up with the same profile whatever is picked. Those are settled first; only the
// contested ones link nodes into groups, and each group is then searched on its own.
func (r *resolver) selectProviders(ctx context.Context) {
	possible := make([]profileSet, len(r.resources)) // By resource: what some assignment may leave it.
	for i := range possible {
		possible[i] = 1<<len(r.profiles) - 1
	}
	contenders := r.narrow(possible)
	budget := searchBudget
	contested := findContested(contenders, possible)
	for _, group := range groupByResource(contenders, contested) {
		s := search{ctx: ctx, group: group, possible: possible, contested: contested, profiles: len(r.profiles), budget: &budget}
		s.run()
	}
	for _, node := range r.plan.Nodes {
		if node.Selected != nil {
			for _, claim := range node.Selected.claims {
				possible[claim.resource.index] &= claim.profiles
			}
		}
	}
	for _, resource := range r.resources {
		if set := possible[resource.index]; set != 0 {
			resource.Profile = r.profiles[set.best()]
		}
	}
	for _, node := range r.plan.Nodes {
		if node.Selected != nil {
			r.explainSelection(node, possible)
		}
	}
}

// narrow leaves each resource the profiles that every node has some candidate for, and returns the nodes that have any.
func (r *resolver) narrow(possible []profileSet) (contenders []contender) {
	narrowedBy := make([]*NodePlan, len(possible))
	for _, node := range r.plan.Nodes {
		var candidates []*Verdict
		for _, verdict := range node.Verdicts {
			if verdict.IsCandidate() {
				candidates = append(candidates, verdict)
			}
		}
		if candidates == nil {
			continue
		}
		viable := slices.DeleteFunc(slices.Clone(candidates), func(v *Verdict) bool {
			return slices.ContainsFunc(v.claims, func(c claim) bool { return c.profiles&possible[c.resource.index] == 0 })
		})
		if len(viable) == 0 {
			r.reportConflict(node, candidates[0], possible, narrowedBy)
			continue
		}
		for i, first := range viable[0].claims {
			var accepted profileSet
			for _, candidate := range viable {
				accepted |= candidate.claims[i].profiles
			}
			if index := first.resource.index; possible[index]&^accepted != 0 {
				possible[index] &= accepted
				narrowedBy[index] = node
			}
		}
		contenders = append(contenders, contender{node, viable})
	}
	return contenders
}

func (r *resolver) reportConflict(n *NodePlan, candidate *Verdict, possible []profileSet, narrowedBy []*NodePlan) {
	for _, claim := range candidate.claims {
		resource, place := claim.resource, n.place("operation_id")
		if claim.profiles == 0 {
			n.report(storageConflict, place, "%s binds %s twice, with no profile in common", candidate.Provider.ID, resource.ID)
			return
		}
		if left := possible[resource.index]; claim.profiles&left == 0 {
			n.report(storageConflict, place, "%s needs %s for %s, but earlier nodes leave it only %s",
				candidate.Provider.ID, human.List(r.profilesOf(claim.profiles)), resource.ID, human.List(r.profilesOf(left))).
				note(narrowedBy[resource.index].place("id"), "this node shares the resource")
			return
		}
	}
}

// findContested marks the resources whose profile depends on which candidates are picked.
func findContested(contenders []contender, possible []profileSet) []bool {
	contested := make([]bool, len(possible))
	for _, node := range contenders {
		for _, candidate := range node.candidates {
			for _, claim := range candidate.claims {
				// A candidate that accepts nothing that is possible is never picked, so it contests nothing.
				if all := possible[claim.resource.index]; claim.profiles&all != all && claim.profiles&all != 0 {
					contested[claim.resource.index] = true
				}
			}
		}
	}
	return contested
}

// groupByResource splits the nodes into groups that share no contested resource, each in program order.
func groupByResource(contenders []contender, contested []bool) (groups [][]contender) {
	parent := make([]int, len(contenders))
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	lastUser := map[*Resource]int{}
	for i, node := range contenders {
		parent[i] = i
		for _, claim := range node.candidates[0].claims {
			if contested[claim.resource.index] {
				if other, ok := lastUser[claim.resource]; ok {
					parent[root(other)] = root(i)
				}
				lastUser[claim.resource] = i
			}
		}
	}
	numbers := make([]int, len(contenders)) // By root: one more than its group's index.
	for i, node := range contenders {
		number := &numbers[root(i)]
		if *number == 0 {
			groups = append(groups, nil)
			*number = len(groups)
		}
		groups[*number-1] = append(groups[*number-1], node)
	}
	return groups
}

// explainSelection records why the other candidates could not have been picked, and warns of an unmet preference.
func (r *resolver) explainSelection(n *NodePlan, chosen []profileSet) {
	for _, verdict := range n.Verdicts {
		var refused []string
		for _, claim := range verdict.claims {
			if claim.profiles&(1<<chosen[claim.resource.index].best()) == 0 {
				refused = append(refused, claim.resource.ID)
			}
		}
		if refused != nil {
			verdict.Storage = storageReason(refused, "does not accept the profile chosen for %s", human.List(Set(refused...)))
		}
	}
	if n.Reason() != Fallback {
		return
	}
	place, preferred := n.place("preferred_provider"), n.preferred()
	if preferred != nil {
		n.report(SelectionFallback, place, "the preferred provider %s, so %s runs instead", preferred.Objection(), n.Selected.Provider.ID).
			withRejections().Profiles = preferred.wanted
	} else if !r.Catalog.Partial {
		n.report(SelectionFallback, place, "%s %s, so %s runs instead", n.Node.Preferred, notRegistered, n.Selected.Provider.ID).about(n.Node.Preferred)
	}
}

// preferred returns the verdict on the node's preferred provider, or nil if the operation has no such provider.
func (n *NodePlan) preferred() *Verdict {
	for _, verdict := range n.Verdicts {
		if verdict.Provider.ID == n.Node.Preferred {
			return verdict
		}
	}
	return nil
}

// The reasons for a selection.
const (
	Deterministic = "deterministic_compatible"
	Preferred     = "preferred_compatible"
	Fallback      = "fallback_from_preferred"
)

// Reason says why a node has the provider that it has, or is empty if it has none.
func (n *NodePlan) Reason() string {
	switch {
	case n.Selected == nil:
		return ""
	case n.Node.Preferred == "":
		return Deterministic
	case n.Node.Preferred == n.Selected.Provider.ID:
		return Preferred
	}
	return Fallback
}
