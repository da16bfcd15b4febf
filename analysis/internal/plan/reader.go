package plan

import (
	"context"
	"iter"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// A reader turns a manifest and its includes into the resolver's input.
//
// The field tables have judged the shape of every value before, so where a value is not what a method
// expects, the method only counts a fault and returns its zero value. What they cannot judge is reported here.
type reader struct {
	ctx  context.Context
	host document.Host
	root *file
	top  site // The root file's own root, in the scope of its vars. Reading a manifest sets it.

	builtins *builtins
	parsed   map[string]*file // The files that it has included, by path.
	// overrides are values that count instead of those written, for a trial.
	overrides map[*syntax.Node]expr.Int

	includes   []*include
	operations map[string]*resolve.Operation
	compiled   map[string]*estimator // By provider id.
	findings   []finding
	faults     int
	expansion  int // The YAML values that repeated blocks have made.

	expressions   map[*syntax.Node]*expression
	templates     map[*syntax.Node]*template
	mentions      []mention
	attributeKeys map[*syntax.Node]bool // Those among the mentions.
}

// A finding is a diagnostic in some file, from one copy of a block if that is repeated.
type finding struct {
	diagnostics.Diagnostic
	at      site
	problem *resolve.Problem // If the resolver found it.
}

func newReader(ctx context.Context, host document.Host, root *file, builtins *builtins) *reader {
	return &reader{
		ctx: ctx, host: host, root: root, builtins: builtins, parsed: map[string]*file{},
		operations: map[string]*resolve.Operation{}, compiled: map[string]*estimator{},
		expressions: map[*syntax.Node]*expression{}, templates: map[*syntax.Node]*template{}, attributeKeys: map[*syntax.Node]bool{},
	}
}

func (r *reader) add(at site, d diagnostics.Diagnostic) {
	if r.faults++; !at.file.isCut(d.Span) {
		r.findings = append(r.findings, finding{Diagnostic: d, at: at})
	}
}

func (r *reader) fail(code diagnostics.Code, at site, format string, args ...any) {
	r.add(at, code.At(at.span(), format, args...))
}

// contain reads one part, and reports whether it is broken. Its faults do not count against what holds it.
func (r *reader) contain(read func()) (broken bool) {
	before := r.faults
	read()
	broken, r.faults = r.faults > before, before
	return broken
}

// part is contain for a value that is of no use if anything in its text is wrong.
func (r *reader) part(s site, read func()) (broken bool) {
	return r.contain(func() {
		r.expect(s.sound())
		read()
	})
}

// expect counts a fault, which is reported already, unless ok.
func (r *reader) expect(ok bool) bool {
	if !ok {
		r.faults++
	}
	return ok
}

// expectKeys counts a fault if a mapping is absent, or one of its keys may be lost or misspelled.
func (r *reader) expectKeys(s site) {
	if !r.expect((s.is(syntax.Mapping) || s.is(syntax.Null)) && s.node.Intact()) {
		return
	}
	for _, pair := range s.node.Pairs {
		r.expect(!s.file.flawed(diagnostics.Span{Start: pair.Key.Span.Start, End: pair.Key.Span.Start}))
	}
}

// collection reports whether there is a collection of this kind to read.
func (r *reader) collection(s site, kind syntax.Kind) bool {
	return !s.absent() && r.expect(s.is(kind) || s.is(syntax.Null))
}

func (r *reader) items(s site) iter.Seq[site] {
	return func(yield func(site) bool) {
		if r.collection(s, syntax.Sequence) {
			for i := range s.node.Items {
				if !yield(s.item(i)) {
					return
				}
			}
		}
	}
}

func (r *reader) entries(s site) iter.Seq[site] {
	return func(yield func(site) bool) {
		if r.collection(s, syntax.Mapping) {
			for _, pair := range s.node.Pairs {
				if !yield(s.entry(pair)) {
					return
				}
			}
		}
	}
}

// each reads the items of a list.
func each[T any](r *reader, s site, read func(site) T) []T {
	var values []T
	for item := range r.items(s) {
		values = append(values, read(item))
	}
	return values
}

// optional reads a value, or returns its default.
func optional[T any](s site, fallback T, read func(site) T) T {
	if s.absent() {
		return fallback
	}
	return read(s)
}

func (r *reader) text(s site) string {
	if !r.expect(s.is(syntax.Scalar)) {
		return ""
	}
	return s.node.Text
}

// word reads one of a field's choices.
func word[T ~string](r *reader, s site, fallback T) T {
	return T(optional(s, string(fallback), r.text))
}

func (r *reader) flag(s site) bool {
	if !r.expect(s.is(syntax.Scalar)) {
		return false
	}
	value, err := flag("", "").Decode(s.node)
	r.expect(err == nil)
	return value == true
}

// variant reads a word, or a mapping of one key to that variant's data. The name is empty after a fault.
func (r *reader) variant(s site, fallback string) (name string, data site) {
	switch {
	case s.absent():
		return fallback, s
	case s.is(syntax.Scalar):
		return s.node.Text, s.get("")
	case len(s.node.Pairs) == 1:
		return s.node.Pairs[0].Key.Text, s.entry(s.node.Pairs[0])
	case r.expect(s.sound()):
		r.fail(badType, s, "this takes one key, and has %d", len(s.node.Pairs))
	}
	return "", s.get("")
}

// longForm returns a record's main key, or s itself if it is the short form: a bare list.
func longForm(s site, key string) site {
	if s.is(syntax.Sequence) {
		return s
	}
	return s.get(key)
}

// id reads an id, and returns "" after a fault.
func (r *reader) id(s site) string {
	id, ok := r.expand(s)
	if ok && !resolve.ValidID(id) {
		d := invalidID.At(s.span(), "%.80q is not an id", id).WithHint("an id has 1 to %d letters, digits and any of . _ : / -", resolve.MaxIDLength)
		if strings.ContainsAny(id, "${") {
			d = d.WithHint("an expression in an id is written $(i)")
		}
		r.add(s, d)
		return ""
	}
	return id
}

// ids reads a list of ids as a set.
func (r *reader) ids(s site) []string { return resolve.Set(each(r, s, r.id)...) }

func (r *reader) capability(s site) string { return r.use(capabilityName, s) }

func (r *reader) capabilities(s site) []string { return resolve.Set(each(r, s, r.capability)...) }

func (r *reader) fingerprint(s site) string {
	fingerprint := r.text(s)
	if s.is(syntax.Scalar) && !resolve.ValidFingerprint(fingerprint) {
		r.fail(invalidFingerprint, s, "a fingerprint is 64 lowercase hex digits")
	}
	return fingerprint
}
