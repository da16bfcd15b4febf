package candle

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// maxPerCode is how many diagnostics of one code a document shows.
const maxPerCode = 100

// Kind is the kind of document that a trace or a packet is.
type Kind struct{}

// Match implements document.Kind.
func (Kind) Match(_ string, head []byte) bool { return evidence.Sniff(head).IsCapture() }

// Parse implements document.Kind.
func (Kind) Parse(file document.File) document.Document {
	return &captureDocument{text: file.Text, trace: newTrace(evidence.Read([]byte(file.Text)), nil)}
}

// Codes implements document.Kind.
func (Kind) Codes() []diagnostics.Code { return evidence.Codes }

type captureDocument struct {
	text  string
	trace *trace
}

func (d *captureDocument) Diagnostics() []diagnostics.Diagnostic {
	all := slices.Clone(d.trace.Faults)
	for _, issue := range d.trace.Packet.Health.Issues {
		if !issue.Fault {
			all = append(all, issue.Diagnostic())
		}
	}
	var shown []diagnostics.Diagnostic
	counts, last := map[string]int{}, map[string]int{}
	for _, found := range document.Distinct(all) {
		if counts[found.Code]++; counts[found.Code] <= maxPerCode {
			last[found.Code], shown = len(shown), append(shown, found)
		}
	}
	for code, n := range counts {
		shown[last[code]].Message += source.AndMore(max(n-maxPerCode, 0))
	}
	return shown
}

// Evaluate gives the hints, and the answers that a starter spec would.
func (d *captureDocument) Evaluate(ctx context.Context, _ document.Host, emit func(result.Part)) error {
	emit(result.Part{Key: "hints", Hints: d.hints()})
	verbs := map[string]source.Verb{}
	for _, verb := range (Source{}).Verbs() {
		verbs[verb.Name] = verb
	}
	var answers []result.Answer
	for _, starter := range d.trace.Starters() {
		if err := ctx.Err(); err != nil {
			return err
		}
		answers = append(answers, d.answer(ctx, starter.Name, verbs[starter.Verb], starter.Args))
	}
	emit(result.Part{Key: "answers", Answers: answers})
	return nil
}

func (d *captureDocument) answer(ctx context.Context, name string, verb source.Verb, args schema.Args) result.Answer {
	answer := result.Answer{Name: name, Source: Source{}.Name(), Verb: verb.Name, TraceSpan: d.trace.Span()}
	bound := verb.Bind(args, d.trace)
	rel, err := bound.Plan(ctx)
	if err == nil {
		answer.Table, err = tableOf(rel)
	}
	if err != nil {
		// A starter can be answered, unless a figure does not fit in a table.
		answer.Error = &result.Note{Code: "candle.query." + verb.Name + "-count-overflow", Message: err.Error()}
		return answer
	}
	answer.Auxiliary = rel.Auxiliary
	if limit := args.Int("limit"); limit > 0 {
		answer.Table.Rows = answer.Table.Rows[:min(limit, answer.Table.Matched)]
	}
	answer.Headline = bound.Headline(answer.Table)
	return answer
}
