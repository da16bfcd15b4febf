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

// traceLine matches the start of a record that only a trace has.
var traceLine = regexp.MustCompile(`(?m)^\s*\{\s*"kind"\s*:\s*"(meta".*"candle-graph/trace/|span_start".*"span_kind")`)

// Sniff tells the kind of a file, of any version, from its start.
func Sniff(head []byte) FileKind {
	const enough = 64 << 10
	head = bytes.TrimPrefix(head, []byte("\uFEFF"))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		return OtherFile
	}
	for position := 0; decoder.PeekKind() == '"'; position++ {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		if name == "capture_contract" && position < 2 && bytes.Contains(head, []byte(`"device_timing"`)) {
			return TraceFile // A meta record with sorted keys, whose schema may lie beyond the head.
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
	if traceLine.Match(head[:min(len(head), enough)]) {
		return TraceFile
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
