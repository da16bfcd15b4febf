package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"veloq-lsp/examples"
	"veloq-lsp/internal/shell"
)

const (
	demoSpec = "pytorch/perf.veloq.yaml" // The example to see first.
	demoRows = 8                         // Keeps the demo's output short. The command run shows every row.
)

func demoCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Write the examples to a folder (default veloq-demo), and run the first",
		Args:  operands(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			dir := "veloq-demo"
			if len(args) > 0 {
				dir = args[0]
			}
			documents, err := writeExamples(c, dir)
			if err != nil {
				return fileError(err)
			}
			spec := filepath.Join(dir, filepath.FromSlash(demoSpec))
			report, err := evaluate(command.Context(), c, spec)
			if err != nil {
				return err
			}
			fmt.Fprintf(c.out, "$ %s run %s\n\n", program, shell.Word(spec))
			layout := c.layout()
			layout.Rows = demoRows
			err = report.write(c, "table", layout)

			fmt.Fprintf(c.out, "\nThis example's GPU trace is synthetic, and its CPU traces are real captures. The others in %s:\n", shell.Word(dir))
			for _, document := range documents {
				if document != spec {
					fmt.Fprintf(c.out, "  %s run %s\n", program, shell.Word(document))
				}
			}
			fmt.Fprintf(c.out, editorAdvice, shell.Word(spec), shell.Word(dir))
			return err
		},
	}
}

const editorAdvice = `
To have the answers follow your typing, put veloq-lsp on PATH and open the spec in an editor:
  Neovim 0.11+  nvim --cmd 'set rtp+=CHECKOUT/editors/nvim' %[1]s
  VS Code       install the extension that 'make dist' builds, then: code %[2]s %[1]s
  Others        start veloq-lsp as the language server for *.veloq.yaml
Then open model.py beside the spec: each function that the trace recorded shows its time.
`

// writeExamples writes the files that dir lacks, and returns the paths of the examples' documents.
// A file that is there already stays as it is.
func writeExamples(c *console, dir string) (documents []string, err error) {
	err = fs.WalkDir(examples.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Dir(name) == "." {
			return err
		}
		data, err := examples.Files.ReadFile(name)
		if err != nil {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if isEntry(name) {
			documents = append(documents, target)
		}
		if err = createFile(target, data); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if present, err := os.ReadFile(target); err != nil || !bytes.Equal(present, data) {
			c.warnf("kept %s, which differs from the example", target)
		}
		return nil
	})
	return documents, err
}

// isEntry reports whether the file at a path within the examples is one that an example starts from.
func isEntry(name string) bool {
	return strings.HasSuffix(name, ".veloq.yaml") || strings.HasSuffix(name, ".veloq-plan.yaml") ||
		strings.HasPrefix(name, "determinism/") && strings.HasSuffix(name, ".json")
}
