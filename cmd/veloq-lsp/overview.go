package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"veloq-lsp/analysis"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/output"
)

// These keep the tables of an overview within two screens. Other formats have every answer whole.
const (
	overviewQueries = 5
	overviewRows    = 5
)

// overviewPath stands for the file of an overview's spec, which has none.
const overviewPath = "<starter spec>"

// isTrace reports whether run should take its operand for a trace rather than a document.
// The files of candle-graph and of Arm lowering are both, and are documents unless they are compared.
func isTrace(c *console, path string, compared bool) bool {
	if extension := strings.ToLower(filepath.Ext(path)); extension == ".yaml" || extension == ".yml" {
		return false
	}
	isDocument, _ := withWorkspace(c, func(w *analysis.Workspace) (bool, error) { return w.Recognizes(path), nil })
	return compared || !isDocument
}

// showOverview answers the starter questions about a trace.
func showOverview(ctx context.Context, c *console, overview analysis.Overview, formatName string) error {
	layout := c.layout()
	format, _ := output.Find(formatName)
	brief := format.Terminal && len(overview.Only) == 0
	if brief {
		overview.MaxQueries, layout.Rows = overviewQueries, overviewRows
	}
	var about []string
	snapshot, err := withTypedTraces(c, func(w *analysis.Workspace) (snapshot *analysis.Snapshot, err error) {
		snapshot, about, err = w.EvaluateOverview(ctx, overview)
		return snapshot, err
	})
	if err != nil {
		return overviewError(err, overview.Traces)
	}
	answers := snapshot.Answers()
	if format.Terminal {
		// The traces are named once at the top, rather than below each table.
		fmt.Fprintf(c.out, "%s\n\n", strings.Join(about, "\n"))
		for i := range answers {
			answers[i].Scope = slices.DeleteFunc(slices.Clone(answers[i].Scope), func(fact string) bool {
				return strings.HasPrefix(fact, "trace ") || strings.HasPrefix(fact, "baseline ")
			})
		}
	}

	report := &report{answers: answers, file: reportFile(overviewPath, snapshot), unsaved: true}
	// Information and hints on a query are left out, since they repeat the findings or only help someone who edits the spec.
	// Those about the traces, such as a stale index, are kept. The spec lists its traces before its first query.
	report.file.Diagnostics = slices.DeleteFunc(report.file.Diagnostics, func(d diagnostics.Diagnostic) bool {
		onQuery := len(answers) > 0 && d.Span.Start >= answers[0].Span.Start
		return onQuery && d.Severity != diagnostics.Error && d.Severity != diagnostics.Warning
	})
	err = report.write(c, formatName, layout)
	if brief {
		fmt.Fprintf(c.out, "\nTo keep these questions and a few more in a file that you can edit:\n  %s init %s\n", program, traceWords(overview.Traces))
	}
	return err
}

// traceName matches the names that trace files have. Content decides what a file is; this only chooses a message.
var traceName = regexp.MustCompile(`(?i)\.(jsonl?|gz|sqlite|nsys-rep)$`)

// overviewError tells a wrong call from a trace that cannot be read.
func overviewError(err error, traces analysis.Traces) error {
	alone, missing := traces.Baseline == "" && !traces.Runs, errors.Is(err, fs.ErrNotExist)
	info, statErr := os.Stat(traces.Trace)
	switch {
	case alone && missing && statErr == nil && info.IsDir():
		return wrongCallf("%w; for the specs in a folder, use '%s check'", err, program)
	case missing, errors.As(err, new(*analysis.UsageError)):
		return wrongCall{err}
	case alone && statErr == nil && !info.IsDir() && !traceName.MatchString(traces.Trace):
		return wrongCallf("%w; %s", err, specAdvice)
	}
	return err
}

// writeWithoutPlaces writes diagnostics as "severity: message [code]", and each only once.
func writeWithoutPlaces(w io.Writer, found []diagnostics.Diagnostic, width int) error {
	var notes []string
	for _, d := range found {
		note := fmt.Sprintf("%s: %s [%s]\n", d.Severity, diagnostics.Printable(d.Message), d.Code)
		if d.Hint != "" {
			note += "  hint: " + diagnostics.Printable(d.Hint) + "\n"
		}
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	_, err := io.WriteString(w, ansi.Wordwrap(strings.Join(notes, ""), width, ""))
	return err
}
