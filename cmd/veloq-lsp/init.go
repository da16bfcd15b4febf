package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/shell"
)

func initCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "init TRACE|MODEL",
		Short: "Write a starter spec for a trace, or a plan manifest for a model",
		Example: `  veloq-lsp init runs/after
  veloq-lsp init runs/after --baseline runs/before
  veloq-lsp init Qwen3-0.6B/config.json -o qwen3.veloq-plan.yaml
  veloq-lsp init Llama-3.3-70B --memory 80GB --tp 4 --context 32768 --sequences 8`,
	}
	output := command.Flags().StringP("output", "o", "", "the `file` to write, or - for standard output (default perf.veloq.yaml or model.veloq-plan.yaml)")
	given := traceFlags(command)
	options := planFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		traces := given.traces(args)
		isSpec, isPlan := traces.Baseline != "" || traces.Runs, *options != analysis.PlanOptions{}
		if isSpec && isPlan {
			return wrongCallf("the flags for a model cannot go with those for runs and baselines")
		}
		if _, err := os.Lstat(*output); err == nil && *output != "-" { // Say so before a long read.
			return alreadyExists(*output)
		}
		starter, err := withTypedTraces(c, func(w *analysis.Workspace) (analysis.Starter, error) {
			if isSpec {
				return w.SpecStarter(command.Context(), traces, filepath.Dir(*output))
			}
			if isPlan {
				return w.PlanStarter(command.Context(), traces.Trace, *options)
			}
			return w.Starter(command.Context(), traces.Trace, filepath.Dir(*output))
		})
		if errors.As(err, new(*analysis.UsageError)) {
			return wrongCall{err}
		} else if err != nil {
			return fileError(err)
		}
		if *output == "-" {
			_, err := io.WriteString(c.out, starter.Text)
			return err
		}
		path := cmp.Or(*output, starter.Name)
		if err := createFile(path, []byte(starter.Text)); errors.Is(err, fs.ErrExist) {
			return alreadyExists(path)
		} else if err != nil {
			return fileError(err)
		}
		if !isNamedAsDocument(path) || isNamedAsPlan(path) != isNamedAsPlan(starter.Name) {
			c.warnf("warning: the file will only be recognised under a name like %s", starter.Name)
		}
		if starter.Notes != "" {
			fmt.Fprintf(c.out, "%s\n\n", starter.Notes)
		}
		_, err = fmt.Fprintf(c.out, "Wrote %s. Open it in an editor, or see its answers with:\n  %s run %s\n", shell.Word(path), program, shell.Word(path))
		return err
	}
	return command
}

func alreadyExists(path string) error {
	return fmt.Errorf("%s exists, and init never overwrites; name another file with -o", path)
}
