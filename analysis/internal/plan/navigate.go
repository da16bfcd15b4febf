package plan

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A namespace is a kind of thing that has a name.
type namespace uint8

const (
	valueName namespace = iota
	operationName
	providerName
	capabilityName
	attributeName
	componentName
	variableName
)

// A mention is one occurrence of a name. Text in a repeated block has one for each copy.
type mention struct {
	namespace    namespace
	id           string
	file         *file
	span         diagnostics.Span
	isDefinition bool
}

func attributeID(operationID, name string) string { return operationID + " " + name }

func (r *reader) note(in namespace, id string, at site, isDefinition bool) {
	if id != "" {
		r.mentions = append(r.mentions, mention{in, id, at.file, at.node.Span, isDefinition})
	}
}

// define reads an id where it is introduced.
func (r *reader) define(in namespace, s site) string {
	id := r.id(s)
	r.note(in, id, s, true)
	return id
}

// use reads an id that refers to something.
func (r *reader) use(in namespace, s site) string {
	id := r.id(s)
	r.note(in, id, s, false)
	return id
}

// mentionsAt returns the mentions of the narrowest name at an offset of a file: a var, rather than the id around it.
func (r *reader) mentionsAt(path string, offset int) (found []mention) {
	width := func(m mention) int { return m.span.End - m.span.Start }
	for _, m := range r.mentions {
		switch {
		case m.file.path != path || !m.span.Contains(offset):
		case found == nil || width(m) < width(found[0]):
			found = []mention{m}
		case m.span == found[0].span:
			found = append(found, m)
		}
	}
	return found
}

// places returns the definitions, or else the uses, of the names at an offset of a file.
func (r *reader) places(path string, offset int, definitions bool) (places []result.Location) {
	names, seen := map[mention]bool{}, map[result.Location]bool{}
	for _, m := range r.mentionsAt(path, offset) {
		names[mention{namespace: m.namespace, id: m.id}] = true
	}
	for _, m := range r.mentions {
		place := result.Location{Path: m.file.path, Span: m.span}
		if m.isDefinition == definitions && names[mention{namespace: m.namespace, id: m.id}] && !seen[place] {
			seen[place], places = true, append(places, place)
		}
	}
	return places
}

func (d *planDocument) places(offset int, definitions bool) []result.Location {
	if e := d.evaluated.Load(); e != nil {
		return e.places(d.path, offset, definitions)
	}
	return nil
}

func (d *planDocument) ReferencesTo(ctx context.Context, host document.Host, path string, offset int) []result.Location {
	// Most documents do not include the file, and need not be expanded.
	r := newReader(ctx, host, d.file, d.builtins())
	r.gather(d.catalog(r.readVars(d.file)), nil)
	if !slices.ContainsFunc(r.includes, func(i *include) bool { return i.file.path == path }) {
		return nil
	}
	if r = newReader(ctx, host, d.file, d.builtins()); d.isManifest {
		r.manifest()
	} else {
		r.catalog(r.readVars(d.file), isFragment)
	}
	return r.places(path, offset, false)
}

func (d *planDocument) Definition(offset int) []result.Location { return d.places(offset, true) }

func (d *planDocument) References(offset int) []result.Location { return d.places(offset, false) }
