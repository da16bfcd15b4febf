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
)

// A report is what run shows of one document.
type report struct {
	answers []result.Answer
	own     any // The document's own JSON, which stands in for the answers' envelopes.
	file    diagnostics.File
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
		err = result.WriteHTML(c.out, r.file, r.answers)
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
