package evidence

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/diagnostics"
)

const (
	packetSchema    = packetFamily + "5"
	oldPacketSchema = packetFamily + "4"
)

// A Packet is the crate's verdict on a trace, with what it derived.
type Packet struct {
	Schema       string                `json:"schema"`
	Provenance   Provenance            `json:"provenance"`
	Health       Health                `json:"health"`
	Capabilities map[string]Capability `json:"capabilities"`
	Findings     []Finding             `json:"findings"`
	Facts        []Fact                `json:"facts"`
	Gaps         []string              `json:"gaps"`
	Graph        *Graph                `json:"-"`
	TensorStats  []TensorStats         `json:"tensor_stats" default:""`
	Memory       Memory                `json:"memory"`
	GPU          GPU                   `json:"gpu"`
}

// WallTime returns the duration of the measured span. It is nil unless the capture is complete and valid.
func (p *Packet) WallTime() *uint64 {
	if p.Graph == nil || p.Graph.Summary == nil {
		return nil
	}
	return &p.Graph.Summary.WallTime
}

// PeakLiveBytes returns nil if no allocation was recorded.
func (p *Packet) PeakLiveBytes() *uint64 {
	if logical := p.Memory.Logical; logical != nil && logical.Peak != nil {
		return &logical.Peak.Live
	}
	return nil
}

// A packetFile is a packet as it is written.
type packetFile struct {
	Packet
	Written     *graphFile `json:"graph"`
	Activations *struct {
		Operations []Activation `json:"operations"`
	} `json:"activations"`
}

type graphFile struct {
	Place
	Graph
	Spans        []Node `json:"spans"`
	WrittenEdges []struct {
		Place
		Kind       string  `json:"kind" enum:"call data"`
		FromSpan   *string `json:"from_span"`
		ToSpan     *string `json:"to_span"`
		Duration   *uint64 `json:"host_duration_ns"`
		FromTensor *string `json:"from_tensor"`
		ToTensor   *string `json:"to_tensor"`
		Label      *string `json:"label"`
	} `json:"edges"`
}

func readPacket(text []byte) *Capture {
	var file packetFile
	b, all := &binder{text: text}, content(text)
	b.bind(all, &file)
	c := &Capture{Faults: b.faults}
	if len(c.Faults) > 0 && !jsontext.Value(text[all.Start:all.End]).IsValid() {
		// A bracket too many or too few makes whole sections seem absent.
		c.Faults, file = c.Faults[len(c.Faults)-1:], packetFile{}
		b.salvage(all, &file)
	}
	p := &file.Packet
	c.Stats = p.TensorStats
	if p.Schema != "" && p.Schema != packetSchema && p.Schema != oldPacketSchema {
		c.Faults = append(c.Faults, unsupportedSchema(b.narrow(all, "schema"), p.Schema, packetSchema, oldPacketSchema))
	}
	if file.Written != nil {
		var faults []diagnostics.Diagnostic
		p.Graph, faults = file.Written.read(b)
		c.Graph, c.Faults = p.Graph, append(c.Faults, faults...)
	}
	if file.Activations != nil {
		c.Activations = file.Activations.Operations
	}
	p.GPU.Members = membersOf(text[p.GPU.At.Start:p.GPU.At.End])
	for issue := range pointers(p.Health.Issues) {
		issue.At = b.narrow(issue.At, "code")
	}
	// The crate has judged the contract that it saw, but this copy may have been changed since.
	if contract := p.Provenance.Contract.Manifest; contract != nil && p.Health.Valid && len(c.Faults) == 0 {
		if flaw := contract.flaw(); flaw != nil {
			c.Faults = append(c.Faults, codeContractInvalid.At(b.narrow(flaw.object.At, flaw.member), "%s", flaw.message))
		}
	}
	c.Packet, c.Faults = *p, c.Faults[:min(len(c.Faults), maxFaults)]
	return c
}

func (f *graphFile) read(b *binder) (*Graph, []diagnostics.Diagnostic) {
	g := &f.Graph
	var faults []diagnostics.Diagnostic
	if g.Schema != graphSchema {
		faults = append(faults, codeUnsupportedSchema.At(b.narrow(f.At, "schema"), "the schema %q is not supported", excerpt([]byte(g.Schema))).
			WithHint("the graph is read as %s", graphSchema))
	}
	for n := range pointers(f.Spans) {
		if !slices.Contains(NodeKinds, n.Kind) {
			n.Kind = "other"
		}
		g.Nodes = append(g.Nodes, n)
	}
	for _, e := range f.WrittenEdges {
		from, to := cmp.Or(e.FromSpan, e.FromTensor), cmp.Or(e.ToSpan, e.ToTensor)
		if from == nil || to == nil {
			faults = append(faults, codeMissingField.At(firstLine(b.text, e.At), "the edge lacks one of its ends"))
			continue
		}
		g.Edges = append(g.Edges, Edge{From: *from, To: *to, Kind: e.Kind, Label: e.Label, Duration: e.Duration})
	}
	g.link()
	return g, append(faults, g.limitFaults()...)
}
