package verbs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// addFindings gives the notes on some functions the findings of advise that concern them.
func addFindings(ctx context.Context, t *trace.Trace, notes []document.SourceNote) error {
	q := &boundQuery{verb: adviseName, trace: t}
	if q.checkGraph(); len(q.problems) > 0 {
		return nil
	}
	// Every Python file that is opened asks again, so the advice is kept.
	type adviceKey struct{}
	advice, err := trace.Keep(t, adviceKey{}, func() (*advise.Advice, error) {
		advice, err := advise.Advise(ctx, t, trace.Filter{})
		if errors.As(err, new(dependency.UnlaunchedError)) {
			return &advise.Advice{}, nil // A Python file is not the place to say so.
		}
		return &advice, err
	})
	if err != nil {
		return err
	}
	incomplete, err := q.lacksData(ctx, q.warnOfStall(advice.Stall, advice.Length))
	for _, row := range q.adviceRows(*advice, incomplete) {
		function, _ := trace.ParseFrame(row.Function)
		if at := slices.IndexFunc(notes, func(note document.SourceNote) bool { return note.At == function }); at >= 0 {
			notes[at].Findings = append(notes[at].Findings, q.sourceFinding(row))
		}
	}
	return err
}

func (q *boundQuery) sourceFinding(row adviceRow) document.Finding {
	finding := document.Finding{
		Code: row.Rule.Code, Message: strings.TrimSpace(row.Rule.Name() + ": " + row.seen + " " + row.prediction), Remedy: row.Remedy,
		Queries: []document.Starter{row.evidence},
	}
	if row.Predicted {
		finding.Queries = append(finding.Queries, q.remedyQuery(row.Rule.Name()))
	}
	return finding
}
