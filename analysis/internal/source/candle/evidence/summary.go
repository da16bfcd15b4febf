package evidence

import (
	"cmp"
	"slices"
)

// A Summary ranks the spans of the measured region.
type Summary struct {
	Entrypoint    string       `json:"entrypoint"`
	WallTime      uint64       `json:"outer_wall_time_ns"`
	SlowestHost   []HostCost   `json:"slowest_host_spans"`
	SlowestDevice []DeviceCost `json:"slowest_device_spans"`
	Heaviest      []MemoryCost `json:"heaviest_spans"`
}

// A HostCost is a span's host time, in full and clipped to the measured region.
type HostCost struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Scope       string `json:"scope"` // Time of the scope concurrent_overlap is no part of the wall time.
	Self        uint64 `json:"host_self_time_ns"`
	OverlapSelf uint64 `json:"measured_overlap_self_time_ns"`
	Total       uint64 `json:"full_duration_ns"`
	Overlap     uint64 `json:"measured_overlap_duration_ns"`
}

// A DeviceCost is a span's busy time on one device clock.
type DeviceCost struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Device string `json:"device"`
	Clock  string `json:"clock_id"`
	Busy   uint64 `json:"device_busy_ns"`
}

// A MemoryCost is what a span itself allocated.
type MemoryCost struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Allocated uint64  `json:"allocated_bytes"`
	Peak      *uint64 `json:"peak_live_bytes"`
}

// subtrees returns the nodes that are, or lie below, one of these.
func (g *Graph) subtrees(tops ...*Node) set[*Node] {
	inside := set[*Node]{}
	for _, top := range tops {
		inside[top] = true
	}
	for _, n := range g.Walk {
		if inside[n.Parent] {
			inside[n] = true
		}
	}
	return inside
}

func (g *Graph) summarize(entrypoint string, measured *Node) *Summary {
	inside, above, window := g.subtrees(measured), set[*Node]{}, measured.interval()
	for n := measured.Parent; n != nil; n = n.Parent {
		above[n] = true
	}
	s := &Summary{Entrypoint: entrypoint, WallTime: measured.Total}
	for _, n := range g.Nodes {
		if overlap := n.interval().clip(window).length(); n.isScope() && !above[n] && overlap > 0 {
			scope := "concurrent_overlap"
			if inside[n] {
				scope = "measured_subtree"
			}
			s.SlowestHost = append(s.SlowestHost, HostCost{n.ID, n.Name, scope, n.Self, subtract(overlap, n.coveredByChildren(window)), n.Total, overlap})
		}
		if !inside[n] {
			continue
		}
		for _, timing := range n.Timings {
			s.SlowestDevice = append(s.SlowestDevice, DeviceCost{n.ID, n.Name, timing.Device, timing.Clock, timing.Busy})
		}
		if n.isScope() && n.Allocated != nil {
			s.Heaviest = append(s.Heaviest, MemoryCost{n.ID, n.Name, *n.Allocated, n.Peak})
		}
	}
	s.SlowestHost = top(s.SlowestHost, func(a, b HostCost) int {
		return cmp.Or(cmp.Compare(a.OverlapSelf, b.OverlapSelf), cmp.Compare(a.Self, b.Self))
	})
	s.SlowestDevice = top(s.SlowestDevice, func(a, b DeviceCost) int { return cmp.Compare(a.Busy, b.Busy) })
	s.Heaviest = top(s.Heaviest, func(a, b MemoryCost) int { return cmp.Compare(a.Allocated, b.Allocated) })
	return s
}

// top returns the greatest few of the costs, with ties in their order.
func top[T any](costs []T, compare func(a, b T) int) []T {
	const few = 8
	slices.SortStableFunc(costs, func(a, b T) int { return compare(b, a) })
	return slices.Clone(costs[:min(len(costs), few)])
}
