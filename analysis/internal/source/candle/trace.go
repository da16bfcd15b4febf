package candle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A trace is an opened capture.
type trace struct {
	*evidence.Capture
	warnings []source.Problem
	// paths names each node by the names above it. Unlike its id, that is the same in another run.
	paths map[*evidence.Node]string
}

func newTrace(capture *evidence.Capture, warnings []source.Problem) *trace {
	t := &trace{Capture: capture, warnings: slices.Concat(warnings, healthWarnings(capture.Packet.Health)), paths: map[*evidence.Node]string{}}
	hasRoot := false
	for _, n := range t.nodes() {
		name := n.Name
		if n.Kind == evidence.RootNode && !hasRoot {
			// It is named after the entrypoint, which two programs that are compared need not share.
			name, hasRoot = "", true
		}
		digest := sha256.Sum256([]byte(t.paths[n.Parent] + "\x00" + n.Kind + "\x00" + name))
		t.paths[n] = hex.EncodeToString(digest[:8])
	}
	return t
}

// healthWarnings keeps a failed or invalid capture from passing for a sound one.
func healthWarnings(health evidence.Health) []source.Problem {
	var warnings []source.Problem
	var errors []evidence.Issue
	for _, issue := range health.Issues {
		switch {
		case issue.Fault:
		case issue.Severity == diagnostics.Error:
			errors = append(errors, issue)
		case issue.Code == "capture_failed":
			code := diagnostics.Code{Name: issue.Diagnostic().Code, Severity: diagnostics.Warning}
			warnings = append(warnings, source.NewProblem(code, "", "the capture failed: %s", issue.Message).
				WithHint("The answers show how far it got."))
		}
	}
	if len(errors) > 0 {
		warnings = append(warnings, source.NewProblem(invalidCapture, "", "the capture is invalid: %s%s", errors[0].Message, source.AndMore(len(errors)-1)).
			WithHint("The verb `evidence` lists its issues."))
	}
	return warnings
}

// nodes returns the graph's nodes, parents first. A packet may have none.
func (t *trace) nodes() []*evidence.Node {
	if t.Graph == nil {
		return nil
	}
	return t.Graph.Walk
}

// graph returns the graph, or the Problem that there is none.
func (t *trace) graph() (*evidence.Graph, error) {
	if t.Graph == nil {
		return nil, source.NewProblem(noGraph, "", "this packet has no graph: its capture is %s", cmp.Or(t.trouble(), "damaged")).
			WithHint("Query the raw trace, or the folder of the bundle.")
	}
	return t.Graph, nil
}

// spanName returns the name of the span with an id, or the id if the graph lacks it.
func (t *trace) spanName(id string) string {
	if t.Graph != nil && t.Graph.Node(id) != nil {
		return t.Graph.Node(id).Name
	}
	return id
}

func unrecorded(what, method string) error {
	return source.NewProblem(notRecorded, "", "the capture has no %s", what).WithHint("Record them with `TraceSession::%s`.", method)
}

// trouble says in a word what is wrong with the capture as a whole, if anything is.
func (t *trace) trouble() string {
	damaged := slices.ContainsFunc(t.Faults, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error })
	switch health := t.Packet.Health; {
	case damaged:
		return "damaged"
	case !health.Valid:
		return "invalid"
	case !health.Complete:
		return "failed"
	}
	return ""
}

func (t *trace) Headline() string {
	var spans string
	if n := t.Packet.Health.Counts.Spans; n > 0 {
		spans = human.Plural(float64(n), "span")
	}
	return human.Join(t.trouble(), known("", t.Packet.WallTime(), duration), spans, known("peak ", t.Packet.PeakLiveBytes(), size))
}

func (t *trace) Span() *result.TraceSpan {
	var end float64 // In floating point, so that absurd times cannot wrap.
	for _, n := range t.nodes() {
		end = max(end, float64(n.Start)+float64(n.Total))
	}
	if end == 0 || end >= 1<<63 {
		return nil
	}
	return &result.TraceSpan{Span: int64(end)}
}

func (t *trace) Warnings() []source.Problem { return t.warnings }

func (*trace) Close() {}
