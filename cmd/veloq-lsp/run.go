package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/output"
)

func runCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Evaluate a spec, a plan or an evidence file, and show its answers",
		Example: `  veloq-lsp run perf.veloq.yaml
  veloq-lsp run perf.veloq.yaml --query hot-kernels --format csv
  veloq-lsp run perf.veloq.yaml --format html > report.html`,
		Args: operands(1, 1),
	}
	format := formatFlag(command, slices.Insert(output.Names(), 1, "json")...)
	queries := command.Flags().StringArray("query", nil, "run only the query with this `name`; may be repeated")
	command.RunE = func(command *cobra.Command, args []string) error {
		report, err := evaluate(command.Context(), c, args[0], *queries...)
		if err != nil {
			return err
		}
		return report.write(c, format.value, c.layout())
	}
	return command
}

func evaluate(ctx context.Context, c *console, path string, only ...string) (*report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, wrongCallf("%s is a folder; run takes one file, and check takes folders", path)
	}
	snapshot, err := withWorkspace(c, func(w *analysis.Workspace) (*analysis.Snapshot, error) { return w.Evaluate(ctx, path, only...) })
	switch {
	case errors.Is(err, analysis.ErrUnrecognized):
		return nil, wrongCallf("%w; a spec is named *.veloq.yaml, and '%s init TRACE' writes one", fileError(err), program)
	case errors.As(err, new(*analysis.UsageError)):
		return nil, wrongCallf("%s: %w", path, err)
	case errors.Is(err, fs.ErrNotExist):
		return nil, wrongCall{fileError(err)}
	case err != nil:
		return nil, fileError(err)
	}
	return &report{snapshot.Answers(), snapshot.Report(), reportFile(path, snapshot)}, nil
}
