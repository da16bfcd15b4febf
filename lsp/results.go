package lsp

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/jsonout"
	"veloq-lsp/internal/output"
)

// This file has the requests for clients that show tables and charts.

type answersParams struct {
	URI uri.URI `json:"uri"`
}

type answersResult struct {
	Version int32         `json:"version"`
	Done    bool          `json:"done"`
	Answers []answerEntry `json:"answers"`
}

type answerEntry struct {
	Name     string         `json:"name"`
	Range    protocol.Range `json:"range"`
	Headline string         `json:"headline"`
	Failed   bool           `json:"failed"`
	Lines    lineRange      `json:"lines"`
	Timeline bool           `json:"timeline"`
}

// answers lists the answers that are ready.
func (s *server) answers(ctx context.Context, params answersParams) (*answersResult, error) {
	v := s.settledView(ctx, params.URI)
	if v == nil {
		return nil, notADocument(params.URI)
	}
	list := &answersResult{Version: v.version, Done: v.Done()}
	lines := splitLines(v.Text())
	for _, a := range v.Answers() {
		at := v.toRange(a.Span)
		list.Answers = append(list.Answers, answerEntry{
			Name: a.Name, Range: at, Headline: a.Headline, Failed: a.Failed(), Lines: linesOf(lines, at), Timeline: a.IsTimeline(),
		})
	}
	return list, nil
}

type resultParams struct {
	URI    uri.URI `json:"uri"`
	Query  string  `json:"query"`
	Offset uint32  `json:"offset"`
	Limit  uint32  `json:"limit"` // 0 for all rows.
}

type tableResult struct {
	Version  int32           `json:"version"`
	Name     string          `json:"name"`
	Headline string          `json:"headline"`
	Columns  []result.Column `json:"columns"`
	Rows     [][]any         `json:"rows"`
	Offset   uint32          `json:"offset"`
	Count    int             `json:"count"`   // The rows of all pages.
	Matched  int64           `json:"matched"` // The rows before the query's own limit.
	Data     jsontext.Value  `json:"data,omitzero"`
	Error    *failure        `json:"error,omitzero"`
}

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitzero"`
}

// result returns a page of an answer's table.
func (s *server) result(ctx context.Context, params resultParams) (*tableResult, error) {
	v, answer, err := s.awaitAnswer(ctx, params.URI, params.Query)
	if err != nil {
		return nil, err
	}
	page := &tableResult{Version: v.version, Name: answer.Name, Headline: answer.Headline, Offset: params.Offset}
	if note := answer.Error; note != nil {
		page.Error = &failure{Code: note.Code, Message: note.Message, Hint: note.Hint}
	}
	if answer.Data != nil {
		var data strings.Builder
		if err := jsonout.Write(&data, answer.Data); err != nil {
			return nil, err
		}
		page.Data = jsontext.Value(data.String())
	}
	if table := answer.Table; table != nil {
		page.Columns, page.Count, page.Matched = table.Columns, len(table.Rows), table.Matched
		rows := table.Rows[min(int(params.Offset), len(table.Rows)):]
		if params.Limit > 0 {
			rows = rows[:min(int(params.Limit), len(rows))]
		}
		for _, row := range rows {
			page.Rows = append(page.Rows, toCells(row))
		}
	}
	return page, nil
}

func toCells(row []any) []any {
	cells := make([]any, len(row))
	for i, cell := range row {
		switch cell := cell.(type) {
		case int64:
			cells[i] = strconv.FormatInt(cell, 10) // A JavaScript number would round a timestamp.
		case float64:
			if !math.IsNaN(cell) && !math.IsInf(cell, 0) {
				cells[i] = cell
			}
		case json.RawMessage:
			cells[i] = jsontext.Value(cell)
		default:
			cells[i] = cell
		}
	}
	return cells
}

type renderParams struct {
	URI    uri.URI `json:"uri"`
	Query  string  `json:"query"` // Empty for the whole document.
	Format string  `json:"format"`
	Limit  uint32  `json:"limit"` // The rows of each table, in text and Markdown.
	Width  uint32  `json:"width"`
	Leads  bool    `json:"leads"` // Asks which rows lead somewhere.
}

type renderResult struct {
	Version  int32            `json:"version"`
	Content  string           `json:"content"`
	Leads    map[string][]int `json:"leads,omitzero"`
	Warnings []string         `json:"warnings,omitzero"` // Of an export, whose format has no place for them.
}

// render writes one answer, or all that are ready, as the command line would.
func (s *server) render(ctx context.Context, params renderParams) (*renderResult, error) {
	var v *view
	var answers []result.Answer
	if params.Query != "" {
		found, answer, err := s.awaitAnswer(ctx, params.URI, params.Query)
		if err != nil {
			return nil, err
		}
		v, answers = found, []result.Answer{answer}
	} else if v = s.settledView(ctx, params.URI); v != nil {
		s.session.Use(v.path)
		answers = v.Answers()
	} else {
		return nil, notADocument(params.URI)
	}

	format, ok := output.Find(params.Format)
	if !ok {
		return nil, invalidParams("unknown format %q: use one of %s", params.Format, strings.Join(output.Names(), ", "))
	}
	rendered := &renderResult{Version: v.version}
	if params.Leads {
		rendered.Leads = leadingRows(v, answers)
	}
	if format.AllRows {
		var err error
		if answers, rendered.Warnings, err = s.exported(ctx, v, answers); err != nil {
			return nil, refused(err)
		}
	}
	found := slices.DeleteFunc(v.Diagnostics(), func(d diagnostics.Diagnostic) bool {
		return params.Query != "" && !answers[0].Span.Contains(d.Span.Start)
	})
	var content strings.Builder
	err := format.Write(&content, output.Content{
		Answers: answers,
		File:    diagnostics.File{Path: v.path, Text: v.Text(), Diagnostics: found},
		Layout:  result.Layout{Width: int(min(params.Width, maxWidth)), Rows: int(params.Limit)},
	})
	if err != nil {
		return nil, refused(err)
	}
	rendered.Content = content.String()
	return rendered, nil
}

// exported returns the answers with all their rows, and their warnings. One without any rows to give is an error.
func (s *server) exported(ctx context.Context, v *view, answers []result.Answer) (all []result.Answer, warnings []string, err error) {
	for _, answer := range answers {
		if answer, err = s.session.AllRows(ctx, v.Snapshot, answer); err != nil {
			return nil, nil, err
		}
		all = append(all, answer)
		for _, warning := range answer.Warnings {
			warnings = append(warnings, warning.Message)
		}
	}
	return all, warnings, nil
}

// leadingRows lists the rows of each answer for which veloq/openRow or veloq/timeline has something.
func leadingRows(v *view, answers []result.Answer) map[string][]int {
	leads := map[string][]int{}
	for _, answer := range answers {
		if answer.Table == nil || answer.IsTimeline() {
			continue
		}
		for row := range answer.Table.Rows {
			if v.Leads(answer, row) {
				leads[answer.Name] = append(leads[answer.Name], row)
			}
		}
	}
	return leads
}

// maxWidth is wider than any screen.
const maxWidth = 10_000

type openRowParams struct {
	URI   uri.URI `json:"uri"`
	Query string  `json:"query"`
	Row   uint32  `json:"row"`
}

type openRowResult struct {
	Location *protocol.Location      `json:"location,omitzero"`
	Edit     *protocol.WorkspaceEdit `json:"edit,omitzero"`
	// Drilled stands in for Edit if the document has the closer query already.
	Drilled      *protocol.Location      `json:"drilled,omitzero"`
	TimelineEdit *protocol.WorkspaceEdit `json:"timelineEdit,omitzero"`
}

// openRow says where a click on a row can lead: to its source code, and to a query that looks closer.
func (s *server) openRow(ctx context.Context, params openRowParams) (*openRowResult, error) {
	v, answer, err := s.awaitAnswer(ctx, params.URI, params.Query)
	if err != nil {
		return nil, err
	}
	row := int(params.Row)
	if answer.Table == nil || row >= len(answer.Table.Rows) {
		return nil, invalidParams("%q has no row %d", params.Query, row)
	}
	opened := &openRowResult{}
	if at, ok := s.session.LocateRow(ctx, v.Snapshot, answer, row); ok {
		opened.Location = new(s.newLocator(v).toLocation(at))
	}
	if fix, ok := v.Drill(params.Query, row); ok {
		opened.Edit = s.toWorkspaceEdit(v, fix.Edits)
	} else if at, ok := v.Drilled(params.Query, row); ok {
		opened.Drilled = &protocol.Location{URI: v.uri, Range: v.toRange(at)}
	}
	if fix, ok := v.AddTimeline(params.Query, row); ok {
		opened.TimelineEdit = s.toWorkspaceEdit(v, fix.Edits)
	}
	return opened, nil
}

// awaitAnswer waits until a query has its answer, through edits if need be.
func (s *server) awaitAnswer(ctx context.Context, name uri.URI, query string) (*view, result.Answer, error) {
	v := s.settledView(ctx, name)
	s.session.Use(pathOf(name))
	var answer result.Answer
	var ready bool
	enough := func(next *view) bool {
		if v = next; v != nil {
			answer, ready = v.Answer(query)
		}
		return v == nil || ready || v.Done()
	}
	switch {
	case !enough(v) && !s.await(ctx, v.path, enough):
		return nil, answer, context.Canceled
	case v == nil:
		return nil, answer, notADocument(name)
	case !ready:
		return nil, answer, invalidParams("the document has no answer named %q", query)
	}
	return v, answer, nil
}

func notADocument(name uri.URI) error { return invalidParams("%q is not an open document", name) }
