package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

func runCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Evaluate a spec, a plan or an evidence file, and show its answers",
		Example: `  veloq-lsp run perf.veloq.yaml
  veloq-lsp run perf.veloq.yaml --query hot-kernels --format csv
  veloq-lsp run perf.veloq.yaml --format html > report.html`,
		Args: operands(1, 1),
	}
	format := formatFlag(command, "table", "json", "csv", "markdown", "html")
	queries := command.Flags().StringArray("query", nil, "show only the query with this `name`; may be repeated")
	command.RunE = func(command *cobra.Command, args []string) error {
		report, err := evaluate(command.Context(), c, args[0])
		if err == nil && len(*queries) > 0 {
			err = report.keepOnly(*queries)
		}
		if err != nil {
			return err
		}
		return report.write(c, format.value, c.layout())
	}
	return command
}

// A report is what run shows of one document.
type report struct {
	answers []result.Answer
	own     any // The document's own JSON, which stands in for the answers' envelopes.
	file    diagnostics.File
}

func evaluate(ctx context.Context, c *console, path string) (*report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, wrongCallf("%s is a folder; run takes one file, and check takes folders", path)
	}
	snapshot, err := withWorkspace(c, func(w *analysis.Workspace) (*analysis.Snapshot, error) { return w.Evaluate(ctx, path) })
	switch {
	case errors.Is(err, analysis.ErrUnrecognized):
		return nil, wrongCallf("%v; a spec is named *.veloq.yaml, and '%s init TRACE' writes one", fileError(err), program)
	case errors.Is(err, fs.ErrNotExist):
		return nil, wrongCall{fileError(err)}
	case err != nil:
		return nil, fileError(err)
	}
	return &report{snapshot.Answers(), snapshot.Report(), reportFile(path, snapshot)}, nil
}

// fileError drops the name of the system call from an error about a file.
func fileError(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", cause.Path, cause.Err)
	}
	return err
}

// keepOnly drops the other answers, and the diagnostics that lie inside their queries.
func (r *report) keepOnly(names []string) error {
	var known []string
	var kept, dropped []result.Answer
	for _, answer := range r.answers {
		if known = append(known, answer.Name); slices.Contains(names, answer.Name) {
			kept = append(kept, answer)
		} else {
			dropped = append(dropped, answer)
		}
	}
	for _, name := range names {
		// In a broken document the query may be the part that cannot be read. Its diagnostics then say more.
		if !slices.Contains(known, name) && (len(known) > 0 || !failed(r.file)) {
			return wrongCallf("%s has no query %q%s (queries: %s)", r.file.Path, name, suggest(name, known), strings.Join(known, ", "))
		}
	}
	if r.answers = kept; r.own == nil {
		r.file.Diagnostics = slices.DeleteFunc(r.file.Diagnostics, func(d diagnostics.Diagnostic) bool {
			holds := func(a result.Answer) bool { return a.Source != "" && a.Span.Contains(d.Span.Start) }
			return slices.ContainsFunc(dropped, holds) && !slices.ContainsFunc(kept, holds)
		})
	}
	return nil
}

// write shows the report, and returns exitFailed if it has an error.
// Diagnostics go to standard error where they would spoil the format.
func (r *report) write(c *console, format string, layout result.Layout) error {
	files := []diagnostics.File{r.file}
	var err error
	notes := c.err
	switch format {
	case "json":
		err = r.writeJSON(c)
		files = nil
	case "csv":
		err = result.WriteCSV(c.out, r.answers)
	case "markdown":
		err = result.WriteMarkdown(c.out, r.answers, result.Layout{Width: pipedWidth})
	case "html":
		err = result.WriteHTML(c.out, filepath.Base(r.file.Path), r.answers)
	default:
		err, notes = result.WriteText(c.out, r.answers, layout), c.out
		if len(r.answers) > 0 && len(r.file.Diagnostics) > 0 {
			fmt.Fprintln(c.out)
		} else if len(r.answers)+len(r.file.Diagnostics) == 0 {
			c.warnf("%s has no errors, and nothing to show", r.file.Path)
		}
	}
	if err = errors.Join(err, diagnostics.WriteText(notes, files, colored(notes))); err != nil {
		return err
	}
	if failed(r.file) || slices.ContainsFunc(r.answers, func(a result.Answer) bool { return a.Error != nil }) {
		return exitFailed
	}
	return nil
}

func (r *report) writeJSON(c *console) error {
	queries := result.Object{}
	for _, answer := range r.answers {
		queries = append(queries, result.Member{Name: answer.Name, Value: answer.Envelope()})
	}
	document := result.Object{{Name: "queries", Value: queries}}
	if r.own != nil {
		var err error
		if document, err = membersOf(r.own); err != nil {
			return err
		}
	}
	records := diagnostics.Records([]diagnostics.File{r.file})
	return result.WriteJSON(c.out, append(document, result.Member{Name: "diagnostics", Value: records}))
}

// membersOf returns the fields of a value that is written as a JSON object, in order.
func membersOf(value any) (result.Object, error) {
	var text bytes.Buffer
	if err := result.WriteJSON(&text, value); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(&text)
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var members result.Object
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var member json.RawMessage
		if err := decoder.Decode(&member); err != nil {
			return nil, err
		}
		members = append(members, result.Member{Name: fmt.Sprint(name), Value: member})
	}
	return members, nil
}
