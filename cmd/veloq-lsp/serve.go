package main

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"veloq-lsp/internal/cores"
	"veloq-lsp/lsp"
)

func serveCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the language server on standard input and output",
		Args:  operands(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if _, ok := terminalWidth(c.in); ok {
				c.warnf("waiting for an editor on standard input; '%s --help' lists the commands, and Ctrl-C quits", program)
			}
			// A client that vanishes must end in the server's cleanup, not in a signal.
			signal.Ignore(syscall.SIGPIPE)
			cores.KeepResponsive()
			return lsp.Serve(command.Context(), c.in, c.out, version)
		},
	}
	command.Flags().Bool("stdio", false, "serve on standard input and output, as it does anyway")
	// The protocol has clients pass their process id this way, beside the one in the initialize request.
	command.Flags().Int("clientProcessId", 0, "")
	command.Flags().Lookup("clientProcessId").Hidden = true
	return command
}
