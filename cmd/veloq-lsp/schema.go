package main

import (
	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/jsonout"
)

func schemaCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:       "schema spec|plan",
		Short:     "Print the JSON Schema of query specs or of plan manifests",
		ValidArgs: []string{"spec", "plan"},
		Args:      oneOf,
		RunE: func(_ *cobra.Command, args []string) error {
			return jsonout.Write(c.out, analysis.JSONSchemas()[args[0]])
		},
	}
}
