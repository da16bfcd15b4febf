package resolve

import (
	"cmp"
	"context"
	"slices"
)

// A PoolKey is what the resources of a pool have in common.
type PoolKey struct {
	Version     Version     `json:"version"`
	Profile     Profile     `json:"profile"`
	Usage       Usage       `json:"usage"`
	ElementType ElementType `json:"element_type"`
	Layout      string      `json:"logical_layout_fingerprint"`
	Alignment   uint64      `json:"alignment_bytes"`
}

// A Load is the bytes held for each lifetime: by one request, one sequence, one step and the invocations at their peak.
type Load struct {
	Request    uint64 `json:"minimum_request_bytes"`
	Sequence   uint64 `json:"minimum_sequence_bytes"`
	Step       uint64 `json:"minimum_step_bytes"`
	Invocation uint64 `json:"minimum_invocation_peak_bytes"`
}

func (l Load) plus(other Load) Load {
	return Load{sum(l.Request, other.Request), sum(l.Sequence, other.Sequence), sum(l.Step, other.Step), sum(l.Invocation, other.Invocation)}
}

// Total returns the bytes held with this many sequences, each from a request of its own.
func (l Load) Total(sequences uint64) uint64 {
	return sum(product(sequences, sum(l.Request, l.Sequence)), l.Step, l.Invocation)
}

// How the invocations of a pool share memory.
const (
	noInvocations = "no_invocation_resources"
	totalOrder    = "total_order_reuse"
	concurrent    = "conservative_concurrent"
)

// A Pool is the dynamic resources that can reuse one another's memory.
type Pool struct {
	ID          string   `json:"pool_id"`
	Key         PoolKey  `json:"compatibility"`
	ResourceIDs []string `json:"resource_ids"`
	Load                 // For one token of one request.
	Ceiling     Wide     `json:"theoretical_ceiling_bytes"`
	Reusable    uint64   `json:"reusable_workspace_ceiling_bytes"`
	Liveness    string   `json:"invocation_liveness_mode"`
	FullLoad    uint64   `json:"full_load_bytes"`

	resources []*Resource
	slots     [][]*Resource // The step resources; those of one slot are never live together.
}

// groupPools returns the pools of the resources, sorted by id.
func groupPools(ctx context.Context, resources []*Resource, order *order) (pools []*Pool) {
	byKey := map[PoolKey]*Pool{}
	for _, resource := range resources {
		key := PoolKey{FirstVersion, resource.Profile, resource.Usage, resource.ElementType, resource.layout, resource.Alignment}
		pool := byKey[key]
		if pool == nil {
			pool = &Pool{ID: key.id(), Key: key}
			byKey[key] = pool
			pools = append(pools, pool)
		}
		pool.resources = append(pool.resources, resource)
		pool.ResourceIDs = append(pool.ResourceIDs, resource.ID)
	}
	slices.SortFunc(pools, func(a, b *Pool) int { return cmp.Compare(a.ID, b.ID) })
	for _, pool := range pools {
		slices.Sort(pool.ResourceIDs)
		slices.SortFunc(pool.resources, func(a, b *Resource) int {
			if byUse := cmp.Or(a.firstUser.Index-b.firstUser.Index, a.lastUser.Index-b.lastUser.Index); byUse != 0 {
				return byUse
			}
			return cmp.Compare(a.ID, b.ID)
		})
		pool.assignSlots(ctx, order)
		pool.findLiveness(order)
	}
	return pools
}

// assignSlots lets each token-scaled activation take the first slot whose members are all done with before it starts.
// A member starts after the one before it ends, so only the last needs asking.
func (p *Pool) assignSlots(ctx context.Context, order *order) {
	var freeIn []*wake // By slot: the nodes that can reuse it. Nil if it is never shared.
	for _, resource := range p.resources {
		if resource.Lifetime != PerStep || ctx.Err() != nil {
			continue
		}
		var after *wake
		slot := -1
		if resource.Usage == Activations && resource.Demand.Kind == ByTokens {
			after = order.wake(resource.lastUser.Index)
			slot = slices.IndexFunc(freeIn, func(w *wake) bool { return w != nil && w.has(resource.firstUser.Index) })
		}
		if slot < 0 {
			slot, p.slots, freeIn = len(p.slots), append(p.slots, nil), append(freeIn, nil)
		}
		p.slots[slot], freeIn[slot] = append(p.slots[slot], resource), after
	}
}

// findLiveness decides whether the pool's invocations can all use the same memory.
// Binding tables never can: they are written before the first node runs.
func (p *Pool) findLiveness(order *order) {
	p.Liveness = noInvocations
	var last *NodePlan
	for _, resource := range p.resources {
		if resource.Lifetime != PerInvocation {
			continue
		}
		if p.Key.Usage == Usage(BindingTable.String()) || last != nil && !order.wake(last.Index).has(resource.firstUser.Index) {
			p.Liveness = concurrent
			return
		}
		p.Liveness, last = totalOrder, resource.firstUser
	}
}

// load returns what the pool holds if each resource has the given size.
// A node has one workspace of each usage, so an invocation has one resource in a pool.
func (p *Pool) load(size func(*Resource) uint64) (load Load) {
	for _, resource := range p.resources {
		switch {
		case resource.Lifetime == PerRequest:
			load.Request = sum(load.Request, size(resource))
		case resource.Lifetime == PerSequence:
			load.Sequence = sum(load.Sequence, size(resource))
		case resource.Lifetime == PerInvocation && p.Liveness == totalOrder:
			load.Invocation = max(load.Invocation, size(resource))
		case resource.Lifetime == PerInvocation:
			load.Invocation = sum(load.Invocation, size(resource))
		}
	}
	for _, slot := range p.slots {
		var largest uint64
		for _, resource := range slot {
			largest = max(largest, size(resource))
		}
		load.Step = sum(load.Step, largest)
	}
	return load
}

// largest returns what the pool holds with every resource at its maximum shape.
func (p *Pool) largest(sequences, tokens uint64) Load {
	return p.load(func(r *Resource) uint64 { return r.Largest(sequences, tokens) })
}
