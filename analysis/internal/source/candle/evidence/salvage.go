package evidence

import (
	"bytes"
	"iter"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/diagnostics"
)

// salvage reads a value that need not be well-formed into what target points to. It takes apart the collections
// around each syntax error, so that only the item or member with the error is lost. It reports no faults.
func (b *binder) salvage(at diagnostics.Span, target any) {
	b.enter(at)
	b.value(reflect.ValueOf(target).Elem(), field{})
	b.faults = nil
}

// enter puts the decoder before the value at a span, which is taken apart if it is not well-formed.
func (b *binder) enter(at diagnostics.Span) {
	b.reset(at)
	b.damaged = !jsontext.Value(b.text[at.Start:at.End]).IsValid()
}

// salvageMembers is members for the damaged object that the decoder stands before.
func (b *binder) salvageMembers(each func(name []byte)) diagnostics.Span {
	object := b.span
	for member := range parts(b.text, object) {
		b.reset(member)
		name, at := b.raw()
		rest := trimmed(b.text, diagnostics.Span{Start: at.End, End: member.End})
		if name.Kind() == '"' && rest.Start < rest.End && b.text[rest.Start] == ':' {
			b.enter(trimmed(b.text, diagnostics.Span{Start: rest.Start + 1, End: rest.End}))
			if first := b.decoder.PeekKind(); !b.damaged || first == '{' || first == '[' {
				each(unquote(name))
			}
		}
	}
	return object
}

// salvageItems is items for the damaged array that the decoder stands before. It leaves out the damaged items.
func (b *binder) salvageItems(each func()) {
	for item := range parts(b.text, b.span) {
		if b.enter(item); !b.damaged {
			each()
		}
	}
}

// parts yields the members or items of a collection that need not be well-formed.
func parts(text []byte, collection diagnostics.Span) iter.Seq[diagnostics.Span] {
	return func(yield func(diagnostics.Span) bool) {
		text := text[:collection.End]
		for start := collection.Start + 1; ; {
			if start = len(text) - len(bytes.TrimLeft(text[start:], " \t\r\n,]}")); start == len(text) {
				return
			}
			end := endOfPart(text, start)
			if !yield(diagnostics.Span{Start: start, End: start + len(bytes.TrimRight(text[start:end], " \t\r\n,"))}) {
				return
			}
			start = end
		}
	}
}

// endOfPart goes by indentation if the part starts an indented line, as in the crate's files, since that survives
// a lost bracket or quote. Otherwise it counts brackets.
func endOfPart(text []byte, start int) int {
	before := bytes.TrimRight(text[:start], " \t")
	indent := start - len(before)
	if indent == 0 || !bytes.HasSuffix(before, []byte("\n")) {
		return endByBrackets(text, start)
	}
	end := start
	for line := range bytes.Lines(text[start:]) {
		rest := bytes.TrimLeft(line, " \t")
		if depth := len(line) - len(rest); end > start && len(bytes.TrimSpace(rest)) > 0 &&
			(depth < indent || depth == indent && rest[0] != '}' && rest[0] != ']') {
			break
		}
		end += len(line)
	}
	return end
}

func endByBrackets(text []byte, start int) int {
	depth, quoted := 0, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"' || c == '\n' && quoted:
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return i
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
