package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
)

// Fields returns the top-level keys of a manifest.
func Fields() []schema.Field { return manifestField.Fields }

// JSONSchema returns the JSON Schema of a manifest, ready to be marshalled.
func JSONSchema() map[string]any { return schema.JSONSchema("veloq-lsp plan manifest", manifestField) }

var (
	headFields = []schema.Field{
		choice("veloq", "The version of this notation.", "1"),
		mapOf("vars", "Named whole numbers and element types for this file's expressions. Each may use those before it.", integer("", "")),
		integers("require", "Conditions that the vars must meet, such as `heads % tp == 0`."),
	}
	manifestField = record("", "", append(slices.Clone(headFields),
		required(record("catalog", "The device, its operations and their providers.", catalogFields...)),
		required(policyField), required(programField), nullable(weightSchemaField))...)
	catalogField = record("", "", slices.Concat(headFields, catalogFields)...)
)

// The constructors below keep the tables short. A name or a doc may be empty.

func text(name, doc string) schema.Field { return schema.Field{Name: name, Doc: doc} }

func flag(name, doc string) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.Boolean}
}

func anything(name, doc string) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.Any}
}

// integer is a field that takes an expression.
func integer(name, doc string) schema.Field {
	return oneOf(name, doc, schema.Field{Kind: schema.Integer}, text("", ""))
}

func takesExpression(f schema.Field) bool {
	return f.Kind == schema.OneOf && f.Fields[0].Kind == schema.Integer
}

// choice is a field that takes one of some words, and no other.
func choice[T ~string](name, doc string, words ...T) schema.Field {
	f := text(name, doc)
	for _, word := range words {
		f.Choices = append(f.Choices, schema.Choice{Value: string(word)})
	}
	return f
}

func record(name, doc string, fields ...schema.Field) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.Record, Fields: fields}
}

// whole is a record whose keys are all required.
func whole(name, doc string, fields ...schema.Field) schema.Field {
	for i := range fields {
		fields[i].Required = true
	}
	return record(name, doc, fields...)
}

func oneOf(name, doc string, forms ...schema.Field) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.OneOf, Fields: forms}
}

// enum is a field that takes a word, or a mapping with one of the given keys.
func enum(name, doc string, words []string, variants ...schema.Field) schema.Field {
	return oneOf(name, doc, choice("", "", words...), record("", "", variants...))
}

func listOf(name, doc string, item schema.Field) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.Sequence, Elem: &item}
}

func mapOf(name, doc string, value schema.Field) schema.Field {
	return schema.Field{Name: name, Doc: doc, Kind: schema.Map, Elem: &value}
}

func texts(name, doc string) schema.Field { return listOf(name, doc, text("", "")) }

func integers(name, doc string) schema.Field { return listOf(name, doc, integer("", "")) }

func required(f schema.Field) schema.Field {
	f.Required = true
	return f
}

func nullable(f schema.Field) schema.Field {
	f.Nullable = true
	return f
}

func preset(value string, f schema.Field) schema.Field {
	f.Default = value
	return f
}

func version(name, doc string) schema.Field {
	return oneOf(name, doc, text("", ""), whole("", "", integer("major", "Above 0."), integer("minor", "From 0.")))
}

func rational(name, doc string) schema.Field {
	return oneOf(name, doc, text("", ""), whole("", "", integer("numerator", "May be negative."), integer("denominator", "Above 0.")))
}

func elementType(name, doc string) schema.Field { return choice(name, doc, resolve.ElementTypes...) }

func profiles(name, doc string) schema.Field {
	blocks := integer("block_bytes", "A power of two.")
	return listOf(name, doc, oneOf("", "", choice("", "", "contiguous"),
		whole("", "", integer("paged", "Blocks and pages of this many bytes, a power of two.")),
		whole("", "",
			enum("allocator", "How memory is handed out.", []string{"linear_arena"}, whole("fixed_block_arena", "In blocks.", blocks)),
			enum("view", "How a provider sees it.", []string{"contiguous"}, whole("paged_regions", "As a table of pages.", blocks)))))
}

func requirement(name, doc string) schema.Field {
	return oneOf(name, doc, profiles("", ""), whole("", "", profiles("accepted_profiles", "Any of these will do.")))
}

func shapeFields() []schema.Field {
	return []schema.Field{
		integer("maximum_sequences", "The most sequences."), integer("maximum_tokens", "The most tokens."), integer("maximum_pages", "The most pages."),
	}
}

var blockingFields = []schema.Field{
	required(integers("block", "The extents of a block, by axis.")),
	required(integers("axis_order", "The axes, in the order stored.")),
}
