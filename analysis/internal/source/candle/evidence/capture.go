// Package evidence reads the files of the Rust crate candle-graph, and derives from a raw trace what the crate
// does: health, capabilities, the execution graph, memory and the viewer's payload. It does no IO.
//
// The payload must equal the crate's field for field. So the texts that travel in it (an issue's message,
// a capability's source and reason, a finding's summary, a fact's label) are part of the format, and are spelled
// as candle-graph 0.10.1 (MIT, by Stepan Zagray) spells them.
package evidence

import "veloq-lsp/diagnostics"

// A Capture is all that one file says of one update or inference call. It is immutable.
type Capture struct {
	// Packet is the file's own content, or for a trace the packet that the crate would make of it.
	// It has no graph unless the capture is complete and valid.
	Packet Packet
	// Raw is set for a trace, which holds more than a packet does.
	Raw bool

	// Graph is the packet's graph. A trace has one even if it is failed or invalid, made of what was readable.
	Graph *Graph
	// Stats are the tensor statistics, as written.
	Stats []TensorStats
	// Activations are the operations of the measured region that produce an activation.
	Activations []Activation
	// Faults are the reasons why the crate would refuse the file, and the limits that it met here.
	Faults []diagnostics.Diagnostic
}

// Read reads a trace or a packet. It never fails: what is wrong is in the capture's faults and health.
func Read(text []byte) *Capture {
	if Sniff(text) == PacketFile {
		return readPacket(text)
	}
	return readTrace(text).derive(text)
}

// A Place is where something is written. It is empty for what is only derived.
type Place struct {
	At diagnostics.Span `json:"-"`
}

func (p *Place) place(at diagnostics.Span) { p.At = at }

func (s *stream) derive(text []byte) *Capture {
	health := s.checkHealth(text)
	memory := Memory{Logical: replayLogical(s.memory), Physical: summarizePhysical(s.samples)}
	graph := s.buildGraph(memory.Logical)
	activations := s.activations(graph, memory.Logical)

	packet := Packet{
		Schema: packetSchema, Provenance: s.meta.Provenance, Health: health, Memory: memory, GPU: noGPU(),
		Capabilities: s.assess(health, len(activations)),
		TensorStats:  statsAsTheCrateReads(s.stats),
	}
	if health.Valid && health.Complete {
		asRead := *graph
		asRead.Gradients = gradientsAsTheCrateReads(graph.Gradients)
		packet.Graph = &asRead
	}
	packet.Facts = packet.facts(len(activations))
	packet.Findings = packet.findings(activations)
	packet.Gaps = packet.gaps()
	return &Capture{
		Packet: packet, Raw: true, Graph: graph, Stats: s.stats, Activations: activations,
		Faults: append(s.faults, graph.limitFaults()...),
	}
}
