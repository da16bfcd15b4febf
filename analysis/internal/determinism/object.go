package determinism

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// An object hands out the fields of a JSON object as typed values, and reports those that are malformed.
// The keys that it is asked for are the object's shape: each is required unless it is excused, and any other is reported.
type object struct {
	*checker
	node *syntax.Node // Nil if there is no object to read; then nothing is known and nothing is reported.

	asked, excused []string
	nullable       bool // For the next field only.
}

// readObject has read take the fields of a node, and then reports missing and unknown keys.
func readObject[T any](c *checker, name string, node *syntax.Node, read func(*object) T) T {
	o := &object{checker: c}
	if c.hasKind(name, node, syntax.Mapping, "an object") {
		o.node, o.asked = node, make([]string, 0, len(node.Pairs))
		defer o.checkKeys()
	}
	return read(o)
}

func (o *object) checkKeys() {
	var missing []string
	for _, key := range o.asked {
		if o.node.Get(key) == nil && !slices.Contains(o.excused, key) {
			missing = append(missing, key)
		}
	}
	for _, pair := range o.node.Pairs {
		if slices.Contains(o.asked, pair.Key.Text) {
			continue
		}
		meant, isMisspelled := spelling.Nearest(pair.Key.Text, missing)
		if !isMisspelled {
			o.noteUnknown(pair.Key, o.asked)
			continue
		}
		d := unknownField.At(pair.Key.Span, "unknown field %s", quote(pair.Key.Text))
		o.report(withText(d.WithHint("did you mean %s?", meant), meant))
		missing = slices.DeleteFunc(missing, func(key string) bool { return key == meant })
	}
	if len(missing) > 0 && !o.node.Damaged {
		o.report(missingField.At(opening(o.node.Span), "this object lacks %s", strings.Join(missing, ", ")))
	}
}

func (o *object) span() diagnostics.Span {
	if o.node == nil {
		return diagnostics.Span{}
	}
	return o.node.Span
}

// excuse lets keys be absent without a report.
func (o *object) excuse(keys ...string) { o.excused = keys }

// orNull lets the next field be null.
func (o *object) orNull() *object { o.nullable = true; return o }

func (o *object) get(key string) *syntax.Node {
	o.asked = append(o.asked, key)
	return o.node.Get(key)
}

func scalar[T comparable](o *object, key string, read func(string, *syntax.Node) value[T]) value[T] {
	node, nullable := o.get(key), o.nullable
	o.nullable = false
	if nullable && node != nil && node.Kind == syntax.Null {
		return value[T]{at: node.Span, known: true, null: true}
	}
	return read(key, node)
}

func array[T any](o *object, key string, read func(string, *syntax.Node) T) list[T] {
	node := o.get(key)
	if !o.hasKind(key, node, syntax.Sequence, "an array") {
		return list[T]{}
	}
	pair, _ := o.node.Pair(key)
	l := list[T]{key: pair.Key.Span, whole: !node.Damaged, items: make([]T, len(node.Items))}
	name := "an item of " + key
	for i, item := range node.Items {
		l.items[i] = read(name, item)
	}
	return l
}

func objects[T any](o *object, key string, read func(*object) T) list[T] {
	return array(o, key, func(name string, node *syntax.Node) T { return readObject(o.checker, name, node, read) })
}

func (o *object) object(key string, read func(*object)) {
	readObject(o.checker, key, o.get(key), func(o *object) any { read(o); return nil })
}

func (o *object) text(key string) text            { return scalar(o, key, o.readText) }
func (o *object) id(key string) text              { return scalar(o, key, o.readID) }
func (o *object) digest(key string) text          { return scalar(o, key, o.readDigest) }
func (o *object) ids(key string) list[text]       { return array(o, key, o.readID) }
func (o *object) numbers(key string) list[number] { return array(o, key, o.unsigned(64)) }

func (o *object) number(key string, bits int) number { return scalar(o, key, o.unsigned(bits)) }

// digests checks digests that no rule needs.
func (o *object) digests(keys ...string) {
	for _, key := range keys {
		o.digest(key)
	}
}

func (o *object) enum(key string, spellings ...string) text {
	t := o.text(key)
	if t.known && !slices.Contains(spellings, t.v) {
		o.report(misspelled(key, t, spellings))
		t.known = false
	}
	return t
}

// openEnum reads a field whose spellings Ferrum's validator does not restrict, so a new one is only a warning.
func (o *object) openEnum(key string, spellings []string) text {
	t := o.text(key)
	if t.known && !slices.Contains(spellings, t.v) {
		o.warn(misspelled(key, t, spellings))
	}
	return t
}

func misspelled(key string, t text, spellings []string) diagnostics.Diagnostic {
	d := invalidEnum.At(t.at, "unknown %s %s", key, quote(t.v)).WithHint("use %s", strings.Join(spellings, ", "))
	if meant, ok := spelling.Nearest(t.v, spellings); ok {
		d = withText(d, meant)
	}
	return d
}

// hasKind reports whether there is a node of the given kind. An absent or broken one is reported elsewhere.
func (c *checker) hasKind(name string, node *syntax.Node, kind syntax.Kind, want string) bool {
	if node != nil && node.Kind != kind && node.Kind != syntax.Broken {
		c.mistyped(name, node, want)
	}
	return node != nil && node.Kind == kind
}

func (c *checker) mistyped(name string, node *syntax.Node, want string) {
	at, found := node.Span, "null"
	switch {
	case node.Kind == syntax.Mapping:
		at, found = opening(at), "an object"
	case node.Kind == syntax.Sequence:
		at, found = opening(at), "an array"
	case node.Quoted:
		found = "a string"
	case node.Kind == syntax.Scalar:
		found = human.Cut(node.Text, 30)
	}
	c.report(invalidType.At(at, "%s must be %s, not %s", name, want, found))
}

func (c *checker) readText(name string, node *syntax.Node) text {
	if !c.hasKind(name, node, syntax.Scalar, "a string") {
		return text{}
	}
	if !node.Quoted {
		c.mistyped(name, node, "a string")
	}
	return text{v: node.Text, at: node.Span, known: node.Quoted}
}

func (c *checker) readID(name string, node *syntax.Node) text {
	const longestExecutionID = 128
	t := c.readText(name, node)
	switch {
	case !t.known:
	case t.v == "" || strings.ContainsFunc(t.v, func(r rune) bool { return !resolve.IsIDRune(r) }):
		c.report(invalidID.At(t.at, "%s is not a valid id", quote(t.v)).WithHint("use ASCII letters, digits and . _ : / -"))
		t.known = false
	case name == "execution_id" && len(t.v) > longestExecutionID:
		c.report(invalidID.At(t.at, "execution_id has %d bytes; the limit is %d", len(t.v), longestExecutionID))
		t.known = false
	}
	return t
}

func (c *checker) readDigest(name string, node *syntax.Node) text {
	t := c.readText(name, node)
	if t.known && !resolve.ValidFingerprint(t.v) {
		d := invalidDigest.At(t.at, "%s must be 64 lowercase hex digits", name)
		if lower := strings.ToLower(t.v); resolve.ValidFingerprint(lower) {
			d = d.WithFix("Write it in lowercase", diagnostics.Edit{Span: t.at, Text: strconv.Quote(lower)})
		} else if len(t.v) != 64 {
			d = d.WithHint("it has %s", human.Plural(len(t.v), "byte"))
		}
		c.report(d)
		t.known = false
	}
	return t
}

func (c *checker) unsigned(bits int) func(string, *syntax.Node) number {
	return func(name string, node *syntax.Node) number {
		if !c.hasKind(name, node, syntax.Scalar, "an integer") {
			return number{}
		}
		n, err := strconv.ParseUint(node.Text, 10, bits)
		if err != nil || node.Quoted {
			c.mistyped(name, node, "an integer from 0 to "+strconv.FormatUint(math.MaxUint64>>(64-bits), 10))
			return number{}
		}
		return number{v: n, at: node.Span, known: true}
	}
}
