package lsptest

import (
	"fmt"
	"slices"
	"strings"
)

// await waits until a condition on the buffer's state holds.
func (b *Buffer) await(condition func() error) {
	b.editor.t.Helper()
	b.editor.Await(func() error {
		b.editor.mu.Lock()
		defer b.editor.mu.Unlock()
		return condition()
	})
}

// AwaitCodes waits until the present text has been evaluated and has diagnostics of just these codes, in order.
func (b *Buffer) AwaitCodes(codes ...string) (found []Diagnostic) {
	b.editor.t.Helper()
	b.await(func() error {
		found = b.diagnostics
		if b.evaluated != b.version || !slices.EqualFunc(found, codes, func(d Diagnostic, code string) bool { return d.Code == code }) {
			return fmt.Errorf("want %q at version %d; version %d is evaluated, and %d has %+v", codes, b.version, b.evaluated, b.checked, found)
		}
		return nil
	})
	return found
}

// AwaitDiagnostic waits until the present text has a diagnostic of this code, evaluated or not.
func (b *Buffer) AwaitDiagnostic(code string) (found Diagnostic) {
	b.editor.t.Helper()
	b.await(func() error {
		i := slices.IndexFunc(b.diagnostics, func(d Diagnostic) bool { return d.Code == code })
		if b.checked != b.version || i < 0 {
			return fmt.Errorf("want %s at version %d; version %d has %+v", code, b.version, b.checked, b.diagnostics)
		}
		found = b.diagnostics[i]
		return nil
	})
	return found
}

// AwaitHints waits until the hints of the present text are as wanted.
func (b *Buffer) AwaitHints(wanted func([]Hint) bool) (found []Hint) {
	b.editor.t.Helper()
	b.await(func() error {
		if found = b.hints; b.hinted != b.version || !wanted(found) {
			var labels []string
			for _, hint := range found {
				labels = append(labels, fmt.Sprintf("line %d: %s", hint.Position.Line+1, hint.Label))
			}
			return fmt.Errorf("unwanted hints %q, with diagnostics %+v, at version %d of %s", labels, b.diagnostics, b.hinted, b.URI)
		}
		return nil
	})
	return found
}

// AwaitHint waits until the first line that holds a text has a hint that holds another.
func (b *Buffer) AwaitHint(on, label string) Hint {
	b.editor.t.Helper()
	line := b.Find(on).Start.Line
	wanted := func(h Hint) bool { return h.Position.Line == line && strings.Contains(h.Label, label) }
	hints := b.AwaitHints(func(hints []Hint) bool { return slices.ContainsFunc(hints, wanted) })
	return hints[slices.IndexFunc(hints, wanted)]
}

// At returns the parameters of a request about the start of the first occurrence of a text.
func (b *Buffer) At(text string) Object {
	b.editor.t.Helper()
	return b.Params(Object{"position": b.Find(text).Start})
}

// Hover returns the hover at the start of a text.
func (b *Buffer) Hover(on string) Markup {
	b.editor.t.Helper()
	var hover struct{ Contents Markup }
	b.editor.Call("textDocument/hover", b.At(on), &hover)
	return hover.Contents
}

// Complete returns the completions at the end of a text, as the editor would order them.
func (b *Buffer) Complete(after string) []Completion {
	b.editor.t.Helper()
	var list struct{ Items []Completion }
	b.editor.Call("textDocument/completion", b.Params(Object{"position": b.Find(after).End}), &list)
	slices.SortFunc(list.Items, func(x, y Completion) int { return strings.Compare(x.SortText, y.SortText) })
	return list.Items
}

// Actions returns the code actions for a cursor at the start of a text, of only the given kinds if there are any.
func (b *Buffer) Actions(on string, only ...string) (actions []Action) {
	b.editor.t.Helper()
	context := Object{"diagnostics": []any{}}
	if len(only) > 0 {
		context["only"] = only
	}
	at := b.Find(on).Start
	b.editor.Call("textDocument/codeAction", b.Params(Object{"range": Range{at, at}, "context": context}), &actions)
	return actions
}
