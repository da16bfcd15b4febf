package evidence

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A FileKind is one of the crate's documents.
type FileKind int

// The kinds of file.
const (
	OtherFile    FileKind = iota
	TraceFile             // Records, one a line.
	PacketFile            // An evidence packet.
	ManifestFile          // The list of a bundle's files.
)

// IsCapture reports whether [Read] reads this kind.
func (k FileKind) IsCapture() bool { return k == TraceFile || k == PacketFile }

const (
	traceFamily    = "candle-graph/trace/"
	packetFamily   = "candle-graph/evidence/"
	manifestFamily = "candle-graph/bundle/"
)

// sniffed is the most of a file that is searched for a sign of its kind.
const sniffed = 64 << 10

// A sign is a text that a member of one kind of file holds early, and that other JSON is unlikely to have there.
type sign struct {
	kind  FileKind
	texts []string
}

// signs are by member. They tell a file whose keys another tool has reordered, so that its schema lies beyond the head.
var signs = map[string]sign{
	"capture_contract": {TraceFile, []string{`"device_timing"`, `"measurement_scope"`, `"min_present"`, `"family"`}},
	"provenance":       {PacketFile, []string{`"capture_contract"`}},
	"health":           {PacketFile, []string{`"structurally_valid"`, `"closed_spans"`}},
	"capabilities":     {PacketFile, []string{`"gpu_correlation"`}},
	"graph":            {PacketFile, []string{`"host_self_time_ns"`, `"from_span"`}},
	"tensor_stats":     {PacketFile, []string{`"abs_max"`}},
	"timing":           {PacketFile, []string{`"device_coverage"`, `"interval_count"`}},
	"memory":           {PacketFile, []string{`"storage_allocation_count"`, `"live_bytes_by_device"`, `"used_sample_count"`}},
	"gpu":              {PacketFile, []string{`"nvtx_projection"`, `"clock_aligned"`, `"gpu_timeline"`}},
	"activations":      {PacketFile, []string{`"dense_output"`, `"observed_host_duration_ns"`}},
}

// Sniff tells the kind of a file, of any version, from its start.
func Sniff(head []byte) FileKind {
	head = bytes.TrimPrefix(head[:min(len(head), sniffed)], []byte("\uFEFF"))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		// A trace may have lost the start of its first line, or gained a line of a log. Prose that quotes one is no trace.
		if lines := bytes.SplitN(head, []byte("\n"), 4); len(lines) == 4 && isRecord(lines[1]) && isRecord(lines[2]) {
			return kindOfLines(head)
		}
		return OtherFile
	}
	likely := OtherFile
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name, rest := token.String(), head[decoder.InputOffset():]
		if slices.ContainsFunc(signs[name].texts, func(text string) bool { return bytes.Contains(rest, []byte(text)) }) {
			likely = signs[name].kind
		}
		if name == "schema" && decoder.PeekKind() == '"' {
			if schema, err := decoder.ReadToken(); err == nil {
				return kindOfSchema(schema.String())
			}
		} else if decoder.SkipValue() != nil {
			break
		}
	}
	// The first record is damaged or missing, but the others may be whole.
	return max(likely, kindOfLines(head))
}

var (
	kindMember = regexp.MustCompile(`"kind"\s*:\s*"`)
	// traceOnly matches a part of a line that only a trace has.
	traceOnly = regexp.MustCompile(`"` + traceFamily + `|"span_start".*"span_kind"|"span_kind".*"span_start"`)
)

func isRecord(line []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) && kindMember.Match(line)
}

func kindOfLines(head []byte) FileKind {
	for line := range bytes.Lines(head) {
		if isRecord(line) && traceOnly.Match(line) {
			return TraceFile
		}
	}
	return OtherFile
}

func kindOfSchema(schema string) FileKind {
	switch {
	case strings.HasPrefix(schema, traceFamily):
		return TraceFile
	case strings.HasPrefix(schema, packetFamily):
		return PacketFile
	case strings.HasPrefix(schema, manifestFamily):
		return ManifestFile
	}
	return OtherFile
}
