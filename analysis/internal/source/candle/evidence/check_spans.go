package evidence

import (
	"cmp"
	"slices"

	"veloq-lsp/diagnostics"
)

func (c *checker) checkSpans() {
	if n := c.counts.RootSpans; n > 1 || n == 0 && c.hasAll(kindSpanStart) {
		c.raise(codeRootCount, c.second(func(s *span) bool { return s.Parent == nil }), "kind", "expected exactly one root span, found %d", n)
	}
	if n := c.counts.MeasuredSpans; c.complete() && (n > 1 || n == 0 && c.hasAll(kindSpanStart)) {
		c.raise(codeMeasurementCount, c.second(func(s *span) bool { return s.Measured }), "kind", "expected exactly one measured region, found %d", n)
	}
	cyclic := c.cyclicSpans()
	for _, s := range c.spans {
		switch {
		case s.closing != nil:
		case !c.complete():
			c.raise(c.excusable(codeOpenSpan), s.Place, "id", "span `%s` was interrupted", s.ID)
		case c.hasAll(kindSpanEnd):
			c.raise(codeOpenSpan, s.Place, "id", "span `%s` was not closed", s.ID)
		}
		switch parent := c.parent(s); {
		case parent == nil && s.Parent != nil && c.hasAll(kindSpanStart):
			c.raise(codeUnknownParent, s.Place, "parent_id", "span `%s` refers to missing parent `%s`", s.ID, *s.Parent)
		case parent != nil && s.closing != nil && escapes(s.interval(), parent):
			c.raise(codeChildOutside, s.Place, "start_ns", "span `%s` lies outside parent `%s`", s.ID, parent.ID).outside(s.interval(), parent)
		}
		if cyclic[s] {
			c.raise(codeSpanCycle, s.Place, "parent_id", "span `%s` participates in a parent cycle", s.ID)
		}
	}
}

// second returns the second span of the file that has a property which one should have, or else the meta record.
func (c *checker) second(has func(*span) bool) Place {
	var places []Place
	for _, s := range c.spans {
		if has(s) {
			places = append(places, s.Place)
		}
	}
	if len(places) < 2 {
		return c.meta.Place
	}
	slices.SortFunc(places, func(a, b Place) int { return cmp.Compare(a.At.Start, b.At.Start) })
	return places[1]
}

func (s *stream) parent(child *span) *span {
	if child.Parent == nil {
		return nil
	}
	return s.spanByID[*child.Parent]
}

// cyclicSpans tells of each span whether a walk up from it meets a span twice.
func (s *stream) cyclicSpans() map[*span]bool {
	cyclic := make(map[*span]bool, len(s.spans))
	var path []*span
	for _, at := range s.spans {
		path = path[:0]
		for ; at != nil; at = s.parent(at) {
			if _, met := cyclic[at]; met {
				break
			}
			cyclic[at] = true // As it will be, if this walk comes back to it.
			path = append(path, at)
		}
		verdict := cyclic[at]
		for _, walked := range path {
			cyclic[walked] = verdict
		}
	}
	return cyclic
}

// escapes reports whether an interval is known to leave a span, which may be nil.
func escapes(i interval, s *span) bool { return s != nil && s.closing != nil && !s.interval().holds(i) }

func (i *Issue) outside(inner interval, outer *span) {
	i.hint("it takes %d..%d ns, and `%s` %d..%d ns", inner.start, inner.end, outer.ID, outer.Start, outer.interval().end).
		see(outer.Place, "the enclosing span")
}

// checkEvents checks that what is recorded in a span lies in one, and measures something.
func (c *checker) checkEvents() {
	needSpan := func(what, id string, record Place) {
		if c.spanByID[id] == nil && c.hasAll(kindSpanStart) {
			c.raise(codeUnknownSpan, record, "span_id", "%s evidence refers to missing span `%s`", what, id)
		}
	}
	// The stream has these by time.
	memory := slices.SortedFunc(pointers(c.memory), func(a, b *memoryEvent) int { return cmp.Compare(a.At.Start, b.At.Start) })
	for o := range pointers(c.ops) {
		needSpan("operation", o.Span, o.Place)
	}
	for t := range pointers(c.tensors) {
		needSpan("tensor", t.Span, t.Place)
	}
	for t := range pointers(c.stats) {
		needSpan("tensor stats", t.Span, t.Place)
	}
	for _, m := range memory {
		needSpan("memory", m.Span, m.Place)
	}
	for i := range pointers(c.intervals) {
		needSpan("device interval", i.Span, i.Place)
	}

	for i := range pointers(c.intervals) {
		if i.Duration == 0 {
			c.raise(codeEmptyInterval, i.Place, "duration_ns", "device interval for `%s` has zero duration", i.Span)
		}
	}
	for o := range pointers(c.ops) {
		if took, s := lasting(o.Start, o.Duration), c.spanByID[o.Span]; escapes(took, s) {
			c.raise(codeOperationOutside, o.Place, "timestamp_ns", "operation `%s` lies outside span `%s`", o.Name, o.Span).outside(took, s)
		}
	}
	for _, m := range memory {
		if instant, s := lasting(m.Time, 0), c.spanByID[m.Span]; escapes(instant, s) {
			c.raise(codeMemoryOutside, m.Place, "timestamp_ns", "memory event for storage `%s` lies outside span `%s`", m.Storage, m.Span).outside(instant, s)
		}
	}
	for _, s := range c.samples {
		if cmp.Or(s.Used, s.Free, s.Reserved, s.Capacity) == nil {
			c.raise(codeEmptySample, s.Place, "", "device-memory sample for `%s` contains no measurements", s.Device)
		}
	}
}

func (c *checker) checkEdges() {
	if len(c.edges) == 0 {
		return
	}
	tensors := c.tensorIDs()
	for _, edge := range c.edges {
		if edge.call != nil {
			c.checkCall(edge.call)
			continue
		}
		switch e := edge.data; {
		case e.From == "" || e.To == "":
			c.raise(codeEmptyEndpoint, e.Place, "", "data-edge tensor IDs cannot be empty")
		case (!tensors[e.From] || !tensors[e.To]) && c.hasAll(kindOp, kindTensor):
			member := "from_tensor"
			if tensors[e.From] {
				member = "to_tensor"
			}
			c.raise(codeUnknownEdgeTensor, e.Place, member, "data edge `%s` -> `%s` refers to unknown tensor evidence", e.From, e.To)
		}
	}
}

func (c *checker) checkCall(e *callEdge) {
	raise := func(code diagnostics.Code, member, format string, args ...any) *Issue {
		return c.raise(code, e.Place, member, "call edge `%s` -> `%s` "+format, append([]any{e.From, e.To}, args...)...)
	}
	from, to := c.spanByID[e.From], c.spanByID[e.To]
	if from == nil || to == nil {
		member := "from_span"
		if from != nil {
			member = "to_span"
		}
		if c.hasAll(kindSpanStart) {
			raise(codeUnknownEdgeSpan, member, "refers to a missing span")
		}
		return
	}
	if c.parent(to) != from {
		raise(codeEdgeHierarchy, "from_span", "does not match the span hierarchy").see(to.Place, "the span that is called")
	}
	if end := to.closing; end != nil && end.Duration != e.Duration {
		raise(codeEdgeDuration, "host_duration_ns", "reports %d ns but the span reports %d ns", e.Duration, end.Duration).
			see(end.Place, "the span's end")
	}
}

// checkNodeIDs finds spans whose ids are those that the graph gives to an operation or a tensor.
// The crate has no issue for it, but refuses to go on.
func (c *checker) checkNodeIDs() {
	check := func(id string) {
		if s := c.spanByID[id]; s != nil {
			c.raise(codeDuplicateNodeID, s.Place, "id", "the id `%s` is also that of an operation or a tensor in the graph", id)
		}
	}
	if !c.complete() || slices.ContainsFunc(c.issues, func(i Issue) bool { return i.Severity == diagnostics.Error }) {
		return // It builds no graph then.
	}
	for _, id := range c.opIDs() {
		check(id)
	}
	for _, id := range sortedKeys(c.tensorIDs()) {
		check(tensorNodeID(id))
	}
}
