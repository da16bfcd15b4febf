package main

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/output"
)

const specAdvice = "a spec is named *.veloq.yaml, and '" + program + " init TRACE' writes one"

func runCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE|TRACE",
		Short: "Show the answers of a spec, a plan or an evidence file, or the first findings in a trace",
		Example: `  veloq-lsp run trace.json.gz
  veloq-lsp run runs/after --baseline runs/before
  veloq-lsp run perf.veloq.yaml
  veloq-lsp run perf.veloq.yaml --query hot-kernels --format csv
  veloq-lsp run perf.veloq.yaml --format html > report.html`,
	}
	format := formatFlag(command, slices.Insert(output.Names(), 1, "json")...)
	queries := command.Flags().StringArray("query", nil, "run only the query with this `name`; may be repeated")
	given := traceFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		c, traces := c.writing(format.value), given.traces(args)
		if traces.Runs || isTrace(c, traces.Trace, traces.Baseline != "") {
			return showOverview(command.Context(), c, analysis.Overview{Traces: traces, Only: *queries}, format.value)
		}
		if traces.Baseline != "" {
			return wrongCallf("--baseline goes with a trace, and %s is none; in a spec, give a query the key baseline", args[0])
		}
		report, err := evaluate(command.Context(), c, args[0], *queries...)
		if err != nil {
			return err
		}
		return report.write(c, format.value, c.layout())
	}
	return command
}

func evaluate(ctx context.Context, c *console, path string, only ...string) (*report, error) {
	snapshot, err := withWorkspace(c, func(w *analysis.Workspace) (*analysis.Snapshot, error) { return w.Evaluate(ctx, path, only...) })
	switch {
	case errors.Is(err, analysis.ErrUnrecognized):
		return nil, wrongCallf("%w; %s", fileError(err), specAdvice)
	case errors.As(err, new(*analysis.UsageError)):
		return nil, wrongCallf("%s: %w", path, err)
	case errors.Is(err, fs.ErrNotExist):
		return nil, wrongCall{fileError(err)}
	case err != nil:
		return nil, fileError(err)
	}
	return &report{answers: snapshot.Answers(), own: snapshot.Report(), file: reportFile(path, snapshot)}, nil
}
