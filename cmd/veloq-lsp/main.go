// Command veloq-lsp answers profiling questions that are kept as a file beside the code:
// live in an editor, as a language server, or once, on the command line and in CI.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
)

const program = "veloq-lsp"

// version is the release. A build may set another with -ldflags "-X main.version=…".
var version = "0.2.0"

// The exit statuses, beside 0.
const (
	exitFailed      exitStatus = 1
	exitWrongCall   exitStatus = 2
	exitInterrupted exitStatus = 130
)

// An exitStatus ends a command that has already said what is wrong.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A wrongCall is an error in the command line itself.
type wrongCall struct{ error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second interrupt ends the process at once.
	// The garbage collector runs whenever the heap has doubled, which for a small one is all the time.
	// This counts as heap, and takes no memory since it is never touched.
	ballast := make([]byte, 32<<20)
	status := execute(ctx, &console{in: os.Stdin, out: os.Stdout, err: os.Stderr}, os.Args[1:])
	runtime.KeepAlive(ballast)
	os.Exit(int(status))
}

// execute runs one command line.
func execute(ctx context.Context, c *console, args []string) exitStatus {
	root := rootCommand(c)
	root.SetArgs(append([]string{}, args...)) // Cobra takes nil to mean the process's arguments.
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	c.warnf("%v", err)
	if _, ok := errors.AsType[wrongCall](err); ok {
		fmt.Fprintf(c.err, "See '%s --help'.\n", command.CommandPath())
		return exitWrongCall
	}
	return exitFailed
}

// The groups of commands in the help.
const (
	documentGroup = "documents"
	queryGroup    = "queries"
)

func rootCommand(c *console) *cobra.Command {
	root := serveCommand(c)
	root.Use, root.Version = program, version
	root.Short = "Profiling questions, kept as a file beside the code and answered while you type"
	root.Long = root.Short + ".\n\nWithout a command it is the language server. To see it at work, run '" + program + " demo'."
	root.Args = noUnknownCommand
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error { return wrongCall{withNearestFlag(command, err)} })
	wrapped := fmt.Sprint(".FlagUsagesWrapped ", min(c.layout().Width, helpWidth))
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", wrapped))
	root.SetOut(c.out)
	root.SetErr(c.err)

	root.AddGroup(&cobra.Group{ID: documentGroup, Title: "Traces, specs and plans:"}, &cobra.Group{ID: queryGroup, Title: "One query:"})
	for _, command := range []*cobra.Command{demoCommand(c), captureCommand(c), initCommand(c), runCommand(c), checkCommand(c), indexCommand(c)} {
		command.GroupID = documentGroup
		root.AddCommand(command)
	}
	for _, source := range analysis.Sources() {
		root.AddCommand(sourceCommand(c, source))
	}
	root.AddCommand(serveCommand(c), explainCommand(c), schemaCommand(c), cacheCommand(c))
	return root
}

func init() { cobra.EnableCommandSorting = false }

func noUnknownCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if strings.Contains(args[0], ".veloq") {
		return wrongCallf("unknown command %q; did you mean '%s run %s'?", args[0], program, args[0])
	}
	return wrongCallf("unknown command %q%s", args[0], suggest(args[0], subcommands(command)))
}
