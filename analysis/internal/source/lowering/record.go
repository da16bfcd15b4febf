// Package lowering reads the debug.json of ExecuTorch's Arm backend, which says for each TOSA operator
// where in the model it came from. The file is both a source of traces and a kind of document.
package lowering

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/diagnostics"
)

// A record is the origin of one TOSA operator. What the file lacks, or has malformed, is the zero value.
type record struct {
	at       diagnostics.Span
	position int // Among the items of its file, readable or not.

	id             number
	node, operator text  // The FX node after all passes, and its target.
	tosa           *tosa // Nil in a record that was embedded in a .tosa file.

	stack        stack
	trace        nodeTrace
	modules      []module // Outermost first.
	call, callee text     // The id of the source call, and what it called.

	stackKey diagnostics.Span // Empty if there is no readable stack.
	lacking  []text           // The keys that hold a placeholder or nothing.
}

// A text or number is a value of the file. Its span is empty if it is unknown.
type (
	text struct {
		v  string
		at diagnostics.Span
	}
	number struct {
		v  int64
		at diagnostics.Span
	}
)

func known(at diagnostics.Span) bool { return at.End > at.Start }

type tosa struct {
	output, name text
	id           number
}

type module struct {
	Path  string `json:"path"` // Empty for the root.
	Class string `json:"class"`
}

var dialectOperator = regexp.MustCompile(`^tosa\.([A-Z0-9_]+)\.`)

// tosaOp returns the TOSA operator's plain name, such as CONV2D.
func (r *record) tosaOp() string {
	if r.tosa == nil {
		if m := dialectOperator.FindStringSubmatch(r.operator.v); m != nil {
			return m[1]
		}
		return ""
	}
	if name := r.tosa.plainName(); name != "" || !known(r.tosa.id.at) {
		return name
	}
	return operatorName(r.tosa.id.v)
}

// plainName drops the prefix of Op.CONV2D, which ExecuTorch writes from version 1.1.
func (t *tosa) plainName() string { return t.name.v[strings.LastIndexByte(t.name.v, '.')+1:] }

// atenOp returns the operator that the model was exported with, or else the one that was serialized.
func (r *record) atenOp() string {
	if original := r.trace.original(); original != "" {
		return original
	}
	return r.operator.v
}

// modulePath returns the path of the innermost module.
func (r *record) modulePath() string {
	switch {
	case len(r.modules) == 0:
		return ""
	case r.modules[len(r.modules)-1].Path == "":
		return "(root)"
	}
	return r.modules[len(r.modules)-1].Path
}

// insertedTranspose reports whether the record is a TRANSPOSE that no operator of the model asked for.
func (r *record) insertedTranspose() bool { return r.tosaOp() == "TRANSPOSE" && !r.trace.transposes() }

// outermostFirst restores the order of a module stack whose keys another tool has reordered, as shown by a module that comes
// after one inside it. Any other order stays: a module may call one that it does not hold.
func outermostFirst(modules []module) {
	holds := func(outer, inner module) bool {
		return outer.Path != inner.Path && (outer.Path == "" || strings.HasPrefix(inner.Path, outer.Path+"."))
	}
	for i := 1; i < len(modules); i++ {
		if holds(modules[i], modules[i-1]) || holds(modules[i], modules[0]) {
			slices.SortStableFunc(modules, func(a, b module) int { return len(a.Path) - len(b.Path) })
			return
		}
	}
}
