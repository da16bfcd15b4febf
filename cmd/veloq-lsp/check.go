package main

import (
	"context"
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

func checkCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report the editor's diagnostics for files and folders, missed budgets included",
		Example: `  veloq-lsp check .
  veloq-lsp check --fix perf.veloq.yaml
  veloq-lsp check --format github perf/
  veloq-lsp check --strict --format markdown perf/ >> "$GITHUB_STEP_SUMMARY"`,
		Args: operands(1, unlimited),
	}
	format := formatFlag(command, "text", "json", "sarif", "github", "markdown")
	fix := command.Flags().Bool("fix", false, "apply the first fix of each error, but none that could change what a budget measures")
	strict := command.Flags().Bool("strict", false, "fail on warnings too, such as an inconclusive budget")
	command.RunE = func(command *cobra.Command, paths []string) error {
		check, err := withWorkspace(c, func(w *analysis.Workspace) (*checker, error) {
			check := &checker{console: c, workspace: w, fix: *fix, strict: *strict, seen: map[string]bool{}}
			for _, path := range paths {
				check.path(command.Context(), path)
			}
			return check, command.Context().Err()
		})
		if err != nil {
			return err
		}
		return check.finish(format.value)
	}
	return command
}

// A checker checks documents one after another. A fault of one never stops the rest.
type checker struct {
	*console
	workspace *analysis.Workspace
	fix       bool
	strict    bool

	seen      map[string]bool // By absolute path.
	documents []result.CheckedDocument
	faults    []string   // What kept documents from being checked.
	status    exitStatus // The worst so far.
}

func (c *checker) fail(status exitStatus, err error) {
	if !errors.Is(err, context.Canceled) {
		c.warnf("%v", fileError(err))
		c.faults = append(c.faults, fileError(err).Error())
	}
	c.status = max(c.status, status)
}

func (c *checker) path(ctx context.Context, path string) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.fail(exitWrongCall, err)
	case err != nil:
		c.fail(exitFailed, err)
	case !info.IsDir():
		c.file(ctx, path)
	default:
		for file, err := range walk(ctx, path, maxWalked) {
			switch {
			case err != nil:
				c.fail(exitFailed, err)
			case c.workspace.Recognizes(file) || isNamedAsDocument(file): // One that cannot be read must not pass.
				c.file(ctx, file)
			}
		}
	}
}

func isNamedAsDocument(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	extension := filepath.Ext(name)
	return strings.Contains(name, ".veloq") && (extension == ".yaml" || extension == ".yml")
}

func (c *checker) file(ctx context.Context, path string) {
	if absolute, err := filepath.Abs(path); err == nil {
		if c.seen[absolute] {
			return
		}
		c.seen[absolute] = true
	}
	snapshot, err := c.workspace.Evaluate(ctx, path)
	if errors.Is(err, analysis.ErrUnrecognized) {
		c.warnf("skipped %v", fileError(err))
		return
	} else if err != nil {
		c.fail(exitFailed, err)
		return
	}
	if c.fix {
		if fixed, err := c.repair(ctx, path, snapshot); err != nil {
			c.fail(exitFailed, fmt.Errorf("%s was not fixed: %w", path, fileError(err)))
		} else {
			snapshot = fixed
		}
		c.warnOfUnsafeFixes(path, snapshot)
	}
	c.documents = append(c.documents, result.CheckedDocument{File: reportFile(path, snapshot), Answers: snapshot.Answers()})
}

func (c *checker) files() (files []diagnostics.File) {
	for _, document := range c.documents {
		files = append(files, document.File)
	}
	return files
}

// warnOfUnsafeFixes says how many errors keep their fixes for someone to look at.
func (c *checker) warnOfUnsafeFixes(path string, snapshot *analysis.Snapshot) {
	left := 0
	for _, d := range snapshot.Diagnostics() {
		if d.Severity == diagnostics.Error && len(d.Fixes) > 0 && d.Fixes[0].Unsafe {
			left++
		}
	}
	if left > 0 {
		c.warnf("left %s in %s for you, since a fix could change what is measured", plural(left, "error"), path)
	}
}

func (c *checker) repair(ctx context.Context, path string, snapshot *analysis.Snapshot) (*analysis.Snapshot, error) {
	fixed, titles, err := c.workspace.Repair(ctx, snapshot)
	if err != nil || len(titles) == 0 {
		return snapshot, err
	}
	before, err := snapshot.Bytes()
	if err != nil {
		return nil, err
	}
	after, err := fixed.Bytes()
	if err != nil {
		return nil, err
	}
	if err := replaceFile(path, before, after); err != nil {
		return nil, err
	}
	for _, title := range titles {
		c.warnf("fixed %s: %s", path, title)
	}
	return fixed, nil
}

// finish writes the report and returns the exit status.
func (c *checker) finish(format string) error {
	switch files := c.files(); {
	case len(files) == 0 && c.status == 0: // A gate that checked nothing must not pass.
		c.fail(exitWrongCall, errors.New("found nothing to check: no spec (*.veloq.yaml), plan or evidence file"))
	case slices.ContainsFunc(files, failed), c.strict && slices.ContainsFunc(files, hasWarning):
		c.status = max(c.status, exitFailed)
	}
	if err := c.write(format); err != nil {
		return err
	}
	if c.status != 0 {
		return c.status
	}
	return nil
}

func hasWarning(file diagnostics.File) bool {
	return slices.ContainsFunc(file.Diagnostics, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Warning })
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func failed(file diagnostics.File) bool {
	return slices.ContainsFunc(file.Diagnostics, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error })
}

// reportFile returns a snapshot's diagnostics, to be shown under the path that the user gave.
func reportFile(path string, snapshot *analysis.Snapshot) diagnostics.File {
	file := diagnostics.File{Path: path, Text: snapshot.Text(), Diagnostics: snapshot.Diagnostics(), Cited: map[string]diagnostics.File{}}
	for other, text := range snapshot.Cited() {
		shown := other
		if relative, err := filepath.Rel(filepath.Dir(snapshot.Path()), other); err == nil {
			shown = filepath.Join(filepath.Dir(path), relative)
		}
		file.Cited[other] = diagnostics.File{Path: shown, Text: text}
	}
	return file
}
