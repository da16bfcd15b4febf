package ingest

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A node is a call path: an index of a recording's nodes. 0 is the empty path.
type node int32

// nodes interns call paths, so that an event names its whole context with one number.
type nodes struct {
	list  []nodeInfo
	byKey map[nodeKey]node
	ids   []int64 // Of each path: a hash of all of it, on which ranks agree.
}

type nodeKey struct {
	parent node
	label  uint32 // The name, then four bits of type and one for backward.
}

type nodeInfo struct {
	parent   node
	name     Text
	typ      tables.Type
	backward bool
	inCall   bool // It or an ancestor is an operator or a launch call.
	depth    int16

	// A program repeats itself, so the child that followed the latest one last time spares most events the map.
	latest   node // The child that was last asked for.
	follower node // The sibling that was last asked for after this one.
}

// child returns the path that goes on from parent with one more event.
func (r *recording) child(parent node, name Text, typ tables.Type, backward bool) node {
	n := &r.nodes
	if n.list == nil {
		n.list, n.ids, n.byKey = []nodeInfo{{}}, []int64{0}, map[nodeKey]node{}
	}
	latest := n.list[parent].latest
	found := n.list[latest].follower
	if info := &n.list[found]; found == 0 || info.parent != parent || info.name != name || info.typ != typ || info.backward != backward {
		if found = r.findChild(parent, name, typ, backward); found == parent {
			return parent
		}
		n.list[latest].follower = found
	}
	n.list[parent].latest = found
	return found
}

// findChild looks a path up, or adds it. Past the limit of nesting or of memory it returns parent.
func (r *recording) findChild(parent node, name Text, typ tables.Type, backward bool) node {
	n, tag := &r.nodes, uint32(typ)<<1
	if backward {
		tag++
	}
	key := nodeKey{parent, uint32(name)<<5 | tag}
	if found, ok := n.byKey[key]; ok {
		return found
	}
	above := n.list[parent]
	if above.depth >= maxNesting || !r.withinLimit() {
		return parent
	}
	for ancestor := parent; ancestor != 0 && (typ.IsCall() || typ == tables.Annotation); ancestor = n.list[ancestor].parent {
		if n.list[ancestor].name == name {
			r.texts.at(name).nests = true
		}
	}
	n.byKey[key] = node(len(n.list))
	n.list = append(n.list, nodeInfo{
		parent: parent, name: name, typ: typ, backward: backward,
		inCall: above.inCall || typ.IsCall(), depth: above.depth + 1,
	})
	n.ids = append(n.ids, int64(mix(mix(uint64(n.ids[parent])+uint64(tag))^uint64(r.texts.at(name).id))>>1|1))
	return node(len(n.list) - 1)
}

func (n *nodes) id(path node) int64 {
	if path == 0 {
		return 0
	}
	return n.ids[path]
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
