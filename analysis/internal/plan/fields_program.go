package plan

import (
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
)

// defaultPolicy has the defaults of what sways no plan, but is a part of the policy's fingerprint.
var defaultPolicy = resolve.Policy{
	ID: "policy.0", Scheduling: "first_ready", FitPolicy: "immediate_only", Attention: "auto", AllowDefer: true, QueueDepth: 1, CancellationInterval: 1,
}

var policyField = record("policy", "The limits to plan for.",
	preset(defaultPolicy.ID, text("policy_id", "The policy's id.")),
	preset("1.0", version("version", "Its version.")),
	preset(defaultPolicy.Scheduling, choice("scheduling", "The order of requests. Not used to plan.", "first_ready", "priority", "deadline")),
	required(record("memory", "The memory to plan within.",
		integer("capacity_bytes", "What the engine may use. By default, all of the device's."),
		preset("0", integer("reserve_bytes", "The part of the capacity to leave free.")),
		required(integer("maximum_active_sequences", "The most sequences that run at once.")),
		profiles("dynamic_storage_profile_order", "The storage profiles to use, best first. By default the device's: `contiguous`, then smaller pages."))),
	required(record("admission", "The work to let in.",
		preset(fmt.Sprint(defaultPolicy.QueueDepth), integer("maximum_queue_depth", "The most requests that wait. Not used to plan.")),
		required(integer("maximum_scheduled_tokens", "The most tokens in one step.")),
		preset(defaultPolicy.FitPolicy, choice("sequence_fit_policy", "What must fit for a request to start. Not used to plan.", "immediate_only", "full_input_must_fit")),
		preset(fmt.Sprint(defaultPolicy.AllowDefer), flag("allow_defer", "Whether a request may wait for memory. Not used to plan.")),
		preset(fmt.Sprint(defaultPolicy.CancellationInterval), integer("cancellation_check_interval_steps", "The steps between checks for cancellation. Not used to plan.")))),
	preset(defaultPolicy.Attention, choice("attention_execution", "The family of attention kernels. Not used to plan.", "auto", "portable", "native-adaptive")),
	preset(resolve.Bitwise, choice("execution_determinism", "What providers must promise.", resolve.Bitwise, resolve.BitwiseWithReplay)),
	record("reusable_execution", "Shapes whose workspaces are kept for replay.",
		preset("1", integer("maximum_reusable_lanes", "The copies of each bucket.")),
		listOf("buckets", "The shapes.", record("", "",
			text("bucket_id", "The bucket's id."), text("class_id", "The id of its class."),
			required(whole("capacity", "Its shape.", shapeFields()...))))),
	text("fingerprint", "Ferrum's SHA-256 of the policy. Not used to plan."),
)

// tensorField is a field that takes a tensor, whose long form may have more keys.
func tensorField(name, doc string, more ...schema.Field) schema.Field {
	padding := enum("padding", "How partial blocks are filled.", []string{"exact"},
		whole("zero_fill", "With zeros.", integers("physical_dimensions", "The padded extents, in the order stored.")))
	return oneOf(name, doc, integers("", ""), record("", "", append([]schema.Field{
		required(integers("dimensions", "The extents.")),
		preset(string(defaultElementType), elementType("element_type", "The type of its elements, or a var that holds one.")),
		preset("contiguous", enum("layout", "How they are arranged.", []string{"contiguous"},
			whole("strided", "With a stride per axis.", integers("byte_strides", "In bytes.")),
			record("blocked", "In tiles.", append(slices.Clone(blockingFields), preset("exact", padding))...))),
	}, more...)...))
}

var (
	whenField      = integer("when", "A condition. If it does not hold, this is left out of the program.")
	quantizedField = oneOf("quantized", "Whether it is stored in the program's `quantization`. A list gives the rows of each quantized matrix in it; its other rows stay dense.",
		schema.Field{Kind: schema.Integer}, text("", ""), integers("", ""))
	valueIDField = text("value_id", "The id that nodes use. By default, its own.")
	stateFields  = []schema.Field{
		whenField,
		valueIDField,
		required(tensorField("tensor", "Its tensor; if token-scaled, that of one token. A bare list is the dimensions.")),
		preset(string(resolve.PerSequence), choice("lifetime", "For how long it is held.", resolve.PerRequest, resolve.PerSequence, resolve.PerStep)),
		preset("fixed_per_scope", enum("capacity_demand", "How large it gets.", []string{"fixed_per_scope"},
			record("token_scaled", "It grows with the tokens seen.",
				integer("bytes_per_token", "By default, the tensor's bytes."),
				required(integer("maximum_tokens", "The longest context."))))),
		preset("none", choice("initialization", "What it starts as.", "none", "zero")),
	}

	// declarationFields are the keys that the program and each block may have.
	declarationFields = []schema.Field{
		oneOf("weights", "Tensors of the checkpoint, by id. A bare list is the dimensions.", mapOf("", "", tensorField("", "", quantizedField)),
			listOf("", "", record("", "", required(text("weight_id", "Its id.")), valueIDField, required(tensorField("tensor", "Its tensor.", quantizedField))))),
		oneOf("states", "Values that outlive a node, such as a KV cache, by id.", mapOf("", "", record("", "", stateFields...)),
			listOf("", "", record("", "", append([]schema.Field{required(text("id", "Its id."))}, stateFields...)...))),
		mapOf("tensors", "The tensors of outputs that their contracts leave open, and of inputs given as a list.", tensorField("", "")),
	}
)

var literalField = oneOf("", "", rational("", ""), integers("", ""), record("", "",
	flag(string(resolve.BoolKind), "True or false."),
	integer(string(resolve.IntegerKind), "A signed integer."),
	integer(string(resolve.UnsignedKind), "An unsigned integer."),
	rational(string(resolve.RationalKind), "An exact fraction."),
	text(string(resolve.TextKind), "A text."),
	integers(string(resolve.IntegersKind), "A list of signed integers.")))

var nodeField = record("", "",
	required(text("id", "The node's id. `$(expression)` expands in any id.")),
	whenField,
	required(text("operation_id", "The operation that it runs.")),
	version("required_version", "The version that it needs. By default, the operation's."),
	enum("work", "What its work grows with. By default, the first activation that has the symbol `tokens`.", []string{"fixed"},
		whole("tokens", "One axis of one value.", text("value_id", "An input or an output."), integer("axis", "From 0."))),
	texts("inputs", "The values that it reads, in the operation's order."),
	required(texts("outputs", "The values that it defines, in the operation's order.")),
	mapOf("attributes", "Its settings. One that is named like a dimension symbol takes that extent by default.", literalField),
	texts("required_capabilities", "What its provider must be able to do, beyond the operation's needs."),
	nullable(text("preferred_provider", "The provider to select if it can be.")),
)

var programField = record("program", "The model's dataflow.", slices.Concat(
	[]schema.Field{
		text("family_id", "The id of the model's family."),
		required(oneOf("inputs", "What a request supplies, by id, at its largest.", mapOf("", "", tensorField("", "")), texts("", ""))),
		required(texts("outputs", "The values that a request gets back.")),
		quantizationField,
	},
	declarationFields,
	[]schema.Field{required(listOf("blocks", "Groups of nodes, in the order that they run.",
		blockField(repeatField, listOf("blocks", "Blocks inside this one, which run after its own nodes and share its index.", blockField()))))})...)

func blockField(more ...schema.Field) schema.Field {
	return record("", "", slices.Concat(
		[]schema.Field{required(text("id", "The block's id.")), whenField},
		more, declarationFields,
		[]schema.Field{listOf("nodes", "Its nodes, in order. Only a block that has `blocks` can do without.", nodeField)})...)
}

var quantizationField = record("quantization", "How the checkpoint stores the weights that are marked `quantized`. It saves writing a `weight_schema`.",
	required(choice("method", "The checkpoint's `quant_method`.", resolve.AWQ, resolve.GPTQ, resolve.FP8, resolve.MXFP4)),
	preset("4", integer("bits", "For `awq` and `gptq`: the bits of a weight, 1 to 8.")),
	integer("group_size", "For `awq` and `gptq`: the weights of a row that share a scale. By default, the whole row."),
	preset("true", flag("symmetric", "For `gptq`: whether it is symmetric and without activation order, as Ferrum's providers need.")),
	integers("block", "For `fp8`: the rows and the columns that share a scale. By default, the whole matrix."),
	preset("f32", elementType("scale_type", "For `fp8`: the type of the scales.")),
)

var weightSchemaField = record("weight_schema", "How the checkpoint stores the weights. By default, each is one dense component.",
	preset(resolve.DenseFormat, text("format_id", "The checkpoint's format.")),
	text("layout_id", "The id of this layout."),
	version("version", "Its version."),
	required(listOf("components", "The stored arrays.", record("", "",
		required(text("id", "The component's id.")),
		choice("role", "What it holds. Not used to plan.", "values", "packed_values", "scales", "zero_points", "indices", "permutation", "codebook", "metadata"),
		texts("external_names", "Its names in the checkpoint."),
		required(integers("dimensions", "Its extents: in elements, in bytes if `quantized`, in blocks if `block_quantized`.")),
		record("encoding", "How it is stored. By default, dense `f16`.",
			whole("dense", "As it is.", elementType("element_type", "The type of its elements.")),
			whole("dense_affine", "Scaled and shifted.", elementType("element_type", "The type of its elements."), rational("scale", "The factor."), rational("bias", "The offset.")),
			record("quantized", "Packed, with a scale per group.",
				required(text("format_id", "The quantization's id.")),
				required(integer("bits_per_weight", "1 to 8.")),
				required(integer("group_size", "A power of two.")),
				preset("linear", choice("packing", "The order of packed values.", "linear", "interleaved", "tiled")),
				preset(string(defaultElementType), elementType("scale_type", "The type of the scales.")),
				nullable(elementType("zero_point_type", "The type of the zero points, if there are any."))),
			whole("block_quantized", "In opaque blocks.", text("format_id", "The quantization's id."),
				integer("logical_values_per_block", "The values in a block."), integer("bytes_per_block", "The bytes of a block."))),
		preset("true", flag("required", "Whether a tensor must use it.")),
		repeatField))),
	required(listOf("tensors", "The logical weights.", record("", "",
		required(text("id", "The id of the program's weight.")),
		required(integers("dimensions", "Its extents.")),
		preset(string(defaultElementType), elementType("logical_element_type", "The type that operations see.")),
		required(anything("physical_layout", "Ferrum's layout tree, such as `{dense: {component_id: ID}}`. Only each `component_id` in it is read.")),
		preset("true", flag("required", "Whether the program must have it.")),
		repeatField))),
)

var repeatField = whole("repeat", "Copies the entry.", integer("count", "The number of copies."), text("as", "The name of the index, which runs from 0."))
