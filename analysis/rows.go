package analysis

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// This file leads from the rows of an answer to the user's code. Unlike a snapshot's methods, these search the disk.

const (
	hoverLinks   = 8                      // The most links below a table.
	hoverTimeout = 300 * time.Millisecond // How long a hover may look for their files.
)

// LocateRow returns the code that one row of an answer is about, if it can be found.
func (s *Session) LocateRow(ctx context.Context, snapshot *Snapshot, answer result.Answer, row int) (result.Location, bool) {
	at, ok := answer.Links[row]
	if !ok {
		return result.Location{}, false
	}
	location, ok := s.locate(ctx, snapshot, []result.SourceLine{at})[at]
	return location, ok
}

// Definition returns where the name at an offset is defined. From a query's name it leads to the code that its rows are about.
func (s *Session) Definition(ctx context.Context, snapshot *Snapshot, offset int) []result.Location {
	if found := snapshot.Definition(offset); len(found) > 0 {
		return found
	}
	return s.locateRows(ctx, snapshot, offset)
}

// Hover explains the text at an offset, or returns nil. Below a query's table it has links to the code that its rows are about.
func (s *Session) Hover(ctx context.Context, snapshot *Snapshot, offset int) *result.Hover {
	hover := snapshot.hover(offset)
	if hover == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hoverTimeout)
	defer cancel()
	found := s.locateRows(ctx, snapshot, offset)
	if len(found) == 0 {
		return hover
	}
	var links []string
	for _, at := range found[:min(len(found), hoverLinks)] {
		if text, err := s.Text(at.Path); err == nil && at.Span.End <= len(text) {
			links = append(links, markdownLink(at, text))
		}
	}
	return &result.Hover{Span: hover.Span, Markdown: hover.Markdown + "\n\nGo to " + strings.Join(links, " · ")}
}

func markdownLink(at result.Location, text string) string {
	line := diagnostics.NewLines(text).Line(at.Span.Start) + 1
	label := fmt.Sprintf("%s(%d): %s", filepath.Base(at.Path), line, human.Cut(text[at.Span.Start:at.Span.End], 30))
	target := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(at.Path), "/"), Fragment: fmt.Sprint("L", line)}
	return fmt.Sprintf("[%s](%s)", human.Markdown(label), &target)
}

// locateRows returns the code of the rows of the answer that starts on the line of an offset, in order and without repeats.
func (s *Session) locateRows(ctx context.Context, snapshot *Snapshot, offset int) []result.Location {
	var places []result.SourceLine
	for _, answer := range snapshot.Answers() {
		if answer.Span.Contains(offset) && snapshot.Lines().Line(offset) == snapshot.Lines().Line(answer.Span.Start) {
			for _, row := range slices.Sorted(maps.Keys(answer.Links)) {
				places = append(places, answer.Links[row])
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	located := s.locate(ctx, snapshot, places)
	var found []result.Location
	for _, place := range places {
		if at, ok := located[place]; ok && !slices.Contains(found, at) {
			found = append(found, at)
		}
	}
	return found
}

func (s *Session) locate(ctx context.Context, snapshot *Snapshot, places []result.SourceLine) map[result.SourceLine]result.Location {
	return s.python.Locate(ctx, &host{read: s.read, watch: func(string) {}}, snapshot.Path(), snapshot.rev.doc, places)
}
