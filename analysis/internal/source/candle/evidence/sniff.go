package evidence

import (
	"bytes"
	"regexp"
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

const (
	traceFamily    = "candle-graph/trace/"
	packetFamily   = "candle-graph/evidence/"
	manifestFamily = "candle-graph/bundle/"
)

// sniffed is the most of a file that is searched for a sign of its kind.
const sniffed = 64 << 10

// traceLine matches the start of a record that only a trace has.
var traceLine = regexp.MustCompile(`(?m)^\s*\{\s*"kind"\s*:\s*"(meta".*"candle-graph/trace/|span_start".*"span_kind")`)

// sortedStarts are the members that a file starts with once its keys are sorted, when its schema may lie beyond the head.
// Each has a key inside that other JSON is unlikely to have there.
var sortedStarts = map[string]struct {
	kind FileKind
	mark string
}{
	"capture_contract": {TraceFile, `"device_timing"`},
	"activations":      {PacketFile, `"dense_output"`},
	"capabilities":     {PacketFile, `"gpu_correlation"`},
}

// Sniff tells the kind of a file, of any version, from its start.
func Sniff(head []byte) FileKind {
	head = bytes.TrimPrefix(head, []byte("\uFEFF"))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		return OtherFile
	}
	likely := OtherFile
	for position := 0; decoder.PeekKind() == '"'; position++ {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		if start, ok := sortedStarts[name]; ok && position < 2 && bytes.Contains(head, []byte(start.mark)) {
			likely = start.kind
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
	if traceLine.Match(head[:min(len(head), sniffed)]) {
		return TraceFile
	}
	return likely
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
