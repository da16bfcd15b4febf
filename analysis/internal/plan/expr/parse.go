// Package expr reads and evaluates the integer expressions of plan manifests.
//
// The grammar is a part of Go's, so Go's parser reads it. Truth is 1 and falsehood 0.
package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"
	"strings"

	"veloq-lsp/diagnostics"
)

// MaxLength is the length in bytes of the longest expression. It also bounds the depth of recursion.
const MaxLength = 4096

// A Fault is a kind of Error.
type Fault int

// The faults.
const (
	Syntax      Fault = iota
	UnknownName       // The span is the name.
	Range             // Overflow, or division by zero.
)

// An Error is what is wrong with one part of an expression.
type Error struct {
	Fault   Fault
	Span    diagnostics.Span // Of the expression's text.
	Message string
}

func (e *Error) Error() string { return e.Message }

// An Expr is a parsed expression, or a part of one. It is immutable.
type Expr struct {
	Span diagnostics.Span // Of the whole expression's text.

	op    token.Token // INT, IDENT, FUNC or an operator.
	value uint64      // Of an INT.
	name  string      // Of an IDENT or FUNC.
	args  []*Expr
}

// Name returns the name that e consists of, or "".
func (e *Expr) Name() string {
	if e.op == token.IDENT {
		return e.name
	}
	return ""
}

// Function returns the name of the function that e is a call of, or "".
func (e *Expr) Function() string {
	if e.op == token.FUNC {
		return e.name
	}
	return ""
}

// Names returns the uses of names in e, from left to right.
func (e *Expr) Names() []*Expr {
	if e.op == token.IDENT {
		return []*Expr{e}
	}
	var names []*Expr
	for _, arg := range e.args {
		names = append(names, arg.Names()...)
	}
	return names
}

// Quotient returns the two sides of e if its last operation is a division.
func (e *Expr) Quotient() (dividend, divisor *Expr, ok bool) {
	if e.op != token.QUO {
		return nil, nil, false
	}
	return e.args[0], e.args[1], true
}

// word matches a name, or a number with any fraction and unit.
var word = regexp.MustCompile(`\d\w*(\.\d\w*)?( +[A-Za-z]+\b)?|\w+`)

// IsName reports whether an expression can use s as a name.
func IsName(s string) bool {
	return s != "" && word.FindString(s) == s && !isDigit(s[0]) && s != "true" && s != "false"
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// Parse reads an expression.
func Parse(text string) (*Expr, *Error) {
	whole := diagnostics.Span{End: len(text)}
	if len(text) > MaxLength {
		return nil, &Error{Syntax, whole, fmt.Sprintf("the expression is longer than %d bytes", MaxLength)}
	}
	if strings.TrimSpace(text) == "" {
		return nil, &Error{Syntax, whole, "the expression is empty"}
	}
	// Go would read these as the start of a comment, and drop the rest in silence.
	for _, comment := range []string{"//", "/*"} {
		if i := strings.Index(text, comment); i >= 0 {
			return nil, &Error{Syntax, diagnostics.Span{Start: i, End: i + 2}, comment + " is not an operator; / rounds down"}
		}
	}
	files := token.NewFileSet()
	base := files.Base()
	tree, err := parser.ParseExprFrom(files, "", disguise(text), parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		at := list[0].Pos.Offset
		if at >= len(strings.TrimRight(text, " \t\r\n")) {
			return nil, &Error{Syntax, whole, "the expression is unfinished"}
		}
		return nil, &Error{Syntax, diagnostics.Span{Start: at, End: len(text)}, fmt.Sprintf("unexpected %.20q in the expression", text[at:])}
	}
	return converter{text, base}.convert(tree)
}

// disguise hides from Go's parser what it would misread: units, keywords used as names, and line breaks.
// Offsets stay as they are, so the true spellings can be read from the original.
func disguise(text string) string {
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		if isDigit(w[0]) {
			return strings.Repeat("1", len(w))
		}
		return strings.Repeat("x", len(w))
	})
	return strings.ReplaceAll(text, "\n", " ")
}

// A converter turns Go's tree into an Expr, refusing what the language lacks.
type converter struct {
	text string
	base int
}

func (c converter) span(node ast.Node) diagnostics.Span {
	end := min(int(node.End())-c.base, len(c.text))
	return diagnostics.Span{Start: min(int(node.Pos())-c.base, end), End: end}
}

func (c converter) convert(node ast.Expr) (*Expr, *Error) {
	e := &Expr{Span: c.span(node)}
	text := c.text[e.Span.Start:e.Span.End]
	switch node := node.(type) {
	case *ast.ParenExpr:
		return c.convert(node.X)
	case *ast.BasicLit:
		return literal(e, text)
	case *ast.Ident:
		switch e.op = token.INT; text {
		case "true":
			e.value = 1
		case "false":
		default:
			e.op, e.name = token.IDENT, text
		}
		return e, nil
	case *ast.UnaryExpr:
		if node.Op == token.ADD {
			return c.convert(node.X)
		}
		if e.op = node.Op; e.op == token.NOT || e.op == token.SUB {
			return c.withArgs(e, node.X)
		}
	case *ast.BinaryExpr:
		if e.op = node.Op; operators[e.op] != nil || e.op == token.LAND || e.op == token.LOR {
			return c.withArgs(e, node.X, node.Y)
		}
		return nil, &Error{Syntax, e.Span, fmt.Sprintf("%s is not an operator of this language", node.Op)}
	case *ast.CallExpr:
		if node.Ellipsis == token.NoPos {
			return c.call(e, node)
		}
	}
	return nil, &Error{Syntax, e.Span, fmt.Sprintf("%.40q is not an integer expression", text)}
}

func (c converter) call(e *Expr, node *ast.CallExpr) (*Expr, *Error) {
	at := c.span(node.Fun)
	e.op, e.name = token.FUNC, c.text[at.Start:at.End]
	f := function(e.name)
	switch {
	case f == nil:
		return nil, &Error{Syntax, at, fmt.Sprintf("%.40q is not a function; there are min, max, align, ceil_div, if and assumed", e.name)}
	case len(node.Args) < f.arity || len(node.Args) > f.arity && !f.variadic:
		return nil, &Error{Syntax, e.Span, fmt.Sprintf("%s is called as %s", f.Name, f.Signature)}
	}
	return c.withArgs(e, node.Args...)
}

func (c converter) withArgs(e *Expr, args ...ast.Expr) (*Expr, *Error) {
	for _, arg := range args {
		converted, err := c.convert(arg)
		if err != nil {
			return nil, err
		}
		e.args = append(e.args, converted)
	}
	return e, nil
}

func literal(e *Expr, text string) (*Expr, *Error) {
	value, err := ParseSize(text)
	if errors.Is(err, errTooLarge) {
		return nil, &Error{Range, e.Span, err.Error()}
	} else if err != nil {
		return nil, &Error{Syntax, e.Span, err.Error()}
	}
	e.op, e.value = token.INT, value
	return e, nil
}
