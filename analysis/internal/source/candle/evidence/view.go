package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

type object = map[string]any

// The three views of a node share these fields. What is unknown is null in all of them.
type nodeCosts struct {
	ID        string  `json:"id"`
	ParentID  *string `json:"parent_id"`
	Kind      string  `json:"kind"`
	Self      uint64  `json:"host_self_time_ns"`
	Total     uint64  `json:"host_total_time_ns"`
	Allocated *uint64 `json:"allocated_bytes"`
	Peak      *uint64 `json:"peak_live_bytes"`
}

type nodeDetails struct {
	Start      uint64         `json:"start_ns"`
	Timings    []DeviceTiming `json:"device_timings"`
	DenseBytes *uint64        `json:"dense_bytes"`
}

type traceNode struct {
	nodeCosts
	nodeDetails
	Label      string    `json:"label"`
	ShortLabel string    `json:"short_label"`
	SelfRatio  float64   `json:"host_self_ratio"`
	Shape      *[]uint64 `json:"shape"`
	DType      *string   `json:"dtype"`
	Device     *string   `json:"device"`
	Residual   *uint64   `json:"residual_bytes"`
}

type costItem struct {
	nodeCosts
	nodeDetails
	Name string `json:"name"`
}

type treeItem struct {
	nodeCosts
	Name      string  `json:"name"`
	SelfRatio float64 `json:"host_self_ratio"`
}

type traceEdge struct {
	ID string `json:"id"`
	Edge
}

type gradientItem struct {
	Parameter
	State       State        `json:"state"`
	Norm        *float64     `json:"norm"`
	Family      *string      `json:"family"`
	Expectation *Expectation `json:"expectation"`
}

// View returns the candle-graph/viewer/6 payload, as JSON.
func (p *Packet) View() ([]byte, error) {
	g := cmp.Or(p.Graph, &Graph{})
	nodes, costs, tree := viewNodes(g)
	edges := make([]traceEdge, len(g.Edges))
	for i, e := range g.Edges {
		edges[i] = traceEdge{e.From + "->" + e.To, e}
	}
	gpu := object{}
	for name, value := range p.GPU.Members {
		gpu[name] = value
	}
	gpu["correlation_capability"], gpu["provenance_capability"] = p.Capabilities[canCorrelate], p.Capabilities[canBind]

	return JSON(object{
		"schema":       "candle-graph/viewer/6",
		"default_view": "evidence",
		"summary": object{
			"entrypoint": p.Provenance.Entrypoint, "phase": p.Provenance.Phase,
			"outer_wall_time_ns": p.WallTime(), "logical_peak_live_bytes": p.PeakLiveBytes(),
			"capture_complete": p.Health.Complete, "structurally_valid": p.Health.Valid,
		},
		"views": object{
			"trace":        object{"nodes": nodes, "edges": edges},
			"span_costs":   object{"items": costs},
			"measurements": object{"tensor_stats": p.TensorStats, "gradients": viewGradients(g, p.Provenance.Contract.Manifest)},
			"memory":       p.Memory,
			"evidence": object{
				"provenance": p.Provenance, "health": p.Health, "capabilities": p.Capabilities,
				"findings": p.Findings, "facts": p.Facts, "gaps": p.Gaps, "tensors": g.Tensors,
			},
			"gpu": gpu,
		},
		"span_tree": tree,
	})
}

// JSON writes values of this package as the crate does: an empty list is [], and a map's keys are sorted.
func JSON(value any) ([]byte, error) { return json.Marshal(value, json.Deterministic(true)) }

// shortName returns what follows the last :: of a Rust path.
func shortName(name string) string {
	if i := strings.LastIndex(name, "::"); i >= 0 {
		return name[i+len("::"):]
	}
	return name
}

func viewNodes(g *Graph) (nodes []traceNode, costs []costItem, tree []treeItem) {
	for _, n := range g.Nodes {
		shared := nodeCosts{n.ID, n.ParentID, n.Kind, n.Self, n.Total, n.Allocated, n.Peak}
		details := nodeDetails{n.Start, n.Timings, n.DenseBytes}
		ratio := 0.0
		if n.Total > 0 {
			ratio = float64(n.Self) / float64(n.Total)
		}
		nodes = append(nodes, traceNode{shared, details, n.Name, shortName(n.Name), ratio, n.Shape, n.DType, n.Device, n.Residual})
		costs = append(costs, costItem{shared, details, n.Name})
		if n.isScope() {
			tree = append(tree, treeItem{shared, n.Name, ratio})
		}
	}
	slices.SortStableFunc(costs, func(a, b costItem) int { return cmp.Compare(b.Total, a.Total) })
	return nodes, costs, tree
}

func viewGradients(g *Graph, contract *GradientContract) []gradientItem {
	families := contract.Membership()
	items := make([]gradientItem, len(g.Gradients))
	for i, gradient := range g.Gradients {
		items[i] = gradientItem{Parameter: gradient.Parameter, State: gradient.State, Norm: gradient.Norm}
		if family, ok := families[gradient.Parameter]; ok {
			items[i].Family = &family.Name
			if family.Expectation != "" {
				items[i].Expectation = &family.Expectation
			}
		}
	}
	return items
}
