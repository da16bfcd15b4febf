package kineto

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// argText returns an argument of a signature in the notation of the tables.
func (r *eventReader) argText(arg tables.Arg, of scan.Symbol) ingest.Text {
	s := &r.symbols[of]
	switch arg {
	case tables.ArgTypes:
		if s.asTypes == 0 {
			s.asTypes = r.builder.Text(rewriteList(r.batch.Symbols[of], elementType))
		}
		return s.asTypes
	case tables.ArgScalars:
		if s.asScalars == 0 {
			s.asScalars = r.builder.Text(rewriteList(r.batch.Symbols[of], scalarValue))
		}
		return s.asScalars
	case tables.ArgElementType:
		if s.asElementType == 0 {
			s.asElementType = r.builder.Text(string(scalarType(r.batch.Symbols[of])))
		}
		return s.asElementType
	}
	return r.text(of)
}

// rewriteList turns a JSON array of strings into a list of what each stands for. Anything else gives an empty list.
func rewriteList(array string, rewrite func(string) string) string {
	var items []string
	if json.Unmarshal([]byte(array), &items) != nil {
		return "[]"
	}
	for i, item := range items {
		items[i] = rewrite(item)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// elementTypes has the C++ names of PyTorch's types as the scanner gives them, without spaces.
var elementTypes = map[string]tables.ElementType{
	"double": tables.Float64, "float": tables.Float32, "c10::Half": tables.Float16, "c10::BFloat16": tables.BFloat16, "bool": tables.Bool,
	"long": "int64", "longint": "int64", "longlong": "int64", "__int64": "int64", "int": "int32", "short": "int16", "shortint": "int16", "signedchar": "int8",
	"unsignedlong": "uint64", "longunsignedint": "uint64", "unsignedint": "uint32", "unsignedshort": "uint16", "shortunsignedint": "uint16", "unsignedchar": "uint8",
	"c10::complex<float>": "complex64", "c10::complex<double>": "complex128",
	"TensorList": tables.TensorList,
	// These are not tensors.
	"": "", "Scalar": "", "ScalarList": "", "GenericList": "", "Int": "", "Bool": "", "Double": "", "String": "", "Device": "", "None": "",
}

func elementType(name string) string {
	name = strings.TrimPrefix(name, "struct") // Microsoft's compiler writes "struct c10::Half".
	if known, ok := elementTypes[name]; ok {
		return string(known)
	}
	if strings.HasPrefix(name, "c10::Float8_") {
		return string(tables.Float8)
	}
	return "unknown"
}

// scalarTypes has the names of those c10::ScalarTypes that differ from their ElementType in more than letter case.
var scalarTypes = map[string]tables.ElementType{
	"Double": tables.Float64, "Float": tables.Float32, "Half": tables.Float16, "Long": "int64", "Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8",
	"ComplexFloat": "complex64", "ComplexDouble": "complex128",
}

// scalarType reads the dtype of a collective.
func scalarType(name string) tables.ElementType {
	if strings.HasPrefix(name, "Float8_") {
		return tables.Float8
	}
	return cmp.Or(scalarTypes[name], tables.ElementType(strings.ToLower(name)))
}

var plainScalar = regexp.MustCompile(`^([\w.+-]*|\[[\w.+,-]*\])$`)

// scalarValue keeps a number, a truth value or a list of those. Any other text could be mistaken for several items.
func scalarValue(value string) string {
	if !plainScalar.MatchString(value) {
		return ""
	}
	return value
}
