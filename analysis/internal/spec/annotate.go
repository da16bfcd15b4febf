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

// Annotate asks the main trace first, against the baseline of defaults. Of each source, the first trace with notes gives them.
// A trace that cannot be opened has none: the spec's own diagnostics say why.
func (s *spec) Annotate(ctx context.Context, host document.Host, baseName string) ([]document.SourceNote, error) {
	var held []query.Trace
	defer func() {
		for _, trace := range held {
			trace.Release()
		}
	}()
	open := func(t *traceDecl) (query.Trace, error) {
		if t == nil || t.fault != nil {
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
	var all []document.SourceNote
	answered := map[string]bool{}
	others := slices.DeleteFunc(slices.Clone(s.traces), func(t *traceDecl) bool { return t == main || t == before })
	for _, t := range append([]*traceDecl{main}, others...) {
		trace, err := open(t)
		if err != nil {
			return nil, err
		}
		if trace == nil || answered[trace.Source().Name()] {
			continue
		}
		origin := "From the trace " + human.Code(t.name)
		var against query.Trace
		if baseline != nil && t != before && baseline.Source().Name() == trace.Source().Name() {
			against, origin = baseline, origin+" against "+human.Code(before.name)
		}
		notes, err := trace.Annotate(ctx, baseName, against)
		if err != nil {
			return nil, err
		}
		answered[trace.Source().Name()] = len(notes) > 0
		for _, note := range notes {
			note.Markdown += fmt.Sprintf("\n\n%s, in %s.", origin, human.Code(filepath.Base(s.path)))
			all = append(all, note)
		}
	}
	return all, nil
}
