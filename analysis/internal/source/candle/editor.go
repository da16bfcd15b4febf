package candle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// firstLine returns the first line of a record, which in a trace is all of it.
func (d *captureDocument) firstLine(at diagnostics.Span) diagnostics.Span {
	if i := strings.IndexAny(d.text[at.Start:at.End], "\r\n"); i >= 0 {
		at.End = at.Start + i
	}
	return at
}

// hints puts on each span's line what it cost, and on each gradient's what was expected of it.
func (d *captureDocument) hints() []result.Hint {
	var hints []result.Hint
	add := func(place evidence.Place, label string) {
		if place != (evidence.Place{}) && label != "" {
			hints = append(hints, result.Hint{Offset: d.firstLine(place.At).End, Label: human.Cut(human.Plain(label), human.HintWidth)})
		}
	}
	add(d.trace.Packet.Provenance.Place, d.trace.Headline())
	for _, n := range d.trace.nodes() {
		if n.Kind != evidence.TensorNode {
			add(n.Place, costLabel(n))
		}
	}
	for _, row := range d.trace.gradientRows() {
		verdict := "✓"
		if row.verdict != verdictOK {
			verdict = "✗ " + row.verdict
		}
		if row.family.Name != "" || row.verdict != verdictOK {
			add(row.Place, human.Join(verdict, string(row.family.Expectation), row.family.Name))
		}
	}
	slices.SortFunc(hints, func(a, b result.Hint) int { return cmp.Compare(a.Offset, b.Offset) })
	return hints
}

func costLabel(n *evidence.Node) string {
	switch {
	case n.Open:
		return "never ended"
	case n.DType != nil: // An operation, whose time is all its own.
		return human.Join(duration(n.Total), known("allocates ", n.Allocated, size))
	case n.SelfUnknown:
		return human.Join(duration(n.Total), known("peak ", n.Peak, size))
	}
	return human.Join(duration(n.Total), "self "+duration(n.Self), known("peak ", n.Peak, size))
}

// Hover gives all the figures of the span or operation at an offset.
func (d *captureDocument) Hover(offset int) *result.Hover {
	nodes := d.trace.nodes()
	i := slices.IndexFunc(nodes, func(n *evidence.Node) bool { return n.Kind != evidence.TensorNode && n.At.Contains(offset) })
	if i < 0 {
		return nil
	}
	n := nodes[i]
	var page strings.Builder
	fmt.Fprintf(&page, "**%s** (%s)", human.Markdown(n.Name), n.Kind)
	if n.Parent != nil {
		fmt.Fprintf(&page, " in %s", human.Markdown(n.Parent.Name))
	}
	page.WriteString("\n\n| | |\n|---|--:|\n")
	row := func(title string, figure *uint64, write func(uint64) string) {
		fmt.Fprintf(&page, "| %s | %s |\n", title, cmp.Or(known("", figure, write), "unknown"))
	}
	total, self := &n.Total, &n.Self
	if n.Open {
		total = nil
	}
	if n.SelfUnknown {
		self = nil
	}
	row("Host time", total, duration)
	row("Self time", self, duration)
	for _, timing := range n.Timings {
		row("Busy on "+human.Markdown(timing.Device)+", clock "+human.Markdown(timing.Clock), &timing.Busy, duration)
	}
	row("Allocated", n.Allocated, size)
	if n.DType != nil {
		row("Dense output", n.DenseBytes, size)
	} else {
		row("Peak", n.Peak, size)
		row("Left live at its end", n.Residual, size)
	}
	return &result.Hover{Span: n.At, Markdown: page.String()}
}

// Symbols lists the spans in the order of the text. A child's record does not lie inside its parent's, so the list is flat.
func (d *captureDocument) Symbols() []result.Symbol {
	var symbols []result.Symbol
	for _, n := range d.trace.nodes() {
		if n.Kind != evidence.TensorNode && n.DType == nil {
			name := cmp.Or(strings.TrimSpace(human.Plain(n.Name)), "(unnamed)")
			symbols = append(symbols, result.Symbol{Name: name, Detail: costLabel(n), Span: n.At, NameSpan: d.firstLine(n.At)})
		}
	}
	slices.SortFunc(symbols, func(a, b result.Symbol) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return symbols
}
