package evidence

import "slices"

// An Activation is an operation of the measured region whose output is an activation.
type Activation struct {
	ID         string  `json:"id"` // Of its node, or of its span if that is an op span with nothing else in it.
	Name       string  `json:"name"`
	Duration   uint64  `json:"observed_host_duration_ns"`
	DenseBytes *uint64 `json:"dense_output_bytes,omitzero"`
}

// activations finds the operations that wrote a tensor, or allocated a storage, of the category activation.
func (s *stream) activations(g *Graph, logical *Logical) []Activation {
	var tops []*Node
	for _, span := range s.measured() {
		tops = append(tops, g.Node(span.ID))
	}
	inside := g.subtrees(tops...)

	marked := set[string]{}
	for t := range pointers(s.tensors) {
		if t.Category == activation {
			marked[t.ID] = true
		}
	}
	allocators := s.activationAllocators(logical)
	opsInSpan := map[string]int{}
	for o := range pointers(s.ops) {
		opsInSpan[o.Span]++
	}

	var found []Activation
	for i, id := range s.opIDs() {
		o := &s.ops[i]
		span := s.spanByID[o.Span]
		if span == nil || !inside[g.Node(span.ID)] || !allocators[o] && (o.Output == nil || !marked[*o.Output]) {
			continue
		}
		if span.Kind == OpNode && opsInSpan[span.ID] == 1 {
			id = span.ID
		}
		found = append(found, Activation{ID: id, Name: o.Name, Duration: o.Duration, DenseBytes: o.DenseBytes})
	}
	return found
}

// activationAllocators returns the operations to which an activation's storage can be traced.
// A storage points to the operations of its span in two ways, by their output and by their name.
// One way must single an operation out, and the other must not speak against it.
func (s *stream) activationAllocators(logical *Logical) set[*op] {
	if logical == nil {
		return nil
	}
	type key struct{ span, text string }
	byOutput, byName := map[key][]*op{}, map[key][]*op{}
	for o := range pointers(s.ops) {
		byName[key{o.Span, o.Name}] = append(byName[key{o.Span, o.Name}], o)
		if o.Output != nil {
			byOutput[key{o.Span, *o.Output}] = append(byOutput[key{o.Span, *o.Output}], o)
		}
	}
	allocators := set[*op]{}
	for l := range pointers(logical.Lifetimes) {
		if l.Category != activation {
			continue
		}
		var writers, named []*op
		for _, tensor := range l.Tensors {
			writers = append(writers, byOutput[key{l.Span, tensor}]...)
		}
		if l.OpName != nil {
			named = byName[key{l.Span, *l.OpName}]
		}
		switch {
		case len(writers) == 1 && (len(named) == 0 || writers[0].Name == *l.OpName):
			allocators[writers[0]] = true
		case len(named) == 1 && (len(writers) == 0 || slices.Contains(writers, named[0])):
			allocators[named[0]] = true
		}
	}
	return allocators
}
