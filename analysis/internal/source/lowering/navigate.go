package lowering

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/python"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// locate finds today's place of each of the user's frames, and reports each line that has changed, once.
func (d *recordFile) locate(ctx context.Context, host document.Host) (map[result.SourceLine]result.Location, []diagnostics.Diagnostic) {
	var recorded []result.SourceLine
	first := map[result.SourceLine]diagnostics.Span{}
	for _, r := range d.trace.records {
		for _, f := range r.stack {
			if at := f.sourceLine(); f.Role == userRole && !known(first[at]) {
				first[at], recorded = f.at, append(recorded, at)
			}
		}
	}
	if len(recorded) == 0 {
		return nil, nil
	}
	places := python.Kind{Workspace: d.project}.Locate(ctx, host, d.Path, d, recorded)

	// One line that was found shows where its file is, and so where the others should have been.
	paths := map[string]string{}
	for at, place := range places {
		paths[at.File] = place.Path
	}
	type content struct {
		text  string
		lines *diagnostics.Lines // Nil if the file is not here.
	}
	files := map[string]content{}
	var stale []diagnostics.Diagnostic
	for _, at := range recorded {
		file, seen := files[at.File]
		if !seen {
			if paths[at.File] == "" && python.IsLocal(at.File) {
				paths[at.File] = at.File
			}
			if paths[at.File] != "" {
				if today, err := host.ReadFile(paths[at.File]); err == nil {
					file = content{today.Text, diagnostics.NewLines(today.Text)}
				}
			}
			files[at.File] = file
		}
		if file.lines == nil || at.Code == "" {
			continue
		}
		line := file.lines.Span(at.Line - 1)
		if strings.TrimSpace(file.text[line.Start:line.End]) == at.Code {
			continue
		}
		found := staleSource.At(first[at], "line %d of %s no longer holds this frame's code", at.Line, d.trace.names[at.File])
		if place, moved := places[at]; moved {
			found, line = found.WithHint("it is now on line %d", file.lines.Line(place.Span.Start)+1), place.Span
		}
		stale = append(stale, found.WithRelated(diagnostics.Related{Path: paths[at.File], Span: line, Message: "the line today"}))
	}
	return places, stale
}

// project returns the checkout that holds the file, or else its folder: where the model is likely to be.
func (d *recordFile) project() (folders, open []string) {
	for dir := filepath.Dir(d.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return []string{dir}, nil
		}
	}
	return []string{filepath.Dir(d.Path)}, nil
}

// Definition implements [document.Navigator]. It leads from one of the user's frames to that frame's line,
// and from anywhere else in a record to the innermost of them.
func (d *recordFile) Definition(offset int) []result.Location {
	places, f := d.places.Load(), d.frameAt(offset)
	if places == nil || f == nil {
		return nil
	}
	if place, ok := (*places)[f.sourceLine()]; ok {
		return []result.Location{place}
	}
	return nil
}

// References implements [document.Navigator]. It lists the records that come from the same line.
func (d *recordFile) References(offset int) (found []result.Location) {
	wanted := d.frameAt(offset)
	if wanted == nil {
		return nil
	}
	for _, r := range d.trace.records {
		for _, f := range r.stack {
			if f.File == wanted.File && f.Line == wanted.Line {
				found = append(found, result.Location{Path: d.Path, Span: r.anchor()})
				break
			}
		}
	}
	return found
}

func (d *recordFile) frameAt(offset int) *frame {
	r := d.recordAt(offset)
	if r == nil {
		return nil
	}
	for i, f := range r.stack {
		if f.Role == userRole && f.at.Contains(offset) {
			return &r.stack[i]
		}
	}
	return r.stack.user()
}
