package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/capture"
	"veloq-lsp/internal/shell"
)

func captureCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "capture [flags] -- COMMAND...",
		Short: "Profile an unchanged PyTorch program, and show the findings",
		Long: "Profile an unchanged PyTorch program, and show the findings.\n\n" +
			"A step is an optimizer's step, or else a call of the outermost module. The program runs to its end,\n" +
			"or until you stop it, and its exit status is passed on.",
		Example: `  veloq-lsp capture -- python train.py
  veloq-lsp capture -o runs/after --runs 3 -- torchrun --nproc-per-node 8 train.py`,
		Args: operands(1, unlimited),
	}
	var options capture.Options
	flags := command.Flags()
	flags.SetInterspersed(false) // The flags after the program's name are its own.
	dir := flags.StringP("output", "o", "", "the `folder` for the traces (default veloq-capture-DATE-TIME)")
	flags.IntVar(&options.Skip, "skip", 3, "the `number` of steps to leave out as warm-up")
	flags.IntVar(&options.Record, "record", 5, "the `number` of steps to record")
	runs := flags.Int("runs", 1, "the `number` of times to run the command, each with a folder of its own")
	flags.BoolVar(&options.Stacks, "stacks", false, "record Python stacks and modules too, which slows the host down")
	flags.BoolVar(&options.Memory, "memory", false, "record allocations too")
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case options.Skip < 0:
			return wrongCallf("--skip takes a whole number from 0, not %d", options.Skip)
		case options.Record < 1:
			return wrongCallf("--record takes a whole number from 1, not %d", options.Record)
		case *runs < 1 || *runs > maxRuns:
			return wrongCallf("--runs takes a whole number from 1 to %d, not %d", maxRuns, *runs)
		}
		if *dir == "" {
			*dir = "veloq-capture-" + time.Now().Format("20060102-150405")
		}
		return captureAndShow(command.Context(), c, capture.Program{Args: args, In: c.in, Out: c.out, Err: c.err}, options, *dir, *runs)
	}
	return command
}

const maxRuns = 1000

func captureAndShow(ctx context.Context, c *console, target capture.Program, options capture.Options, dir string, runs int) error {
	folder, err := capture.NewFolder(dir, runs)
	if err != nil {
		return fileError(err)
	}
	defer folder.Tidy()

	var last capture.Outcome
	hasSteps := false
	for i, runDir := range folder.Runs {
		if runs > 1 {
			c.warnf("run %d of %d", i+1, runs)
		}
		last, err = capture.Run(target, options, runDir)
		if unstarted, ok := errors.AsType[*capture.StartError](err); ok {
			c.warnf("%v", err)
			return exitStatus(unstarted.ExitStatus())
		} else if err != nil {
			return fileError(err)
		}
		for _, note := range last.Notes {
			c.warnf("%s", note)
		}
		hasSteps = hasSteps || last.HasSteps
		if last.ExitStatus != 0 || last.Interrupted || !last.HasSteps {
			break
		}
	}

	if hasSteps {
		// A signal that stopped the program was meant for it alone. Another one stops the analysis.
		ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
		defer stop()
		fmt.Fprintf(c.out, "\n$ %s run %s\n\n", program, shell.Word(dir))
		err := showOverview(ctx, c, analysis.Overview{Traces: analysis.Traces{Trace: dir}}, "table")
		if err != nil && !errors.As(err, new(exitStatus)) {
			c.warnf("%v", err)
		}
	}
	if last.ExitStatus != 0 {
		return exitStatus(last.ExitStatus)
	}
	return nil
}
