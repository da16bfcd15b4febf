package candle

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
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
	loaded, err := file.Load(maxSize, func(head []byte) bool { return evidence.Sniff(head).IsCapture() })
	switch {
	case errors.Is(err, source.ErrUnwanted):
		return nil, nil
	case errors.Is(err, source.ErrTooLarge):
		return nil, source.NewProblem(tooLarge, "", "%s holds more than %s", file.Label, human.Bytes(int64(maxSize)))
	case err != nil:
		return nil, err
	}
	read := &captureFile{Capture: evidence.Read(loaded.Text), label: file.Label}
	if loaded.Damage != nil {
		read.warnings = append(read.warnings, source.NewProblem(damagedGzip, "", "only the start of %s can be inflated", file.Label).WithCause(loaded.Damage))
	}
	read.warnings = append(read.warnings, loaded.Warnings(read.Faults, "The answers come from what is readable.")...)
	return read, nil
}
