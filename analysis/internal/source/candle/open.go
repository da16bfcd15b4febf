package candle

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/diagnostics"
)

// maxSize is the most text that is read of one file. What is derived from it takes several times as much memory.
const maxSize = 256 << 20

// A captureFile is one file that has been read.
type captureFile struct {
	*evidence.Capture
	label    string
	warnings []source.Problem
}

// Open implements source.Source. The files are one capture: a trace, a packet, or both of one run, as in a bundle.
func (Source) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	var raw, packet *captureFile
	for i, file := range request.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		read, err := readCapture(file)
		if err != nil {
			return nil, err
		}
		request.Progress(int64(i+1), int64(len(request.Files)))
		if read == nil && file.Found {
			continue
		} else if read == nil {
			return nil, noCapture(file.Label)
		}
		for _, other := range []*captureFile{raw, packet} {
			if other != nil && !read.pairsWith(other) {
				return nil, source.NewProblem(severalCaptures, "", "%s and %s are different captures", other.label, read.label).
					WithHint("Name one of them, and compare it with the other by `baseline`.")
			}
		}
		if read.Raw {
			raw = read
		} else {
			packet = read
		}
	}
	switch {
	case raw == nil && packet == nil:
		return nil, noCapture(request.Path)
	case raw == nil:
		return newTrace(packet.Capture, packet.warnings), nil
	case packet == nil:
		return newTrace(raw.Capture, raw.warnings), nil
	}
	return joinBundle(raw, packet), nil
}

func noCapture(label string) error {
	return source.NewProblem(notACapture, "", "%s holds no candle-graph trace or evidence packet", label).
		WithHint("Name a trace.jsonl, an evidence.json, or the folder of a bundle.")
}

// pairsWith reports whether two files are a trace and its packet. A damaged file may have lost its run's id.
func (f *captureFile) pairsWith(other *captureFile) bool {
	a, b := f.Packet.Provenance.RunID, other.Packet.Provenance.RunID
	return f.Raw != other.Raw && (a == b || a == "" || b == "")
}

// joinBundle takes the verdict and the GPU evidence from the packet, and the graph from the trace, which always has one.
// If only one of the two is damaged, the other stands in for it.
func joinBundle(raw, packet *captureFile) *trace {
	joined := *raw.Capture
	switch {
	case len(packet.Faults) > 0:
	case len(raw.Faults) > 0 && packet.Graph != nil:
		joined = *packet.Capture
	default:
		joined.Packet = packet.Packet
	}
	return newTrace(&joined, append(raw.warnings, packet.warnings...))
}

// readCapture returns nil for a file that is no capture.
func readCapture(file source.File) (*captureFile, error) {
	text, damage, err := readText(file.Path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = file.Label // Messages show no expanded path.
	}
	switch {
	case err != nil:
		return nil, err
	case text == nil:
		return nil, nil
	case len(text) > maxSize:
		return nil, source.NewProblem(tooLarge, "", "%s holds more than %s", file.Label, human.Bytes(int64(maxSize)))
	}
	read := &captureFile{Capture: evidence.Read(text), label: file.Label}
	if damage != nil {
		read.warnings = append(read.warnings, source.NewProblem(damagedGzip, "", "only the start of %s can be inflated", file.Label).WithCause(damage))
	}
	read.warnings = append(read.warnings, faultWarnings(read.Faults, file.Label, text)...)
	return read, nil
}

// readText returns up to one byte more than maxSize of a capture's text, and nil for any other file.
// Damage is the error that ended a gzip stream early.
func readText(path string) (text []byte, damage, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var stream io.Reader = buffered
	magic, _ := buffered.Peek(2)
	compressed := bytes.Equal(magic, []byte{0x1f, 0x8b})
	if compressed {
		if stream, err = gzip.NewReader(buffered); err != nil {
			return nil, nil, nil
		}
	}
	var all bytes.Buffer
	_, err = all.ReadFrom(io.LimitReader(stream, source.HeadSize))
	kind := evidence.Sniff(all.Bytes())
	isCapture := kind == evidence.TraceFile || kind == evidence.PacketFile
	if err == nil && isCapture {
		_, err = all.ReadFrom(io.LimitReader(stream, maxSize+1-source.HeadSize))
	}
	if err != nil && !compressed {
		return nil, nil, err
	}
	if !isCapture {
		return nil, nil, nil
	}
	return all.Bytes(), err, nil
}

// faultWarnings says each kind of fault once, with the line of the first.
func faultWarnings(faults []diagnostics.Diagnostic, label string, text []byte) []source.Problem {
	counts := map[string]int{}
	for _, fault := range faults {
		counts[fault.Code]++
	}
	var warnings []source.Problem
	for _, fault := range faults {
		if n := counts[fault.Code]; n > 0 {
			delete(counts, fault.Code)
			line := 1 + bytes.Count(text[:fault.Span.Start], []byte("\n"))
			code := diagnostics.Code{Name: fault.Code, Severity: diagnostics.Warning}
			warnings = append(warnings, source.NewProblem(code, "", "%s:%d: %s%s", label, line, fault.Message, andMore(n-1)).
				WithHint("The answers come from what is readable."))
		}
	}
	return warnings
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return " (and " + human.Count(n) + " more)"
}
