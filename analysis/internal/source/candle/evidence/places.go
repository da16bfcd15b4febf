package evidence

import (
	"bytes"
	"unicode"

	"veloq-lsp/diagnostics"
)

// member finds a member of the object at a span. Its value is nil if the object has none that is readable.
func (b *binder) member(object diagnostics.Span, name string) ([]byte, diagnostics.Span) {
	b.reset(object)
	if b.decoder.PeekKind() != '{' {
		return nil, object
	}
	b.token()
	for b.err == nil && b.decoder.PeekKind() == '"' {
		key, _ := b.raw()
		found := key != nil && string(unquote(key)) == name
		if value, at := b.raw(); found && value != nil {
			return value, at
		}
	}
	return nil, object
}

// narrow returns the span of a member's value in the object at a span, or else the object's first line.
func (b *binder) narrow(object diagnostics.Span, name string) diagnostics.Span {
	if name != "" {
		_, object = b.member(object, name)
	}
	return firstLine(b.text, object)
}

func firstLine(text []byte, at diagnostics.Span) diagnostics.Span {
	if i := bytes.IndexAny(text[at.Start:at.End], "\r\n"); i >= 0 {
		at.End = at.Start + i
	}
	return at
}

// trimmed returns a span without the white space at its ends.
func trimmed(text []byte, at diagnostics.Span) diagnostics.Span {
	at.End = at.Start + len(bytes.TrimRightFunc(text[at.Start:at.End], unicode.IsSpace))
	at.Start = at.End - len(bytes.TrimLeftFunc(text[at.Start:at.End], unicode.IsSpace))
	return at
}

// content returns the span of a file's text, without a byte order mark or outer white space.
func content(text []byte) diagnostics.Span {
	return trimmed(text, diagnostics.Span{Start: len(text) - len(bytes.TrimPrefix(text, []byte("\uFEFF"))), End: len(text)})
}
