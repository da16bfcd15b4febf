package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
)

func cacheCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "cache dir|clean",
		Short: "Print the cache's folder, or empty it",
		Long: "Print the cache's folder, or empty it.\n\n" +
			"The cache holds what was read from traces, and is built again when it is needed. VELOQ_CACHE_DIR moves it.",
		ValidArgs: []string{"dir", "clean"},
		Args:      oneOf,
		RunE: func(_ *cobra.Command, args []string) error {
			line, err := withWorkspace(c, func(w *analysis.Workspace) (string, error) {
				if args[0] == "dir" {
					return w.CacheDir(), nil
				}
				freed, err := w.CleanCache()
				return fmt.Sprintf("Freed %.1f MiB in %s", float64(freed)/(1<<20), w.CacheDir()), err
			})
			if err == nil {
				_, err = fmt.Fprintln(c.out, line)
			}
			return err
		},
	}
}
