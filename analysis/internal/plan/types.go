package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

// typeAliases are the spellings that engines use for element types. A var may have them.
var typeAliases = map[string]resolve.ElementType{
	"int8": "i8", "fp16": "f16", "float16": "f16", "bfloat16": "bf16", "fp32": "f32", "float32": "f32", "f8": "fp8", "fp8_e4m3": "fp8", "fp8_e5m2": "fp8",
}

// typeNamed returns the element type that a name in an expression stands for, if no var has that name.
func typeNamed(name string) (resolve.ElementType, bool) {
	if slices.Contains(resolve.ElementTypes, resolve.ElementType(name)) {
		return resolve.ElementType(name), true
	}
	elementType, ok := typeAliases[name]
	return elementType, ok
}

// kvTypes are the types that a KV cache usually has, largest first, under the names that people know.
var kvTypes = []string{"f16", "bf16", "int8", "fp8"}

// elementType reads an element type, or the var that holds it.
func (r *reader) elementType(s site) resolve.ElementType {
	if !s.is(syntax.Scalar) || slices.Contains(resolve.ElementTypes, resolve.ElementType(s.node.Text)) {
		return word(r, s, defaultElementType)
	}
	if _, isVar := s.scope.vars[s.node.Text]; !r.expect(isVar) {
		return defaultElementType // It is none of the choices, which is reported already.
	}
	value, ok := r.evaluateAny(s)
	if ok && value.TypeName() == "" {
		r.fail(badType, s, "%s is %s, which is no element type such as f16 or fp8", s.node.Text, value)
	}
	return resolve.ElementType(value.TypeName())
}
