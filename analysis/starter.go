package analysis

import (
	"context"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/spec"
	"veloq-lsp/analysis/internal/textfile"
)

const specStarterName = "perf.veloq.yaml"

// A Starter is a new document.
type Starter struct {
	Name string // A file name that suits it.
	Text string
	// Notes is what to tell the user beside it, a paragraph to a line. For a plan it starts with whether the model fits.
	Notes string
}

// Starter returns a commented first document about input, to be saved in dir:
// a plan manifest for a model's config.json or its folder, or else a spec for a trace.
func (w *Workspace) Starter(ctx context.Context, input, dir string) (Starter, error) {
	if isModelConfig(input) {
		return w.PlanStarter(ctx, input, PlanOptions{})
	}
	starter, err := w.SpecStarter(ctx, Traces{Trace: input}, dir)
	// A training run may leave its traces beside a config, so a folder is a model's only if it has none.
	if err != nil && ctx.Err() == nil && isModelFolder(input) {
		return w.PlanStarter(ctx, input, PlanOptions{})
	}
	return starter, err
}

// Traces say what a starter spec is about.
type Traces struct {
	// Each is a file, a folder or a glob, relative to the working folder. The baseline may be empty.
	Trace, Baseline string
	// Runs says that each file or folder that Trace matches is one run of the job. BaselineRuns says so of the baseline.
	Runs, BaselineRuns bool
}

// SpecStarter returns a commented first spec about a trace, to be saved in dir.
// It is a comparison if there is a baseline, or if the trace holds two runs that were not declared as repeats.
func (w *Workspace) SpecStarter(ctx context.Context, traces Traces, dir string) (Starter, error) {
	opener := &starterOpener{workspace: w}
	defer opener.release()
	starter, err := opener.starter(ctx, traces)
	if err != nil {
		return Starter{}, err
	}
	for _, named := range []*spec.StarterTrace{&starter.Trace, starter.Baseline} {
		if named == nil {
			continue
		}
		for i, path := range named.Paths {
			if named.Paths[i], err = relativePath(path, dir); err != nil {
				return Starter{}, err
			}
		}
	}
	return Starter{Name: specStarterName, Text: starter.Text()}, nil
}

// An Overview asks the questions of a starter spec, without the file.
type Overview struct {
	Traces
	Only       []string // As for [Workspace.Evaluate].
	MaxQueries int      // If it is not 0, only the first so many questions are asked.
}

// EvaluateOverview evaluates the spec that [Workspace.SpecStarter] would give for the working folder.
// It also returns a few lines that say which traces that is about.
func (w *Workspace) EvaluateOverview(ctx context.Context, overview Overview) (snapshot *Snapshot, about []string, err error) {
	opener := &starterOpener{workspace: w}
	defer opener.release()
	starter, err := opener.starter(ctx, overview.Traces)
	if err != nil {
		return nil, nil, err
	}
	starter.MaxQueries = overview.MaxQueries
	path, err := filepath.Abs(specStarterName)
	if err != nil {
		return nil, nil, err
	}
	rev := parse(match(w.kinds, path, nil), path, textfile.FromString(starter.Text()), nil)
	if len(overview.Only) > 0 {
		snapshot, err = w.evaluateOnly(ctx, rev, overview.Only)
	} else {
		snapshot, err = w.evaluate(ctx, rev)
	}
	return snapshot, starter.About(), err
}

// relativePath returns path as a spec in dir must write it. One that starts with ~ or a variable holds anywhere.
func relativePath(path, dir string) (string, error) {
	if strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "${") {
		return path, nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(dir, path); err == nil { // It fails between drives.
		path = relative
	}
	return filepath.ToSlash(path), nil
}
