package analysis

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/spec"
	"veloq-lsp/analysis/internal/textfile"
)

// A Starter is a new document.
type Starter struct {
	Name string // A file name that suits it.
	Text string
}

// Starter returns a commented first document about input, to be saved in dir:
// a plan manifest for a model's config.json, or else a spec for a trace.
func (w *Workspace) Starter(ctx context.Context, input, dir string) (Starter, error) {
	if head, err := textfile.ReadHead(input, document.HeadSize); err == nil && (plan.IsModelConfig(head) || filepath.Base(input) == "config.json") {
		return planStarter(ctx, input)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	report, end := (&host{options: w.options, cancel: cancel}).Progress("Reading " + input)
	defer end()
	trace, err := w.engine.Open(ctx, query.TraceRef{Patterns: []string{input}}, func(...string) {}, report)
	if problem, ok := errors.AsType[source.Problem](err); ok {
		return Starter{}, fmt.Errorf("%s [%s]", strings.TrimSuffix(problem.Message+"; "+problem.Hint, "; "), problem.Code)
	} else if err != nil {
		return Starter{}, err
	}
	defer trace.Release()
	path, err := relativePath(input, dir)
	if err != nil {
		return Starter{}, err
	}
	return Starter{"perf.veloq.yaml", spec.Starter(path, trace)}, nil
}

func planStarter(ctx context.Context, path string) (Starter, error) {
	config, err := textfile.Read(path)
	if err != nil {
		return Starter{}, err
	}
	text, err := plan.Starter(ctx, config.Text)
	if err != nil {
		return Starter{}, fmt.Errorf("%s: %w", path, err)
	}
	return Starter{"model.veloq-plan.yaml", text}, nil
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
