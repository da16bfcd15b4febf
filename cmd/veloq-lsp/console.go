package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"veloq-lsp/analysis"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/output"
)

const (
	pipedWidth = 200 // Of tables that do not go to a terminal.
	helpWidth  = 120 // The widest that prose is set.
)

// A console is the standard streams of one command.
type console struct {
	in       io.Reader
	out, err io.Writer
	// allRows is set while the command writes an export, which holds all the rows of a query that sets no limit.
	allRows bool
}

// writing returns the console of a command that writes the format with this name.
func (c *console) writing(name string) *console {
	format, _ := output.Find(name)
	return &console{in: c.in, out: c.out, err: c.err, allRows: format.AllRows}
}

// warnf writes one line to standard error. Its arguments may hold any text.
func (c *console) warnf(format string, args ...any) {
	fmt.Fprintf(c.err, "%s: %s\n", program, diagnostics.Printable(fmt.Sprintf(format, args...)))
}

// layout fits tables to standard output, or to COLUMNS if that is set.
func (c *console) layout() result.Layout {
	layout := result.Layout{Width: pipedWidth, Color: colored(c.out)}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 && columns < 1<<16 {
		layout.Width = columns
	} else if width, ok := terminalWidth(c.out); ok {
		layout.Width = width
	}
	return layout
}

// withWorkspace calls work with a workspace that shows its progress. The workspace is closed when it returns,
// so write the results afterwards: a closed pipe ends the process, which would leave temporary files behind.
func withWorkspace[T any](c *console, work func(*analysis.Workspace) (T, error)) (T, error) {
	return withOptions(c, analysis.Options{}, work)
}

// withTypedTraces is withWorkspace for a command whose traces are all named on its command line, and not by a document.
// It may start nsys to export one.
func withTypedTraces[T any](c *console, work func(*analysis.Workspace) (T, error)) (T, error) {
	return withOptions(c, analysis.Options{TracesAreTyped: true}, work)
}

func withOptions[T any](c *console, options analysis.Options, work func(*analysis.Workspace) (T, error)) (T, error) {
	if width, ok := terminalWidth(c.err); ok && os.Getenv("TERM") != "dumb" {
		options.Progress = (&progressLine{out: c.err, width: width}).begin
	}
	options.AllRows = c.allRows
	workspace := analysis.New(options)
	defer workspace.Close()
	return work(workspace)
}

// terminalWidth reports whether the stream is a terminal, and how wide.
func terminalWidth(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width, true
	}
	return 80, true
}

func colored(stream io.Writer) bool {
	_, ok := terminalWidth(stream)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
