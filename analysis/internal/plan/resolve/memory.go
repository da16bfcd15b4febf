package resolve

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"slices"
	"sort"

	"veloq-lsp/analysis/internal/human"
)

const maxResources = 65536

// Wide is a number of bytes that may not fit in 64 bits. In JSON it is a decimal string.
type Wide struct{ *big.Int }

// MarshalJSON writes Ferrum's form.
func (w Wide) MarshalJSON() ([]byte, error) { return compact(w.String()) }

func (w Wide) add(bytes, times uint64) {
	term := new(big.Int).SetUint64(bytes)
	w.Add(w.Int, term.Mul(term, new(big.Int).SetUint64(times)))
}

// An Allocation is memory that is held for as long as the plan.
type Allocation struct {
	ID          string      `json:"resource_id"`
	Bytes       uint64      `json:"size_bytes"`
	Alignment   uint64      `json:"alignment_bytes"`
	Usage       Usage       `json:"usage"`
	ElementType ElementType `json:"element_type"`
}

// A Memory is the memory plan.
type Memory struct {
	DeviceCapacity uint64 `json:"device_capacity_bytes"`
	PolicyCapacity uint64 `json:"policy_capacity_bytes"`
	Reserve        uint64 `json:"reserve_bytes"`
	Usable         uint64 `json:"usable_capacity_bytes"`
	Sequences      uint64 `json:"maximum_active_sequences"`
	Static         uint64 `json:"static_bytes"`
	Load                  // For one token of one request.
	Runnable       uint64 `json:"minimum_runnable_request_bytes"`
	Ceiling        Wide   `json:"theoretical_ceiling_bytes"`

	// FullLoad is the bytes held with every sequence at its longest and every step at its widest.
	// Ferrum has no such figure: it defers the requests that do not fit.
	FullLoad uint64 `json:"full_load_bytes"`
	Largest  Load   `json:"-"` // What FullLoad is made of.
	// FittingSequences is the largest ceiling on sequences whose full load fits.
	FittingSequences uint64 `json:"fitting_sequences"`
	Capacity         `json:"-"`

	Allocations []*Allocation `json:"static_allocations"`
	Pools       []*Pool       `json:"dynamic_pools"`

	placements map[*Component]placement
}

// Minimum returns the bytes needed to run one token of one request.
func (m *Memory) Minimum() uint64 { return sum(m.Static, m.Runnable) }

// WeightBytes returns the part of the static bytes that is weights.
func (m *Memory) WeightBytes() (bytes uint64) {
	for _, allocation := range m.Allocations {
		if allocation.Usage == Weights {
			bytes += allocation.Bytes
		}
	}
	return bytes
}

// planMemory returns nil if the sizes cannot be worked out. That they do not fit is only reported.
func (r *resolver) planMemory(ctx context.Context) *Memory {
	policy := &r.Policy
	m := &Memory{
		DeviceCapacity: r.Catalog.Device.MemoryBytes, PolicyCapacity: policy.CapacityBytes, Reserve: policy.ReserveBytes,
		Usable: policy.CapacityBytes - policy.ReserveBytes, Sequences: policy.Sequences, Ceiling: Wide{new(big.Int)},
	}
	r.layOutWeights(m)
	r.demandResources()
	if count := len(m.Allocations) + len(r.resources); count > maxResources {
		r.problems.add(tooManyResources, keyAt(r.Program.Origin, "blocks"), "the plan has %d resources, and the limit is %d", count, maxResources)
	}
	var dynamic []*Resource
	for _, resource := range r.resources {
		switch {
		case resource.Largest(policy.Sequences, policy.Tokens) == overflowed:
			r.problems.add(sizeOverflow, at(resource.origin), "the bytes of %s do not fit in 64 bits", resource.ID)
		case resource.Lifetime == PerPlan:
			m.Allocations = append(m.Allocations, &Allocation{resource.ID, resource.Least(), resource.Alignment, resource.Usage, resource.ElementType})
		default:
			dynamic = append(dynamic, resource)
		}
	}
	if r.problems.hasError() {
		return nil
	}
	slices.SortFunc(m.Allocations, func(a, b *Allocation) int { return cmp.Compare(a.ID, b.ID) })
	for _, allocation := range m.Allocations {
		allocation.Bytes = roundUp(allocation.Bytes, allocation.Alignment)
		m.Static = sum(m.Static, allocation.Bytes)
	}
	m.Ceiling.add(m.Static, 1)
	m.Pools = groupPools(ctx, dynamic, newOrder(r.plan.Nodes))
	m.FullLoad = m.Static
	for _, pool := range m.Pools {
		r.measure(m, pool)
		m.Load, m.FullLoad = m.plus(pool.Load), sum(m.FullLoad, pool.FullLoad)
		m.Ceiling.Add(m.Ceiling.Int, pool.Ceiling.Int)
		m.Ceiling.add(pool.Reusable, 1)
	}
	m.Runnable = m.Total(1)
	if m.FullLoad == overflowed || slices.ContainsFunc(m.Pools, func(p *Pool) bool { return p.Reusable == overflowed }) {
		r.problems.add(sizeOverflow, keyAt(policy.Origin, "memory"), "the bytes of the whole plan do not fit in 64 bits")
	}
	if r.problems.hasError() {
		return nil
	}
	m.FittingSequences = m.fittingSequences(policy.Tokens)
	m.Capacity = m.measureCapacity(policy.Tokens)
	r.checkFit(m)
	return m
}

// measure works out the figures of a pool, and adds its largest load to the plan's.
func (r *resolver) measure(m *Memory, pool *Pool) {
	policy := &r.Policy
	pool.Load = pool.load((*Resource).Least)
	largest := pool.largest(policy.Sequences, policy.Tokens)
	pool.FullLoad = largest.Total(policy.Sequences)
	m.Largest = m.Largest.plus(largest)
	pool.Ceiling = Wide{new(big.Int)}
	for _, resource := range pool.resources {
		pool.Ceiling.add(resource.Largest(policy.Sequences, policy.Tokens), policy.Sequences)
	}
	for i, bucket := range policy.Buckets {
		var beyond *Resource
		bucket.Pages = max(bucket.Pages, 1)
		load := pool.load(func(resource *Resource) uint64 {
			if resource.Lifetime != PerStep && resource.Lifetime != PerInvocation {
				return 0
			}
			bytes, ok := resource.Demand.at(bucket.Shape)
			if !ok || resource.maximumTokens != 0 && bucket.Tokens > resource.maximumTokens {
				beyond = cmp.Or(beyond, resource)
			}
			return resource.rounded(bytes)
		})
		if beyond != nil {
			r.problems.add(policyBucket, policy.bucketPlace(i), "the bucket is above the largest shape of %s", beyond.ID)
		}
		pool.Reusable = sum(pool.Reusable, product(policy.Lanes, load.Total(0)))
	}
}

// fittingSequences bisects, as the full load never falls when sequences are added.
func (m *Memory) fittingSequences(tokens uint64) uint64 {
	limit := uint64(math.MaxUint32)
	if each := sum(m.Request, m.Sequence); each > 0 {
		limit = min(limit, m.Usable/each)
	}
	return uint64(sort.Search(int(limit), func(fewer int) bool {
		sequences, load := uint64(fewer)+1, m.Static
		for _, pool := range m.Pools {
			load = sum(load, pool.largest(sequences, tokens).Total(sequences))
		}
		return load > m.Usable
	}))
}

func (r *resolver) checkFit(m *Memory) {
	capacity, usable := at(r.Policy.Origin, "memory", "capacity_bytes"), human.Bytes(m.Usable)
	over := func(bytes uint64) string { return human.Bytes(bytes - m.Usable) }
	switch {
	case m.Static > m.Usable:
		r.problems.add(StaticExceeds, capacity, "the weights and other static memory take %s, which is %s over the usable %s", human.Bytes(m.Static), over(m.Static), usable)
	case m.Minimum() > m.Usable:
		r.problems.add(MinimumExceeds, capacity, "one token of one request takes %s with the weights, which is %s over the usable %s", human.Bytes(m.Minimum()), over(m.Minimum()), usable)
	case m.FullLoad > m.Usable:
		problem := r.problems.add(FullLoadExceeds, r.Policy.SequencesPlace(), "the full load is %s, which is %s over the usable %s", human.Bytes(m.FullLoad), over(m.FullLoad), usable)
		if problem.hint("the most sequences that fit at full length is %d", m.FittingSequences); m.FittingSequences == 0 {
			problem.hint("not even one sequence fits at full length; shorten the context, or schedule fewer tokens")
		}
	}
}
