package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/shell"
)

// givenTraces are the flags with which run and init name repeated runs and a baseline.
type givenTraces struct{ runs, baseline, baselineRuns string }

// traceFlags gives a command those flags, and one operand unless --runs stands in for it.
func traceFlags(command *cobra.Command) *givenTraces {
	given := &givenTraces{}
	flags := command.Flags()
	flags.StringVar(&given.baseline, "baseline", "", "the `path` of an earlier trace to compare with")
	flags.StringVar(&given.runs, "runs", "", "in place of TRACE, a `glob` of repeated runs: each file or folder that it matches is one")
	flags.StringVar(&given.baselineRuns, "baseline-runs", "", "in place of --baseline, a `glob` of repeated runs to compare with")
	command.Args = func(command *cobra.Command, args []string) error {
		for _, name := range []string{"baseline", "runs", "baseline-runs"} {
			if flag := flags.Lookup(name); flag.Changed && flag.Value.String() == "" { // As from a variable that is not set.
				return wrongCallf("--%s is empty", name)
			}
		}
		switch {
		case given.baseline != "" && given.baselineRuns != "":
			return wrongCallf("--baseline-runs stands in for --baseline, so give only one of them")
		case given.runs == "":
			return operands(1, 1)(command, args)
		case len(args) > 0:
			return wrongCallf("unexpected argument %q (--runs stands in for TRACE, and its glob needs quotes)", args[0])
		}
		return nil
	}
	return given
}

// traces returns what the flags and the operands name.
func (g *givenTraces) traces(args []string) analysis.Traces {
	traces := analysis.Traces{Trace: g.runs, Runs: g.runs != "", Baseline: cmp.Or(g.baseline, g.baselineRuns), BaselineRuns: g.baselineRuns != ""}
	if !traces.Runs {
		traces.Trace = args[0]
	}
	return traces
}

// traceWords returns the words of a command line that names these traces.
func traceWords(traces analysis.Traces) string {
	words := shell.Word(traces.Trace)
	if traces.Runs {
		words = "--runs " + words
	}
	switch {
	case traces.BaselineRuns:
		words += " --baseline-runs " + shell.Word(traces.Baseline)
	case traces.Baseline != "":
		words += " --baseline " + shell.Word(traces.Baseline)
	}
	return words
}
