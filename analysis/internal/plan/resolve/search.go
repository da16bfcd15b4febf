package resolve

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
)

// searchBudget bounds the work of all searches of a plan, in words of partial assignments made.
// The problem is NP-hard; the graph of a real model needs a few dozen words per node.
const searchBudget = 1 << 24

// A search finds the best assignment of candidates to one group of nodes. Best means, in this order:
// preferences met, earliest node first; fewest resources on worse profiles, worst first; least provider ids.
//
// It sweeps the nodes in program order. Two partial assignments that leave the same profiles to the
// resources still in use have the same futures, so only the better is kept. A resource leaves the
// comparison after its last user, when its cost is known.
type search struct {
	ctx       context.Context
	group     []contender
	possible  []profileSet
	contested []bool
	profiles  int
	budget    *int
}

// A partial assigns candidates to the nodes up to some point of the sweep.
type partial struct {
	picks *pick
	left  []profileSet // Of the open resources.
	costs []int        // The number of closed resources on each profile, worst first; the best is free.

	// The ranks of its sequences of unmet preferences and of ids, among the partials of its step.
	// They stand for those sequences, which would take ever longer to compare.
	preferences, ids int
}

// A pick is a list of choices, latest first.
type pick struct {
	verdict *Verdict
	earlier *pick
}

func (p *partial) compare(other *partial) int {
	return cmp.Or(cmp.Compare(p.preferences, other.preferences), slices.Compare(p.costs, other.costs), cmp.Compare(p.ids, other.ids))
}

// run sets the selected provider of each node, or reports why it cannot.
func (s *search) run() {
	lastUser := map[*Resource]int{}
	for i, node := range s.group {
		for _, claim := range node.candidates[0].claims {
			if s.contested[claim.resource.index] {
				lastUser[claim.resource] = i
			}
		}
	}
	var open []*Resource
	partials := []*partial{{costs: make([]int, max(s.profiles-1, 0))}}
	for i, node := range s.group {
		for _, claim := range node.candidates[0].claims {
			if s.contested[claim.resource.index] && !slices.Contains(open, claim.resource) {
				open = append(open, claim.resource)
			}
		}
		closes := func(resource *Resource) bool { return lastUser[resource] == i }
		if len(partials) > 1 || len(open) > 0 {
			const overhead = 16 // Words in a partial, apart from its slices.
			if *s.budget -= len(partials) * len(node.candidates) * (overhead + len(open) + s.profiles); *s.budget < 0 {
				node.report(selectionTooHard, node.place("operation_id"), "too many combinations of providers and storage profiles are open at this node").
					hint("shorten dynamic_storage_profile_order, or narrow the providers with required_capabilities")
				return
			}
		}
		if partials = s.step(partials, node, open, closes); len(partials) == 0 {
			node.report(storageConflict, node.place("operation_id"), "no choice of providers lets this node and those that share its values agree on their storage profiles")
			return
		}
		if open = slices.DeleteFunc(open, closes); s.ctx.Err() != nil {
			return
		}
	}
	picks := partials[0].picks // Nothing is open now, so one partial is left.
	for _, node := range slices.Backward(s.group) {
		node.Selected, picks = picks.verdict, picks.earlier
	}
}

// step extends the partials by one node, and keeps the best for each outlook.
func (s *search) step(partials []*partial, node contender, open []*Resource, closes func(*Resource) bool) (kept []*partial) {
	byOutlook := map[string]int{}
	var outlook []byte
	for _, from := range partials {
		for rank, candidate := range node.candidates {
			next := s.extend(from, candidate, open, closes)
			if next == nil {
				continue
			}
			next.ids = from.ids*len(node.candidates) + rank
			if next.preferences = 2 * from.preferences; candidate.Provider.ID != node.Node.Preferred {
				next.preferences++
			}
			outlook = outlook[:0]
			for _, set := range next.left {
				outlook = binary.AppendUvarint(outlook, uint64(set))
			}
			if i, ok := byOutlook[string(outlook)]; !ok {
				byOutlook[string(outlook)] = len(kept)
				kept = append(kept, next)
			} else if next.compare(kept[i]) < 0 {
				kept[i] = next
			}
		}
	}
	renumber(kept, func(p *partial) *int { return &p.preferences })
	renumber(kept, func(p *partial) *int { return &p.ids })
	return kept
}

// extend returns from with one more pick, or nil if that leaves a resource no profile.
func (s *search) extend(from *partial, candidate *Verdict, open []*Resource, closes func(*Resource) bool) *partial {
	for _, claim := range candidate.claims {
		if claim.profiles&s.possible[claim.resource.index] == 0 {
			return nil
		}
	}
	next := &partial{picks: &pick{candidate, from.picks}, costs: slices.Clone(from.costs)}
	charge := func(set profileSet) {
		if set != 0 && set.best() > 0 {
			next.costs[s.profiles-1-set.best()]++
		}
	}
	for i, resource := range open {
		left := s.possible[resource.index]
		if i < len(from.left) {
			left = from.left[i]
		}
		for _, claim := range candidate.claims {
			if claim.resource == resource {
				left &= claim.profiles
			}
		}
		switch {
		case left == 0:
			return nil
		case closes(resource):
			charge(left)
		default:
			next.left = append(next.left, left)
		}
	}
	for _, set := range candidate.workspaces {
		charge(set)
	}
	return next
}

// renumber makes ranks dense again, keeping their order and their ties.
func renumber(partials []*partial, rank func(*partial) *int) {
	ranks := make([]int, len(partials))
	for i, p := range partials {
		ranks[i] = *rank(p)
	}
	slices.Sort(ranks)
	for _, p := range partials {
		*rank(p), _ = slices.BinarySearch(ranks, *rank(p))
	}
}
