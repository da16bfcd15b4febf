package evidence

import (
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// Health is the verdict on a capture.
type Health struct {
	Valid    bool    `json:"structurally_valid"` // No issue is an error.
	Complete bool    `json:"capture_complete"`
	Issues   []Issue `json:"issues"`
	Counts   Counts  `json:"coverage"`
}

// An Issue is one finding of the health checks.
type Issue struct {
	Place
	Severity diagnostics.Severity `json:"severity" enum:"error warning"`
	Code     string               `json:"code"` // In snake case, without a prefix.
	Message  string               `json:"message"`

	Hint    string                `json:"-"`
	Related []diagnostics.Related `json:"-"`
	// Fault marks an issue that stands for one of the capture's faults.
	Fault bool `json:"-"`
}

// Counts are the numbers of records of each sort.
type Counts struct {
	Spans           uint64 `json:"spans"`
	ClosedSpans     uint64 `json:"closed_spans"`
	RootSpans       uint64 `json:"root_spans"`
	MeasuredSpans   uint64 `json:"measured_spans"`
	Operations      uint64 `json:"operations"`
	Tensors         uint64 `json:"tensors"`
	MemoryEvents    uint64 `json:"memory_events"`
	MemorySamples   uint64 `json:"device_memory_samples"`
	DeviceIntervals uint64 `json:"device_intervals"`
	Gradients       uint64 `json:"gradients"`
	CallEdges       uint64 `json:"call_edges"`
	DataEdges       uint64 `json:"data_edges"`
	ForwardSpans    uint64 `json:"forward_spans"`
	BackwardSpans   uint64 `json:"backward_spans"`
	OptimizerSpans  uint64 `json:"optimizer_spans"`
}

// Diagnostic returns the issue as a diagnostic. A code that a newer crate has added keeps its name in the message.
func (i Issue) Diagnostic() diagnostics.Diagnostic {
	d := diagnostics.Diagnostic{
		Span: i.At, Severity: i.Severity, Message: i.Message, Hint: i.Hint, Related: i.Related,
		Code: codePrefix + strings.ReplaceAll(i.Code, "_", "-"),
	}
	if !slices.ContainsFunc(Codes, func(code diagnostics.Code) bool { return code.Name == d.Code }) {
		d.Code, d.Message = codeOtherIssue.Name, i.Code+": "+i.Message
	}
	return d
}

func issueCode(name string) string {
	return strings.ReplaceAll(strings.TrimPrefix(name, codePrefix), "-", "_")
}

func (i *Issue) hint(format string, args ...any) *Issue {
	i.Hint = fmt.Sprintf(format, args...)
	return i
}

func (i *Issue) see(place Place, message string) *Issue {
	i.Related = append(i.Related, diagnostics.Related{Span: place.At, Message: message})
	return i
}

// A checker runs the health checks. Its issues come in the crate's order, which the payload keeps.
type checker struct {
	*stream
	binder binder
	counts Counts
	issues []Issue
}

func (s *stream) complete() bool { return s.terminal != nil && s.terminal.Outcome == Complete }

func (s *stream) checkHealth(text []byte) Health {
	c := &checker{stream: s, binder: binder{text: text}, counts: s.count()}
	for _, fault := range s.faults {
		c.issues = append(c.issues, Issue{
			Place: Place{fault.Span}, Severity: fault.Severity, Code: issueCode(fault.Code), Message: fault.Message, Fault: true,
		})
	}
	c.checkProvenance()
	if end := s.terminal; end != nil && !s.complete() && end.Reason != nil {
		c.raise(codeCaptureFailed, end.Place, "reason", "%s", *end.Reason).hint("the producer ended the capture as failed")
	}
	c.checkSpans()
	c.checkEvents()
	c.checkEdges()
	c.checkStorages()
	c.checkGradients()
	c.checkPresence()
	c.checkLabels()
	c.checkNodeIDs()
	valid := !slices.ContainsFunc(c.issues, func(i Issue) bool { return i.Severity == diagnostics.Error })
	return Health{Valid: valid, Complete: s.complete(), Issues: c.issues, Counts: c.counts}
}

// raise adds an issue on one member of a record, or on all of it. The result is valid until the next call.
func (c *checker) raise(code diagnostics.Code, record Place, member, format string, args ...any) *Issue {
	if len(c.issues) > maxFaults {
		member = "" // Finding it reads the record again, and one record can have many issues.
	}
	if member != "" {
		record.At = c.binder.narrow(record.At, member)
	}
	c.issues = append(c.issues, Issue{Place: record, Severity: code.Severity, Code: issueCode(code.Name), Message: fmt.Sprintf(format, args...)})
	return &c.issues[len(c.issues)-1]
}

// excusable returns a code as a warning if the capture did not run to its end.
func (c *checker) excusable(code diagnostics.Code) diagnostics.Code {
	if !c.complete() {
		code.Severity = diagnostics.Warning
	}
	return code
}

// hasAll reports whether all records of these kinds are known, so that one's absence means something.
func (c *checker) hasAll(kinds ...string) bool { return c.terminal != nil && !c.mayLack(kinds...) }

func (s *stream) count() Counts {
	one := func(condition bool) uint64 {
		if condition {
			return 1
		}
		return 0
	}
	n := Counts{
		Spans: uint64(len(s.spans)), Operations: uint64(len(s.ops)), Tensors: uint64(len(s.tensors)),
		MemoryEvents: uint64(len(s.memory)), MemorySamples: uint64(len(s.samples)),
		DeviceIntervals: uint64(len(s.intervals)), Gradients: uint64(len(s.gradients)),
	}
	steps := map[string]*uint64{"forward": &n.ForwardSpans, "backward": &n.BackwardSpans, "optimizer": &n.OptimizerSpans}
	for _, span := range s.spans {
		n.ClosedSpans += one(span.closing != nil)
		n.RootSpans += one(span.Parent == nil)
		n.MeasuredSpans += one(span.Measured)
		if span.Step != nil {
			*steps[*span.Step]++
		}
	}
	for _, edge := range s.edges {
		n.CallEdges += one(edge.call != nil)
		n.DataEdges += one(edge.data != nil)
	}
	return n
}

// checkPresence warns of each sort of evidence that the trace has none of.
func (c *checker) checkPresence() {
	n, training := c.counts, c.meta.Phase == "train"
	for _, sort := range []struct {
		absent            bool
		code              diagnostics.Code
		kind, declaration string
		message           string
	}{
		{n.Operations == 0, codeOperationsAbsent, kindOp, "operations", "no operation evidence was captured"},
		{n.Tensors == 0, codeTensorsAbsent, kindTensor, "tensors", "no tensor checkpoints were captured"},
		{n.MemoryEvents == 0, codeLogicalAbsent, kindMemory, "logical_memory", "no logical storage events were captured"},
		{n.MemorySamples == 0, codePhysicalAbsent, kindSample, "physical_memory", "no physical device-memory samples were captured"},
		{n.DeviceIntervals == 0, codeDeviceTimingAbsent, kindInterval, "device_timing", "no device timing intervals were captured"},
		{training && n.Gradients == 0, codeGradientsAbsent, kindGradient, "gradients", "no gradient facts were captured for this training run"},
		{training && n.ForwardSpans == 0, codeForwardAbsent, kindSpanStart, "", "no forward span was tagged"},
		{training && n.BackwardSpans == 0, codeBackwardAbsent, kindSpanStart, "", "no backward span was tagged"},
		{training && n.OptimizerSpans == 0, codeOptimizerAbsent, kindSpanStart, "", "no optimizer span was tagged"},
	} {
		switch {
		case !sort.absent || !c.hasAll(sort.kind, kindMeta):
		case sort.declaration == "":
			c.raise(sort.code, c.meta.Place, "phase", "%s", sort.message)
		default:
			c.raise(sort.code, c.meta.Contract.Place, sort.declaration, "%s", sort.message)
		}
	}
}
