package spec

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
)

// Annotate asks the main trace first, against the baseline of defaults. Each note names its trace.
// A trace that cannot be opened has none: the spec's own diagnostics say why.
func (s *spec) Annotate(ctx context.Context, host document.Host, request document.NoteRequest) ([]document.SourceNote, error) {
	var held []query.Trace
	defer func() {
		for _, trace := range held {
			trace.Release()
		}
	}()
	open := func(t *traceDecl) (query.Trace, error) {
		if t == nil || t.fault != nil || request.OnlyIndexed && !s.engine.Indexed(ctx, s.ref(t)) {
			return nil, nil
		}
		trace, err := s.openTrace(ctx, host, t)
		if err == nil {
			held = append(held, trace)
		} else if errors.As(err, new(source.Problem)) {
			return nil, nil
		}
		return trace, err
	}

	main, before := s.mainTrace(), s.defaultTrace(keyBaseline)
	baseline, err := open(before)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(s.traces), func(t *traceDecl) bool { return t == main || t == before })
	for _, t := range append([]*traceDecl{main}, others...) {
		trace, err := open(t)
		if err != nil {
			return nil, err
		}
		if trace == nil {
			continue
		}
		origin := "From the trace " + describeOrigin(t)
		var against query.Trace
		if baseline != nil && t != before && baseline.Source().Name() == trace.Source().Name() {
			against, origin = baseline, origin+" against "+describeOrigin(before)
		}
		notes, err := trace.Annotate(ctx, request.BaseName, against)
		if err != nil {
			return nil, err
		}
		notes = slices.Clone(notes)
		for i := range notes {
			notes[i].Markdown += fmt.Sprintf("\n\n%s, in %s.", origin, human.Code(filepath.Base(filepath.Dir(s.path))+"/"+filepath.Base(s.path)))
			notes[i].Findings = s.withFixes(notes[i].Findings, trace.Source(), t)
		}
		if len(notes) > 0 && request.Accept(notes) {
			return notes, nil
		}
	}
	return nil, nil
}

// describeOrigin names a trace and its first path, since many specs call their trace the same.
func describeOrigin(t *traceDecl) string {
	return fmt.Sprintf("%s (%s)", human.Code(t.name), human.Code(t.paths[0].Text))
}
