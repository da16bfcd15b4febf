package advise

import (
	"context"
	"errors"
	"slices"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// WriteDigest writes the reports of a trace of one file into dir, which is that file's entry.
// A file that cannot be advised on gets none, so that the question itself says why.
func WriteDigest(ctx context.Context, t *trace.Trace, dir string) error {
	reports, err := FileReports(ctx, t, t.Files[0], trace.Filter{})
	if errors.As(err, new(dependency.UnlaunchedError)) || errors.As(err, new(source.Problem)) {
		return nil
	} else if err != nil {
		return err
	}
	return tables.WriteJSON(dir, tables.FindingsDigest, reports)
}

// reportsOf returns a function that gives FileReports for any of some files, from the file's digest where the filter takes all steps.
func reportsOf(ctx context.Context, t *trace.Trace, files []*trace.File, filter trace.Filter) func(*trace.File) ([]Report, error) {
	isDigested := map[*trace.File]bool{}
	if !filter.Step.Present() && !filter.InSteps {
		digested, _ := t.SplitByDigest(files, tables.FindingsDigest)
		for _, file := range digested {
			isDigested[file] = true
		}
	}
	return func(file *trace.File) (reports []Report, err error) {
		if !isDigested[file] {
			return FileReports(ctx, t, file, filter)
		}
		err = tables.ReadJSON(file.Entry.Path(tables.FindingsDigest), &reports)
		if err != nil || slices.ContainsFunc(reports, Report.isImpossible) {
			return nil, file.RefuseDigest(tables.FindingsDigest)
		}
		return slices.DeleteFunc(reports, func(r Report) bool { return !filter.AdmitsRank(r.Rank) }), nil
	}
}

// isImpossible reports whether a stored report, which may be a stranger's, names something that does not exist.
func (r Report) isImpossible() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return FindRule(f.Rule) == nil || f.Example.Type > tables.NoEvent })
}
