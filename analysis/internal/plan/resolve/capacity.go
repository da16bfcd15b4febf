package resolve

import (
	"cmp"
	"math"
	"sort"
)

// A Capacity says how many tokens a plan has room for. Ferrum has no such figures.
type Capacity struct {
	// KVBytesPerToken is what one token adds to all states that grow with the context, before any window.
	KVBytesPerToken uint64 `json:"kv_bytes_per_token"`
	// FittingTokens counts the tokens of the sequences that fit at full length, and of one shorter sequence beside them.
	FittingTokens uint64 `json:"fitting_tokens"`
	// LongestSequence is the longest context at which one sequence fits. Only a caller that can plan the program
	// at other contexts knows it, so Resolve leaves it nil.
	LongestSequence *uint64 `json:"longest_sequence_tokens,omitzero"`
}

// measureCapacity needs FittingSequences. Tokens is the most that a step has.
func (m *Memory) measureCapacity(tokens uint64) (capacity Capacity) {
	var context uint64
	for _, pool := range m.Pools {
		for _, resource := range pool.resources {
			if resource.Demand.Kind != ByTokens || resource.Lifetime != PerSequence && resource.Lifetime != PerRequest {
				continue
			}
			context = max(context, resource.maximumTokens)
			if resource.Usage == StateUsage {
				capacity.KVBytesPerToken = sum(capacity.KVBytesPerToken, resource.Demand.PerToken)
			}
		}
	}

	// Held is all but the shorter sequence itself, with workspaces that have room for it.
	whole, held := m.FittingSequences, m.Static
	for _, pool := range m.Pools {
		held = sum(held, pool.largest(whole+1, tokens).Total(whole))
	}
	shorter := sort.Search(int(min(context, math.MaxInt32)), func(fewer int) bool {
		load := held
		for _, pool := range m.Pools {
			one := pool.load(func(r *Resource) uint64 {
				return r.rounded(r.Demand.largest(1, min(uint64(fewer)+1, cmp.Or(r.maximumTokens, tokens))))
			})
			load = sum(load, one.Request, one.Sequence)
		}
		return load > m.Usable
	})
	capacity.FittingTokens = sum(product(whole, context), uint64(shorter))
	return capacity
}
