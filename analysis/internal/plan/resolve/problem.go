package resolve

import (
	"fmt"
	"slices"

	"veloq-lsp/diagnostics"
)

// An Origin is the caller's note of where a part of the input came from. Resolve only hands it back.
type Origin any

// A Place is a part of the input.
type Place struct {
	Origin Origin
	// Path leads from the origin to the part: Ferrum's field names, map keys, and int indices.
	Path []any
	// Key means the name that the path ends in, rather than its value.
	Key bool
}

func at(origin Origin, path ...any) Place { return Place{Origin: origin, Path: path} }

func keyAt(origin Origin, path ...any) Place { return Place{Origin: origin, Path: path, Key: true} }

// A Problem is one finding. It names places of the input, never a span.
type Problem struct {
	Code          diagnostics.Code
	At            Place
	Message, Hint string
	Related       []Note

	// What a fix needs to know.
	Node     *NodePlan // The node concerned, if any.
	Names    []string  // The ids that are unknown or missing.
	Profiles []Profile // Those that would let a provider in, were they available.
}

// A Note is another place that explains a problem.
type Note struct {
	At      Place
	Message string
}

func (p *Problem) hint(format string, args ...any) *Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

func (p *Problem) note(place Place, format string, args ...any) *Problem {
	p.Related = append(p.Related, Note{place, fmt.Sprintf(format, args...)})
	return p
}

func (p *Problem) about(names ...string) *Problem {
	p.Names = names
	return p
}

type problems []*Problem

func (ps *problems) add(code diagnostics.Code, place Place, format string, args ...any) *Problem {
	problem := &Problem{Code: code, At: place, Message: fmt.Sprintf(format, args...)}
	*ps = append(*ps, problem)
	return problem
}

func (ps problems) hasError() bool {
	return slices.ContainsFunc(ps, func(p *Problem) bool { return p.Code.Severity == diagnostics.Error })
}

// firsts remembers where each id of one namespace was first given.
type firsts map[string]Place

// claim records an id, or reports that it repeats.
func (f firsts) claim(ps *problems, code diagnostics.Code, noun, id string, place Place) bool {
	if first, ok := f[id]; ok {
		ps.add(code, place, "the %s %s is given twice", noun, id).note(first, "first given here")
		return false
	}
	f[id] = place
	return true
}
