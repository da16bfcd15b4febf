package evidence

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A binder reads one JSON value into a struct by the crate's rules. Unlike json.Unmarshal it knows required
// fields, reports every fault at its place, and keeps what is whole around one.
//
// A field is required unless it is a pointer or has a tag "default", which holds its text if that is not empty.
// A string is one of its type's Choices, or of the words of its tag "enum", if it has either.
// Unknown members are ignored. A struct that embeds a Place learns where it is written.
type binder struct {
	text    []byte           // The whole file.
	span    diagnostics.Span // The part of it that the decoder reads.
	damaged bool             // The span holds one collection, which is not well-formed: see salvage.
	decoder jsontext.Decoder
	input   bytes.Buffer
	faults  []diagnostics.Diagnostic
	err     error // The syntax error that ended the value.
}

func (b *binder) reset(at diagnostics.Span) {
	b.input = *bytes.NewBuffer(b.text[at.Start:at.End])
	b.decoder.Reset(&b.input)
	b.span, b.damaged, b.faults, b.err = at, false, nil, nil
}

// bind reads the text at a span into target, a pointer to a struct, and reports whether it had no fault.
func (b *binder) bind(at diagnostics.Span, target any) bool {
	b.reset(at)
	b.value(reflect.ValueOf(target).Elem(), field{name: "the record"})
	if b.err != nil {
		b.faults = append(b.faults, b.syntaxFault(at))
	} else if rest := trimmed(b.text, diagnostics.Span{Start: b.offset(), End: at.End}); rest.Start < rest.End {
		b.fault(codeSyntax.At(firstLine(b.text, rest), "text follows the end of the JSON value"))
	}
	return len(b.faults) == 0
}

func (b *binder) offset() int { return b.span.Start + int(b.decoder.InputOffset()) }

func (b *binder) fault(d diagnostics.Diagnostic) { b.faults = append(b.faults, d) }

// cutOff reports whether the value was ended by the end of its text.
func (b *binder) cutOff() bool { return errors.Is(b.err, io.ErrUnexpectedEOF) }

// syntaxFault describes b.err, which arose in the text at a span.
func (b *binder) syntaxFault(in diagnostics.Span) diagnostics.Diagnostic {
	if b.cutOff() {
		at := trimmed(b.text, in)
		at.Start += bytes.LastIndexByte(b.text[at.Start:at.End], '\n') + 1
		return codeTruncated.At(trimmed(b.text, at), "the JSON is cut off here")
	}
	start, cause := in.Start, b.err
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](b.err); ok {
		start, cause = min(b.span.Start+int(syntactic.ByteOffset), in.End), syntactic.Err
	}
	end := start + max(bytes.IndexAny(b.text[start:in.End], ",:]} \r\n"), 1)
	return codeSyntax.At(diagnostics.Span{Start: start, End: min(end, in.End)}, "this is not JSON: %v", cause)
}

// token reads a delimiter or a null.
func (b *binder) token() {
	if b.err == nil {
		_, b.err = b.decoder.ReadToken()
	}
}

// raw reads a whole value. It returns nil after a syntax error.
func (b *binder) raw() (jsontext.Value, diagnostics.Span) {
	var value jsontext.Value
	if b.err == nil {
		value, b.err = b.decoder.ReadValue()
	}
	if b.err != nil {
		return nil, diagnostics.Span{}
	}
	return value, diagnostics.Span{Start: b.offset() - len(value), End: b.offset()}
}

// members reads an object, and calls each when the decoder stands before a member's value.
func (b *binder) members(each func(name []byte)) diagnostics.Span {
	if b.damaged {
		return b.salvageMembers(each)
	}
	b.token()
	start := b.offset() - 1
	for b.err == nil && b.decoder.PeekKind() != '}' {
		if name, _ := b.raw(); name != nil {
			each(unquote(name))
		}
	}
	b.token()
	return diagnostics.Span{Start: start, End: b.offset()}
}

// items reads an array, and calls each when the decoder stands before an item.
func (b *binder) items(each func()) {
	if b.damaged {
		b.salvageItems(each)
		return
	}
	b.token()
	for b.err == nil && b.decoder.PeekKind() != ']' {
		each()
	}
	b.token()
}

// value reads the next value into v. It reports whether v is fit to use: a collection always is, since it keeps
// only its whole items, and a struct is if it has all its scalars.
func (b *binder) value(v reflect.Value, f field) bool {
	next := b.decoder.PeekKind()
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && next == 'n':
		b.token()
	case kind == reflect.Pointer:
		target := reflect.New(v.Type().Elem())
		if b.value(target.Elem(), f) {
			v.Set(target)
		}
	case v.Type() == reflect.TypeFor[jsontext.Value]():
		raw, _ := b.raw()
		v.SetBytes(bytes.Clone(raw))
		return raw != nil
	case kind == reflect.Struct && next == '{':
		return b.record(v)
	case kind == reflect.Map && next == '{':
		v.Set(reflect.MakeMap(v.Type()))
		b.members(func(name []byte) {
			key, item := string(name), reflect.New(v.Type().Elem()).Elem()
			if b.whole(item, field{name: key}) {
				v.SetMapIndex(reflect.ValueOf(key), item)
			}
		})
	case kind == reflect.Slice && next == '[':
		b.items(func() {
			n := v.Len()
			v.Grow(1)
			v.SetLen(n + 1)
			if !b.whole(v.Index(n), field{name: f.name, item: true}) {
				v.Index(n).SetZero()
				v.SetLen(n)
			}
		})
	default:
		return b.scalar(v, f)
	}
	return true
}

// whole reads the next value into v, and reports whether it had no fault.
func (b *binder) whole(v reflect.Value, f field) bool {
	before, damaged := len(b.faults), b.damaged
	return b.value(v, f) && len(b.faults) == before && b.err == nil && !damaged
}

func (b *binder) record(v reflect.Value) bool {
	fields := fieldsOf(v.Type())
	var seen uint64
	fit := true
	at := b.members(func(name []byte) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == string(name) })
		if i < 0 {
			b.raw()
			return
		}
		seen |= 1 << i
		fit = (b.value(v.FieldByIndex(fields[i].index), fields[i]) || !fields[i].scalar) && fit
	})
	for i, f := range fields {
		switch {
		case seen&(1<<i) != 0:
		case f.fallback != "":
			v.FieldByIndex(f.index).SetString(f.fallback)
		case f.required:
			fit = fit && !f.scalar
			if b.err == nil {
				b.fault(codeMissingField.At(firstLine(b.text, at), "the field %q is missing", f.name))
			}
		}
	}
	if placed, ok := v.Addr().Interface().(interface{ place(diagnostics.Span) }); ok {
		placed.place(at)
	}
	return fit
}

func (b *binder) scalar(v reflect.Value, f field) bool {
	raw, at := b.raw()
	if raw == nil {
		return false
	}
	want := "an object"
	switch v.Kind() {
	case reflect.String:
		if want = "a string"; raw.Kind() == '"' {
			return b.choose(v, f, unquote(raw), at)
		}
	case reflect.Bool:
		if want = "true or false"; raw.Kind() == 't' || raw.Kind() == 'f' {
			v.SetBool(raw.Kind() == 't')
			return true
		}
	case reflect.Uint64:
		want = "a whole number from 0 to 2^64-1"
		if n, err := strconv.ParseUint(string(raw), 10, 64); err == nil {
			v.SetUint(n)
			return b.ends(at)
		}
	case reflect.Float64:
		want = "a finite number"
		if x, err := strconv.ParseFloat(string(raw), 64); err == nil {
			v.SetFloat(x)
			return b.ends(at)
		}
	case reflect.Slice:
		want = "an array"
	}
	name := f.name
	if f.item {
		name = "an item of " + name
	}
	at = firstLine(b.text, at)
	b.fault(codeInvalidValue.At(at, "%s is %s, but must be %s", name, excerpt(b.text[at.Start:at.End]), want))
	return false
}

// ends reports whether a number is all there. If not, the decoder fails at its next token.
func (b *binder) ends(number diagnostics.Span) bool {
	return number.End < len(b.text) && strings.IndexByte(",]} \t\r\n", b.text[number.End]) >= 0
}

// choose sets a string, if it is one that the field allows.
func (b *binder) choose(v reflect.Value, f field, text []byte, at diagnostics.Span) bool {
	if f.choices == nil {
		v.SetString(string(text))
		return true
	}
	for _, choice := range f.choices {
		if choice == string(text) {
			v.SetString(choice)
			return true
		}
	}
	b.fault(unknownChoice(at, f.name, text, f.choices))
	return false
}

func unknownChoice(at diagnostics.Span, name string, text []byte, choices []string) diagnostics.Diagnostic {
	d := codeInvalidValue.At(at, "%q is no known %s", excerpt(text), name).WithHint("use one of %s", strings.Join(choices, ", "))
	if nearest, ok := spelling.Nearest(string(text), choices); ok {
		d = d.WithFix("Change to "+nearest, diagnostics.Edit{Span: at, Text: strconv.Quote(nearest)})
	}
	return d
}

func excerpt(text []byte) string {
	const width = 40
	return human.Cut(string(text[:min(len(text), 4*width+1)]), width)
}

// unquote returns the content of a valid JSON string, without copying it if it has no escapes.
func unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // The decoder has validated it.
	return text
}
