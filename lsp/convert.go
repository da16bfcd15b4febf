package lsp

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// pathOf returns the absolute path that a URI names, or "" if it names no file of this machine.
func pathOf(name uri.URI) string {
	parsed, err := uri.ParseStrict(string(name))
	if err != nil || !parsed.IsFile() {
		return ""
	}
	path := parsed.FsPath()
	switch host := parsed.Authority(); {
	case host == "localhost":
		path = uri.File(parsed.Path()).FsPath()
	case host != "" && runtime.GOOS != "windows":
		return ""
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return filepath.Clean(path)
}

// A mapper converts between the offsets of an analysis and the positions of a client.
type mapper struct {
	lines *diagnostics.Lines
	mark  int // 1 if the client's text starts with a byte order mark, which the analysis leaves out.
}

func newMapper(lines *diagnostics.Lines, clientText string) mapper {
	if strings.HasPrefix(clientText, "\uFEFF") {
		return mapper{lines: lines, mark: 1}
	}
	return mapper{lines: lines}
}

func (m mapper) position(offset int) protocol.Position {
	p := m.lines.Position(offset, diagnostics.UTF16)
	if p.Line == 0 {
		p.Column += m.mark
	}
	return protocol.Position{Line: uint32(p.Line), Character: uint32(p.Column)}
}

func (m mapper) offset(position protocol.Position) int {
	p := diagnostics.Position{Line: int(position.Line), Column: int(position.Character)}
	if p.Line == 0 {
		p.Column -= m.mark
	}
	return m.lines.Offset(p, diagnostics.UTF16)
}

func (m mapper) toRange(span diagnostics.Span) protocol.Range {
	return protocol.Range{Start: m.position(span.Start), End: m.position(span.End)}
}

func (m mapper) span(r protocol.Range) diagnostics.Span {
	start, end := m.offset(r.Start), m.offset(r.End)
	return diagnostics.Span{Start: min(start, end), End: max(start, end)}
}

func (m mapper) toEdit(edit diagnostics.Edit) *protocol.TextEdit {
	return &protocol.TextEdit{Range: m.toRange(edit.Span), NewText: edit.Text}
}

// toWorkspaceEdit names the version if the client can take it, so that it refuses edits that it has overtaken.
func (s *server) toWorkspaceEdit(v *view, edits []diagnostics.Edit) *protocol.WorkspaceEdit {
	if s.can.versionedEdits {
		change := &protocol.TextDocumentEdit{}
		change.TextDocument.URI, change.TextDocument.Version = v.uri, new(v.version)
		for _, edit := range edits {
			change.Edits = append(change.Edits, v.toEdit(edit))
		}
		return &protocol.WorkspaceEdit{DocumentChanges: []protocol.DocumentChange{change}}
	}
	var plain []protocol.TextEdit
	for _, edit := range edits {
		plain = append(plain, *v.toEdit(edit))
	}
	return &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{v.uri: plain}}
}

// A locator converts places in any file, and reads each file once.
type locator struct {
	server *server
	files  map[string]locatedFile // By path. The empty one is the view's own.
}

type locatedFile struct {
	uri uri.URI
	mapper
}

func (s *server) newLocator(v *view) locator {
	own := locatedFile{v.uri, v.mapper}
	return locator{s, map[string]locatedFile{"": own, v.path: own}}
}

// toLocation takes a place in a file that cannot be read for that file's start.
func (l locator) toLocation(at result.Location) protocol.Location {
	file, ok := l.files[at.Path]
	if !ok {
		text, _ := l.server.session.Text(at.Path)
		file = locatedFile{uri.File(at.Path), mapper{lines: diagnostics.NewLines(text)}}
		if b := l.server.buffer(at.Path); b != nil {
			file = locatedFile{b.uri, newMapper(file.lines, b.text)}
		}
		l.files[at.Path] = file
	}
	return protocol.Location{URI: file.uri, Range: file.toRange(at.Span)}
}

var markdownEscape = regexp.MustCompile(`\\([[:punct:]])`)

// toMarkup passes Markdown on. For a client without it, the source reads well enough once its escapes are gone.
func toMarkup(markdown string, supported bool) *protocol.MarkupContent {
	if supported {
		return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: markdown}
	}
	return &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: markdownEscape.ReplaceAllString(markdown, "$1")}
}
