package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/diagnostics"
)

func explainCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Show the page of a diagnostic's code, or list the codes",
		Example: `  veloq-lsp explain spec.no-match
  veloq-lsp explain pytorch.query`,
		Args: operands(0, 1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var completions []cobra.Completion
			for _, code := range allCodes() {
				completions = append(completions, cobra.CompletionWithDesc(code.Name, code.Summary))
			}
			return completions, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			codes := allCodes()
			if len(args) == 0 {
				return listCodes(c.out, codes)
			}
			var names []string
			var family []diagnostics.Code
			for _, code := range codes {
				if code.Name == args[0] {
					page := fmt.Sprintf("%s (%s)\n\n%s\n\n%s", code.Name, code.Severity, code.Summary, code.Page)
					_, err := fmt.Fprintln(c.out, wrap(strings.TrimSpace(page), min(c.layout().Width, helpWidth)))
					return err
				}
				if names = append(names, code.Name); strings.HasPrefix(code.Name, strings.TrimSuffix(args[0], ".")+".") {
					family = append(family, code)
				}
			}
			if family != nil {
				return listCodes(c.out, family)
			}
			return wrongCallf("unknown code %q%s", args[0], suggest(args[0], names))
		},
	}
}

// allCodes lists every code by name.
func allCodes() []diagnostics.Code {
	codes := slices.Concat(analysis.Codes(), commandCodes)
	slices.SortStableFunc(codes, func(a, b diagnostics.Code) int { return cmp.Compare(a.Name, b.Name) })
	return codes
}

func listCodes(w io.Writer, codes []diagnostics.Code) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, code := range codes {
		fmt.Fprintf(table, "%s\t%s\t%s\n", code.Name, code.Severity, code.Summary)
	}
	return table.Flush()
}

// wrap breaks lines at spaces only: a key such as all-ranks must stay whole.
func wrap(text string, width int) string {
	const noBreakHyphen = "\u2011"
	return strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(text, "-", noBreakHyphen), width, ""), noBreakHyphen, "-")
}
