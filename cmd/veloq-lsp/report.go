package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/jsonout"
	"veloq-lsp/internal/output"
)

// A report is what run shows of one document.
type report struct {
	answers []result.Answer
	own     any // The document's own JSON, which stands in for the answers' envelopes.
	file    diagnostics.File
	unsaved bool // The document is in no file, so a place in it would tell the user nothing.
}

// write shows the report, and returns exitFailed if it has an error.
func (r *report) write(c *console, formatName string, layout result.Layout) error {
	var err error
	if format, ok := output.Find(formatName); ok {
		err = r.writeAnswers(c, format, layout)
	} else {
		err = r.writeJSON(c)
	}
	if err != nil {
		return err
	}
	if failed(r.file) || slices.ContainsFunc(r.answers, func(a result.Answer) bool { return a.Error != nil }) {
		return exitFailed
	}
	return nil
}

// writeAnswers sends the diagnostics to standard error where they would spoil the format.
func (r *report) writeAnswers(c *console, format output.Format, layout result.Layout) error {
	notes := c.out
	if !format.Terminal {
		notes, layout = c.err, result.Layout{Width: pipedWidth}
	}
	content := output.Content{Answers: r.answers, File: r.file, Layout: layout}
	if r.file.Path == overviewPath && len(r.answers) > 0 {
		content.Trace = r.answers[0].TracePath
	}
	err := format.Write(c.out, content)
	switch {
	case !format.Terminal:
	case len(r.answers) > 0 && len(r.file.Diagnostics) > 0:
		fmt.Fprintln(c.out)
	case len(r.answers)+len(r.file.Diagnostics) == 0:
		c.warnf("%s has no errors, and nothing to show", r.file.Path)
	}
	if r.unsaved {
		return errors.Join(err, writeWithoutPlaces(notes, r.file.Diagnostics, layout.Width))
	}
	return errors.Join(err, diagnostics.WriteText(notes, []diagnostics.File{r.file}, colored(notes)))
}

func (r *report) writeJSON(c *console) error {
	queries := jsonout.Object{}
	for _, answer := range r.answers {
		queries = append(queries, jsonout.Member{Name: answer.Name, Value: answer.Envelope()})
	}
	document := jsonout.Object{{Name: "queries", Value: queries}}
	if r.own != nil {
		var err error
		if document, err = membersOf(r.own); err != nil {
			return err
		}
	}
	records := diagnostics.Records([]diagnostics.File{r.file})
	return jsonout.Write(c.out, append(document, jsonout.Member{Name: "diagnostics", Value: records}))
}

// membersOf returns the fields of a value that is written as a JSON object, in order.
func membersOf(value any) (jsonout.Object, error) {
	var text bytes.Buffer
	if err := jsonout.Write(&text, value); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(&text)
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var members jsonout.Object
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var member json.RawMessage
		if err := decoder.Decode(&member); err != nil {
			return nil, err
		}
		members = append(members, jsonout.Member{Name: fmt.Sprint(name), Value: member})
	}
	return members, nil
}
