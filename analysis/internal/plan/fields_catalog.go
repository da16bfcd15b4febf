package plan

import (
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
)

var catalogFields = []schema.Field{
	texts("include", "Catalog files to merge before this one's own entries, relative to this file. `builtin:cuda` and `builtin:metal` come with the program."),
	record("device", "The hardware. A later file's keys override an earlier one's.",
		preset(defaultDeviceID, text("id", "The device's id.")),
		preset(defaultDeviceClass, choice("class", "The kind of device.", "host", "accelerator", "reference")),
		preset("0", integer("ordinal", "Its number on the machine.")),
		integer("total_memory_bytes", "All of its memory, such as `24GiB`."),
		text("runtime_implementation_fingerprint", "The SHA-256 of its runtime. By default, that of its id."),
		texts("capabilities", "What it can do. By default, all that its providers can."),
		profiles("dynamic_storage_profiles", "The ways in which it can store values: `contiguous`, or `{paged: n}`.")),
	mapOf("operations", "The contracts that nodes use, by id.", operationField),
	mapOf("providers", "The implementations of each operation, by the operation's id.", listOf("", "", providerField)),
	mapOf("estimators", "The memory that each provider needs, by the provider's id or its `resource_estimator_id`.", estimatorField),
	anything("engine_providers", "Part of a catalog that Ferrum exported. Not used to plan."),
	anything("weight_materializers", "Part of a catalog that Ferrum exported. Not used to plan."),
}

var operationField = record("", "",
	text("id", "The same as its key."),
	preset("1.0", version("version", "The version of the contract.")),
	listOf("inputs", "The tensors that it reads, in order. A bare list is the dimensions.", contractField),
	listOf("outputs", "The tensors that it writes, in order. A bare list is the dimensions.", contractField),
	preset("false", flag("extra_weights", "Whether a node may list weights of any shape after these inputs. Ferrum has no such operations.")),
	attributesField,
	record("resources", "What it asks of its providers' estimates.",
		preset("16", integer("minimum_value_alignment_bytes", "A power of two.")),
		presence("scratch"), presence("binding"), presence("persistent")),
	preset("exact", enum("oracle", "How its results are judged. Checked, but not used to plan.", []string{"operation_defined", "exact"},
		whole("absolute_tolerance", "Within a distance.", rational("tolerance", "Not negative.")),
		whole("relative_tolerance", "Within a ratio.", rational("tolerance", "Not negative.")),
		whole("reference_operation", "Against another operation.", text("operation_id", "It has the same signature."), version("version", "The least version.")))),
	record("provider", "What it asks of every provider.",
		version("minimum_version", "By default, the operation's version."),
		texts("required_capabilities", "What each must be able to do.")),
	preset("forward", choice("profile_phase", "Where a profile counts it. Not used to plan.", "load", "prepare", "forward", "prefill", "decode", "transfer", "synchronize")),
)

func presence(name string) schema.Field {
	return preset(string(resolve.Forbidden), choice(name, "Whether providers have a "+name+" workspace.", resolve.Forbidden, resolve.Optional, resolve.Required))
}

func between(name, doc string, bound func(name, doc string) schema.Field) schema.Field {
	return whole(name, doc, bound("minimum", "Inclusive."), bound("maximum", "Inclusive."))
}

var (
	symbolField = text("symbol", "A name that keeps one value within a node.")
	extentField = oneOf("", "", text("", ""), record("", "", integer("exact", "This extent."), symbolField, between("range", "Any extent in a range.", integer)))
	aliasTarget = integer("tensor_index", "The input's position, from 0.")

	contractField = oneOf("", "", listOf("", "", extentField), record("", "",
		required(listOf("dimensions", "The extents. A bare name is a symbol.", extentField)),
		preset("[f16]", listOf("element_types", "The types that it takes.", elementType("", ""))),
		preset("[contiguous]", listOf("layouts", "The layouts that it takes.", enum("", "", []string{"contiguous"},
			whole("strided", "With a stride per axis.", listOf("strides", "In bytes. A bare name is a symbol.",
				oneOf("", "", text("", ""), record("", "", integer("exact_bytes", "This stride."), symbolField)))),
			record("blocked", "In tiles.", blockingFields...)))),
		choice("access", "By default `read` for an input and `write` for an output.", resolve.Read, resolve.Write, resolve.ReadWrite),
		preset(string(resolve.NoAlias), enum("alias", "Whether an output shares an input's storage.", []string{string(resolve.NoAlias)},
			whole(string(resolve.MayAlias), "It could, but is planned with its own.", aliasTarget),
			whole(string(resolve.MustAlias), "It overwrites the input.", aliasTarget)))))
)

func valueKind(name, doc string) schema.Field {
	return choice(name, doc, resolve.BoolKind, resolve.IntegerKind, resolve.UnsignedKind, resolve.RationalKind, resolve.TextKind, resolve.IntegersKind)
}

var (
	attributeField = oneOf("", "", valueKind("", ""), record("", "",
		required(valueKind("value_kind", "The attribute's type.")),
		preset("true", flag("required", "Whether a node must have it.")),
		preset("none", enum("constraint", "The values that it allows.", []string{"none"},
			flag("bool_equals", "Only this value."),
			between("integer_range", "For an integer.", integer),
			between("unsigned_range", "For an unsigned.", integer),
			between("rational_range", "For a rational.", rational),
			whole("text_choices", "For a text.", texts("values", "The choices.")),
			between("integer_list_length", "For a list of integers.", integer)))))
	attributesField = oneOf("attributes", "Its settings, by name. The bare kind `unsigned` means 1 to 4294967295.",
		mapOf("", "", attributeField), record("", "", mapOf("entries", "The settings, in Ferrum's long form.", attributeField)))
)

var providerField = record("", "",
	required(text("provider_id", "Its id. Among equals, the least id is selected.")),
	text("operation_id", "That of the operation that it is listed under."),
	text("operation_fingerprint", "The SHA-256 of that operation."),
	text("provider_implementation_fingerprint", "The SHA-256 of its code. By default, that of its id."),
	record("execution_semantics", "What it promises about repeated runs.",
		preset("1.0", version("contract_version", "The version of the promise.")),
		text("contract_fingerprint", "The SHA-256 of the promise."),
		preset(resolve.Bitwise, choice("repeatability", "How runs compare.", resolve.Bitwise)),
		preset(resolve.Replayable, choice("replay_equivalence", "Whether a replayed run equals an eager one.", "ineligible", resolve.Replayable))),
	flag("fixed_tensor_work", "Part of a catalog that Ferrum exported. Not used to plan."),
	anything("checkpoint", "Part of a catalog that Ferrum exported. Not used to plan."),
	version("version", "By default, the operation's."),
	text("device_id", "That of the catalog's device."),
	texts("capabilities", "What it can do. By default, what its operation requires."),
	preset("["+resolve.DenseFormat+"]", texts("accepted_weight_formats", "The checkpoint formats that it reads quantized weights from.")),
	texts("accepted_quantization_formats", "The quantizations that it reads."),
	listOf("dynamic_storage_bindings", "Where it can keep its values. A slot that is not listed is `contiguous`.", whole("", "",
		choice("role", "Which list the slot is in.", resolve.In, resolve.Out),
		integer("ordinal", "The slot's position, from 0."),
		requirement("storage", "The profiles that it accepts."))),
	text("resource_estimator_id", "By default, the provider's id."),
	preset("1.0", version("resource_estimator_version", "The version of its estimator.")),
	text("resource_estimator_implementation_fingerprint", "The SHA-256 of its estimator. By default, that of the estimator's id."),
)

var estimatorField = record("", "",
	mapOf("let", "Named expressions, in order. They see the node's attributes and dimension symbols.", integer("", "")),
	integers("require", "Conditions that a node must meet."),
	integer("value_alignment_bytes", "The alignment of its values. By default, the operation's minimum."),
	nullable(workspaceField("scratch", "Memory for one invocation, which nodes that run in turn can share.")),
	nullable(workspaceField("binding", "Memory for one invocation's tables, which no two nodes share.")),
	nullable(workspaceField("persistent", "Memory that outlasts an invocation.")),
)

func workspaceField(name, doc string) schema.Field {
	perSequence, perToken := integer("bytes_per_sequence", "Bytes for each sequence."), integer("bytes_per_token", "Bytes for each token.")
	formulas := []schema.Field{
		whole(string(resolve.Fixed), "One size.", integer("bytes", "The size.")),
		whole(string(resolve.BySequences), "Grows with the active sequences.", perSequence),
		whole(string(resolve.ByTokens), "Grows with the scheduled tokens.", perToken),
		record(string(resolve.Affine), "A sum of terms, each 0 by default.", integer("fixed_bytes", "Bytes at any shape."), perSequence, perToken),
		whole(string(resolve.ByPages), "Grows with the pages in use.", integer("bytes_per_page", "Bytes for each page."), integer("maximum_pages", "The most pages.")),
		whole(string(resolve.ByBuckets), "The size of the first bucket that covers the shape.",
			listOf("buckets", "1 to 64, each larger than the last.", whole("", "", append(shapeFields(), integer("bytes", "The size."))...))),
	}
	return oneOf(name, doc, record("", "", formulas...), record("", "",
		required(record("size_formula", "Its size. On its own, a formula stands for the whole workspace.", formulas...)),
		preset("16", integer("alignment_bytes", "A power of two.")),
		choice("scope", "For how long it is held. By default `invocation`, or `plan` if persistent.",
			resolve.PerPlan, resolve.PerRequest, resolve.PerSequence, resolve.PerStep, resolve.PerInvocation),
		choice("reuse_policy", "What it holds when reused. Not used to plan.", "overwrite_before_read", "zero_before_use", "preserve"),
		preset("[contiguous]", requirement("storage", "The profiles that it accepts."))))
}
