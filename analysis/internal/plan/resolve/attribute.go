package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// A ValueKind is the type of an attribute.
type ValueKind string

// The kinds of attribute.
const (
	BoolKind     ValueKind = "bool"
	IntegerKind  ValueKind = "integer"
	UnsignedKind ValueKind = "unsigned"
	RationalKind ValueKind = "rational"
	TextKind     ValueKind = "text"
	IntegersKind ValueKind = "integers"
)

// A Literal is the value of an attribute: a bool, int64, uint64, Rational, string or []int64.
// Without a value it stands for one that could not be read, and is reported already.
type Literal struct{ Value any }

// Kind returns the literal's type, or "" if it has no value.
func (l Literal) Kind() ValueKind {
	switch l.Value.(type) {
	case bool:
		return BoolKind
	case int64:
		return IntegerKind
	case uint64:
		return UnsignedKind
	case Rational:
		return RationalKind
	case string:
		return TextKind
	case []int64:
		return IntegersKind
	}
	return ""
}

// String returns l as a manifest writes it.
func (l Literal) String() string {
	switch value := l.Value.(type) {
	case string:
		return fmt.Sprintf("%q", value)
	case []int64:
		return strings.ReplaceAll(fmt.Sprint(value), " ", ", ")
	case nil:
		return "?"
	}
	return fmt.Sprint(l.Value)
}

// MarshalJSON writes Ferrum's form.
func (l Literal) MarshalJSON() ([]byte, error) {
	if l.Value == nil {
		return compact(nil)
	}
	return compact(object{string(l.Kind()): l.Value})
}

// length returns the length of a text or a list, and -1 for any other literal.
func (l Literal) length() int {
	switch value := l.Value.(type) {
	case string:
		return len(value)
	case []int64:
		return len(value)
	}
	return -1
}

// compareNumbers orders two numbers of one type.
func compareNumbers(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case uint64:
		return cmp.Compare(a, b.(uint64))
	}
	return a.(Rational).compare(b.(Rational))
}

// An AttributeSchema lists the attributes of an operation.
type AttributeSchema struct {
	Entries map[string]Attribute `json:"entries"`
}

// An Attribute declares one setting of an operation.
type Attribute struct {
	Kind       ValueKind  `json:"value_kind"`
	Required   bool       `json:"required"`
	Constraint Constraint `json:"constraint"`
}

// Example returns the least value that the attribute allows, as a start for a user to edit.
func (a Attribute) Example() Literal {
	switch c := a.Constraint; c.Kind {
	case BoolKind:
		return Literal{c.Equals}
	case TextKind:
		return Literal{c.Choices[0]}
	case IntegersKind:
		const most = 64 // A schema may ask for billions.
		return Literal{make([]int64, min(max(c.Minimum.(uint64), 1), most))}
	case "":
		return Literal{map[ValueKind]any{
			BoolKind: false, IntegerKind: int64(0), UnsignedKind: uint64(0),
			RationalKind: Rational{1, 1}, TextKind: "text", IntegersKind: []int64{0},
		}[a.Kind]}
	default:
		return Literal{c.Minimum}
	}
}

// From returns a whole number as the attribute's kind, and whether the attribute allows it. False is 0, and true 1.
func (a Attribute) From(n uint64) (Literal, bool) {
	value := extentLiteral(a.Kind, n)
	if a.Kind == BoolKind && n <= 1 {
		value = Literal{n == 1}
	}
	return value, value.Value != nil && a.Constraint.allows(value)
}

func (a Attribute) String() string {
	if a.Constraint.Kind == "" {
		return string(a.Kind)
	}
	return fmt.Sprintf("%s, %s", a.Kind, a.Constraint)
}

// A Constraint narrows the values of an attribute. The zero Constraint allows all.
type Constraint struct {
	Kind             ValueKind // The kind that it applies to.
	Equals           bool      // For BoolKind.
	Choices          []string  // For TextKind: a set.
	Minimum, Maximum any       // Inclusive: numbers of that kind, or for IntegersKind uint64 lengths.
}

// ConstraintNames has Ferrum's name for the constraint on each kind.
var ConstraintNames = map[ValueKind]string{
	BoolKind: "bool_equals", IntegerKind: "integer_range", UnsignedKind: "unsigned_range",
	RationalKind: "rational_range", TextKind: "text_choices", IntegersKind: "integer_list_length",
}

// MarshalJSON writes Ferrum's form.
func (c Constraint) MarshalJSON() ([]byte, error) {
	var data any = bounds{c.Minimum, c.Maximum}
	switch c.Kind {
	case "":
		return compact("none")
	case BoolKind:
		data = c.Equals
	case TextKind:
		data = object{"values": c.Choices}
	}
	return compact(object{ConstraintNames[c.Kind]: data})
}

func (c Constraint) String() string {
	switch c.Kind {
	case BoolKind:
		return fmt.Sprint("only ", c.Equals)
	case TextKind:
		return "one of " + human.List(c.Choices)
	case IntegersKind:
		return fmt.Sprintf("from %v to %v items", c.Minimum, c.Maximum)
	}
	return fmt.Sprintf("from %v to %v", c.Minimum, c.Maximum)
}

// allows reports whether a literal of the constraint's kind meets it.
func (c Constraint) allows(l Literal) bool {
	number := l.Value
	switch c.Kind {
	case "":
		return true
	case BoolKind:
		return l.Value == c.Equals
	case TextKind:
		return slices.Contains(c.Choices, l.Value.(string))
	case IntegersKind:
		number = uint64(l.length())
	}
	return compareNumbers(c.Minimum, number) <= 0 && compareNumbers(number, c.Maximum) <= 0
}

func (a Attribute) check() error {
	switch c := a.Constraint; {
	case c.Kind == "":
	case c.Kind != a.Kind:
		return fmt.Errorf("%s does not apply to the kind %s, which takes %s", ConstraintNames[c.Kind], a.Kind, ConstraintNames[a.Kind])
	case c.Kind == TextKind && (len(c.Choices) == 0 || slices.Contains(c.Choices, "")):
		return errors.New("text_choices needs at least one value, and no empty one")
	case c.Minimum != nil && compareNumbers(c.Minimum, c.Maximum) > 0:
		return fmt.Errorf("the range %s is inverted", c)
	}
	return nil
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
