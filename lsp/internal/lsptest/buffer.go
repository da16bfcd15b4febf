package lsptest

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf16"
)

// A Buffer is an open file. Like a real editor it asks for hints after each edit and each refresh, and at no other time.
type Buffer struct {
	URI string

	editor  *Editor
	text    []uint16
	version int
	// The latest versions that the server is known to have, to have checked, and to have evaluated.
	acknowledged, checked, evaluated int
	diagnostics                      []Diagnostic
	hints                            []Hint
	hinted                           int // The version of hints.
	hintRequest                      int // The id of the latest request for them.

	onDiagnostics func(version int, diagnostics []Diagnostic)
	onHints       func(version int, hints []Hint)
}

// Observe shows all further diagnostics and hints to two functions, which must not call the editor.
func (b *Buffer) Observe(diagnostics func(version int, diagnostics []Diagnostic), hints func(version int, hints []Hint)) {
	b.editor.mu.Lock()
	defer b.editor.mu.Unlock()
	b.onDiagnostics, b.onHints = diagnostics, hints
}

// Open opens a file of the workspace.
func (e *Editor) Open(name string) *Buffer {
	e.t.Helper()
	content, err := os.ReadFile(e.Path(name))
	if err != nil {
		e.t.Fatal(err)
	}
	return e.OpenText(e.URI(name), string(content))
}

// OpenText opens a buffer that need not be saved.
func (e *Editor) OpenText(uri, text string) *Buffer {
	e.mu.Lock()
	defer e.mu.Unlock()
	b := &Buffer{URI: uri, editor: e, text: utf16.Encode([]rune(text)), version: 1}
	e.buffers[uri] = b
	e.Notify("textDocument/didOpen", Object{"textDocument": Object{"uri": uri, "languageId": "plaintext", "version": 1, "text": text}})
	b.fetchHints()
	return b
}

// Close closes the buffer.
func (b *Buffer) Close() {
	b.editor.mu.Lock()
	defer b.editor.mu.Unlock()
	delete(b.editor.buffers, b.URI)
	b.editor.Notify("textDocument/didClose", b.Params(nil))
}

// Params returns the parameters of a request about the buffer.
func (b *Buffer) Params(more Object) Object {
	params := Object{"textDocument": Object{"uri": b.URI}}
	maps.Copy(params, more)
	return params
}

// Text returns the buffer's text.
func (b *Buffer) Text() string { return string(utf16.Decode(b.text)) }

// Version counts the buffer's edits, from 1.
func (b *Buffer) Version() int { return b.version }

// Slice returns the text of a range.
func (b *Buffer) Slice(r Range) string {
	return string(utf16.Decode(b.text[b.index(r.Start):b.index(r.End)]))
}

// Find returns the range of the first occurrence of a text.
func (b *Buffer) Find(text string) Range {
	b.editor.t.Helper()
	before, _, found := strings.Cut(b.Text(), text)
	if !found {
		b.editor.t.Fatalf("no %q in:\n%s", text, b.Text())
	}
	return Range{End(before), End(before + text)}
}

// End returns the position of the end of a text.
func End(text string) Position {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	last := text[strings.LastIndexByte(text, '\n')+1:]
	return Position{Line: strings.Count(text, "\n"), Character: len(utf16.Encode([]rune(last)))}
}

func (b *Buffer) index(p Position) int {
	i := 0
	for line := 0; line < p.Line; i++ {
		if b.text[i] == '\n' || b.text[i] == '\r' && (i+1 == len(b.text) || b.text[i+1] != '\n') {
			line++
		}
	}
	return i + p.Character
}

// Replace replaces the first occurrence of a text.
func (b *Buffer) Replace(old, with string) {
	b.editor.t.Helper()
	b.Edit(TextEdit{Range: b.Find(old), NewText: with})
}

// Edit makes one new version. Each edit refers to the text that the one before it left.
func (b *Buffer) Edit(edits ...TextEdit) {
	b.editor.mu.Lock()
	defer b.editor.mu.Unlock()
	var changes []Object
	for _, edit := range edits {
		b.text = slices.Replace(b.text, b.index(edit.Range.Start), b.index(edit.Range.End), utf16.Encode([]rune(edit.NewText))...)
		changes = append(changes, Object{"range": edit.Range, "text": edit.NewText})
	}
	b.change(changes)
}

// SetText makes a new version by sending all of it.
func (b *Buffer) SetText(text string) {
	b.editor.mu.Lock()
	defer b.editor.mu.Unlock()
	b.text = utf16.Encode([]rune(text))
	b.change([]Object{{"text": text}})
}

func (b *Buffer) change(changes []Object) {
	b.version++
	b.editor.Notify("textDocument/didChange", Object{"textDocument": Object{"uri": b.URI, "version": b.version}, "contentChanges": changes})
	b.fetchHints()
}

// Apply makes the server's edits, which all refer to the present text.
func (b *Buffer) Apply(edit WorkspaceEdit) {
	b.editor.t.Helper()
	edits := edit.Changes[b.URI]
	for _, change := range edit.DocumentChanges {
		if to := change.TextDocument; to.URI != b.URI || to.Version != b.version {
			b.editor.t.Fatalf("the edit is for %+v, not for version %d of %s", to, b.version, b.URI)
		}
		edits = append(edits, change.Edits...)
	}
	if len(edits) == 0 {
		b.editor.t.Fatal("the edit changes nothing")
	}
	slices.SortStableFunc(edits, func(x, y TextEdit) int { return cmp.Compare(b.index(x.Range.Start), b.index(y.Range.Start)) })
	slices.Reverse(edits)
	b.Edit(edits...)
}

func (b *Buffer) fetchHints() {
	version, id := b.version, b.editor.lastID+1
	b.hintRequest = id
	b.editor.request("textDocument/inlayHint", b.Params(Object{"range": Range{End: End(b.Text())}}), func(reply Message) {
		if reply.Error != nil {
			return // Some tests ask a server that must refuse.
		}
		var hints []Hint
		b.editor.Decode(reply.Result, &hints)
		if b.onHints != nil {
			b.onHints(version, hints)
		}
		if id == b.hintRequest {
			b.hints, b.hinted = hints, version
		}
	})
}

func (b *Buffer) publish(params published) {
	if params.Version != 0 && params.Version < max(b.acknowledged, b.checked) {
		b.editor.t.Errorf("diagnostics of version %d came after the server had version %d", params.Version, max(b.acknowledged, b.checked))
	}
	if b.onDiagnostics != nil {
		b.onDiagnostics(params.Version, params.Diagnostics)
	}
	b.checked, b.diagnostics = params.Version, params.Diagnostics
}
