package expr

import (
	"fmt"
	"go/token"
)

// A Scope returns the value of a name, if it has one.
type Scope func(name string) (Int, bool)

type operation func(x, y Int) (Int, error)

var operators = map[token.Token]operation{
	token.ADD: add,
	token.SUB: func(x, y Int) (Int, error) { return add(x, y.negated()) },
	token.MUL: multiply,
	token.QUO: divide,
	token.REM: remainder,
	token.EQL: func(x, y Int) (Int, error) { return Truth(x == y), nil },
	token.NEQ: func(x, y Int) (Int, error) { return Truth(x != y), nil },
	token.LSS: comparison(func(order int) bool { return order < 0 }),
	token.LEQ: comparison(func(order int) bool { return order <= 0 }),
	token.GTR: comparison(func(order int) bool { return order > 0 }),
	token.GEQ: comparison(func(order int) bool { return order >= 0 }),
}

func comparison(holds func(order int) bool) operation {
	return func(x, y Int) (Int, error) { return Truth(holds(compare(x, y))), nil }
}

// A Function is one that expressions can call.
type Function struct {
	Name, Signature, Doc string

	arity    int
	variadic bool
	fold     operation // Applied from left to right. Nil if there is nothing to combine.
}

// Functions lists them all.
var Functions = []Function{
	{"min", "min(a, b, …)", "The smallest argument.", 2, true, extreme(-1)},
	{"max", "max(a, b, …)", "The largest argument.", 2, true, extreme(1)},
	{"align", "align(x, n)", "x rounded up to a multiple of n.", 2, false, align},
	{"ceil_div", "ceil_div(x, n)", "x divided by n, rounded up.", 2, false, divideUp},
	{"if", "if(c, a, b)", "a if c is not 0, else b.", 3, false, nil},
	{Assumed, "assumed(x)", "x. Around the device's memory, it makes every verdict say that the size is only assumed.", 1, false, nil},
}

// Assumed is the name of the function that marks a value as one that nobody has confirmed.
const Assumed = "assumed"

func extreme(order int) operation {
	return func(x, y Int) (Int, error) {
		if compare(y, x) == order {
			return y, nil
		}
		return x, nil
	}
}

func function(name string) *Function {
	for i := range Functions {
		if Functions[i].Name == name {
			return &Functions[i]
		}
	}
	return nil
}

// Eval returns the value of e. Like Go, it skips the side of &&, || and if that does not matter.
func (e *Expr) Eval(scope Scope) (Int, *Error) {
	switch e.op {
	case token.INT:
		return Unsigned(e.value), nil
	case token.IDENT:
		value, ok := scope(e.name)
		if !ok {
			return Int{}, &Error{UnknownName, e.Span, fmt.Sprintf("%s has no whole number as its value", e.name)}
		}
		return value, nil
	}
	x, err := e.operand(0, scope)
	switch {
	case err != nil:
		return Int{}, err
	case e.op == token.NOT:
		return Truth(!x.IsTrue()), nil
	case e.op == token.SUB && len(e.args) == 1:
		return x.negated(), nil
	case e.op == token.LAND || e.op == token.LOR:
		if x.IsTrue() == (e.op == token.LAND) {
			x, err = e.operand(1, scope)
		}
		return Truth(x.IsTrue()), err
	case e.op != token.FUNC:
		return e.fold(operators[e.op], x, scope)
	case e.name != "if":
		return e.fold(function(e.name).fold, x, scope)
	case x.IsTrue():
		return e.args[1].Eval(scope)
	}
	return e.args[2].Eval(scope)
}

// operand returns the value of one argument. It must be a number, unless e only compares it for equality.
func (e *Expr) operand(i int, scope Scope) (Int, *Error) {
	value, err := e.args[i].Eval(scope)
	if err == nil && value.typeName != "" && e.op != token.EQL && e.op != token.NEQ {
		return Int{}, &Error{Range, e.args[i].Span, fmt.Sprintf("%s is an element type, and not a number", value)}
	}
	return value, err
}

// fold combines x, the value of the first argument, with those of the others.
func (e *Expr) fold(combine operation, x Int, scope Scope) (Int, *Error) {
	for i := 1; i < len(e.args); i++ {
		y, failure := e.operand(i, scope)
		if failure != nil {
			return Int{}, failure
		}
		var err error
		if x, err = combine(x, y); err != nil {
			return Int{}, &Error{Range, e.Span, err.Error()}
		}
	}
	return x, nil
}
