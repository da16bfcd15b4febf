package lowering

import (
	"regexp"
	"slices"
	"strings"
)

// A nodeTrace is the nodes that a node was made from, each with those that it was made from in turn.
type nodeTrace []*origin

type origin struct {
	Name    string    `json:"name"`
	Target  string    `json:"target"`
	Pass    string    `json:"pass_name"`
	Action  string    `json:"action"`
	GraphID int64     `json:"graph_id"`
	Sources nodeTrace `json:"sources,omitempty"`

	parent number
}

// maxTraceDepth keeps a tree within what JSON readers nest. Real chains have a few items for each export.
const maxTraceDepth = 200

// rebuild undoes ExecuTorch's flattening: depth first, each item before its sources, and siblings reversed.
// An orphan, whose parent is not on the path that leads to it, starts a tree of its own.
func rebuild(items []*origin) (trace nodeTrace, orphans []*origin) {
	var path []*origin
	for _, item := range items {
		depth := len(path)
		for depth > 0 && (item.parent.v == -1 || path[depth-1].GraphID != item.parent.v) {
			depth--
		}
		if depth == 0 && item.parent.v != -1 && known(item.parent.at) {
			orphans = append(orphans, item)
		}
		if depth = min(depth, maxTraceDepth); depth == 0 {
			trace = append(trace, item)
		} else {
			path[depth-1].Sources = append(path[depth-1].Sources, item)
		}
		path = append(path[:depth], item)
	}
	slices.Reverse(trace)
	for _, item := range items {
		slices.Reverse(item.Sources)
	}
	return trace, orphans
}

// operatorTarget matches aten.add.Tensor, also inside "<EdgeOpOverload: aten.add.Tensor>: schema = …".
var operatorTarget = regexp.MustCompile(`^(?:<\w+: )?(\w+\.\w+\.\w+)(?:$|>)`)

// operator returns "" for a target that is no operator, such as the Python method that a strict export starts from.
func (o *origin) operator() string {
	if m := operatorTarget.FindStringSubmatch(o.Target); m != nil {
		return m[1]
	}
	return ""
}

// original returns the oldest operator of the first chain that has one.
func (t nodeTrace) original() string {
	for _, o := range t {
		if older := o.Sources.original(); older != "" {
			return older
		}
		if operator := o.operator(); operator != "" {
			return operator
		}
	}
	return ""
}

var transposingTarget = regexp.MustCompile(`permute|\btranspose|aten\.t(_copy|_)?\.`)

// transposes reports whether any earlier form of the node reordered dimensions.
func (t nodeTrace) transposes() bool {
	return slices.ContainsFunc(t, func(o *origin) bool {
		target, _, _ := strings.Cut(o.Target, ": schema") // A schema may have an argument named transposed.
		return transposingTarget.MatchString(target) || o.Sources.transposes()
	})
}
