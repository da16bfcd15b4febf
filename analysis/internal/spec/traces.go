package spec

import (
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A traceDecl is one entry of traces.
type traceDecl struct {
	syntax.Pair
	name    string
	paths   []*syntax.Node          // Scalars.
	runs    bool                    // Each match of the paths is one run.
	steps   *syntax.Node            // Nil without that key.
	capture *syntax.Node            // Nil without that key.
	fault   *diagnostics.Diagnostic // If set, the entry is too broken to be opened.
}

func (s *spec) readTraces() {
	for _, pair := range s.section(tracesField, maxTraces) {
		t := &traceDecl{Pair: pair, name: pair.Key.Text}
		s.traces = append(s.traces, t)
		path, conflict := pair.Value, false
		if path.Kind == syntax.Mapping {
			long, _ := s.readKeys(path, longTraceField.Fields)
			path, t.steps, t.capture = long[keyPath].Value, long[keySteps].Value, long[keyCapture].Value
			if runs, declared := long[keyRuns]; declared {
				path, t.runs, conflict = runs.Value, true, path != nil
			}
		}
		if path != nil {
			t.paths = slices.DeleteFunc(append([]*syntax.Node{path}, path.Items...), func(n *syntax.Node) bool {
				return n.Kind != syntax.Scalar || strings.TrimSpace(n.Text) == ""
			})
		}
		switch {
		case conflict:
			s.report(invalidValue.At(pair.Key.Span, "the trace %s has both path and runs", t.name).WithHint("keep runs if the files are repeats of one job, and else path"))
		case pair.Value.Kind == syntax.Null, pair.Value.Kind != syntax.Broken && s.check(pair, traceField) && len(t.paths) == 0:
			s.report(invalidValue.At(pair.Key.Span, "the trace %s needs a path", t.name).WithHint("give a file, a folder or a glob, relative to the spec"))
		case pair.Value.Intact() && len(s.checker.CheckPair(pair, traceField)) == 0:
			continue
		}
		t.fault = s.errorAt(pair)
	}
}

// ref returns a trace as the engine takes it. A path is never split at commas: file names have them.
func (s *spec) ref(t *traceDecl) query.TraceRef {
	ref := query.TraceRef{Dir: filepath.Dir(s.path), Runs: t.runs, Classes: s.classes, Peaks: s.peaks}
	for _, path := range t.paths {
		ref.Patterns = append(ref.Patterns, path.Text)
	}
	if t.steps != nil {
		ref.Steps = t.steps.Text
	}
	if t.capture != nil {
		ref.Capture = t.capture.Text
	}
	return ref
}

func (s *spec) trace(name string) *traceDecl {
	if i := slices.IndexFunc(s.traces, func(t *traceDecl) bool { return t.name == name }); i >= 0 {
		return s.traces[i]
	}
	return nil
}

func (s *spec) traceNames() []string {
	names := make([]string, len(s.traces))
	for i, t := range s.traces {
		names[i] = t.name
	}
	return names
}

// tracesAreWhole reports whether it is certain which traces the spec declares.
func (s *spec) tracesAreWhole() bool {
	if section, ok := s.top[tracesField.Name]; ok {
		return section.Value.Kind == syntax.Null || section.Value.Kind == syntax.Mapping && section.Value.Intact() && len(section.Value.Pairs) <= maxTraces
	}
	return s.tree.Root.Intact()
}

// resolveTrace returns the trace that a value names or, with a diagnostic, the one that it likely meant, if any.
func (s *spec) resolveTrace(value *syntax.Node) (*traceDecl, []diagnostics.Diagnostic) {
	if t := s.trace(value.Text); t != nil || value.Kind != syntax.Scalar || !s.tracesAreWhole() {
		return t, nil
	}
	names := s.traceNames()
	d := unknownTrace.At(value.Span, "no trace is named %.80q", value.Text).WithHint("the traces are %s", strings.Join(names, ", "))
	if len(names) == 0 {
		d = d.WithHint("declare it first, as in traces: {main: PATH}")
	}
	meant, ok := spelling.Nearest(value.Text, names)
	for _, t := range s.traces {
		if slices.ContainsFunc(t.paths, func(path *syntax.Node) bool { return path.Text == value.Text }) {
			meant, ok = t.name, true
		}
	}
	if !ok {
		return nil, []diagnostics.Diagnostic{d}
	}
	return s.trace(meant), []diagnostics.Diagnostic{d.WithFix("Change to "+meant, s.tree.Replace(value, meant)...)}
}

// traceDiagnostic puts a fault or a repair of a trace on the text that names its files.
func (s *spec) traceDiagnostic(t *traceDecl, p source.Problem) diagnostics.Diagnostic {
	node := t.paths[0]
	span := node.Span
	named := slices.IndexFunc(t.paths, func(path *syntax.Node) bool { return path.Text == p.Item })
	switch {
	case named >= 0:
		node, span = t.paths[named], t.paths[named].Span
	case p.Key == keySteps && t.steps != nil:
		node, span = t.steps, t.steps.Span
	case t.capture != nil && (p.Key == keyCapture || p.Item == t.capture.Text):
		node, span = t.capture, t.capture.Span
	case len(t.paths) > 1:
		span = t.Key.Span
	}
	d := diagnosticOf(p, span)
	for _, fix := range p.Fixes {
		if with, ok := fix.Edits[0].Value.(string); ok && len(fix.Edits) == 1 && span == node.Span {
			d = d.WithFix(fix.Title, s.tree.Replace(node, with)...)
		}
	}
	return d
}

// setSteps returns the edits that give a trace the key steps.
func (s *spec) setSteps(t *traceDecl, glob any) []diagnostics.Edit {
	steps := syntax.Entry{Key: keySteps, Value: glob}
	if t.Value.Kind == syntax.Mapping {
		return s.tree.Update(t.Value, steps)
	}
	var path any = s.ref(t).Patterns
	if len(t.paths) == 1 {
		path = t.paths[0].Text
	}
	return s.tree.Replace(t.Value, syntax.Entries{{Key: keyPath, Value: path}, steps})
}
