package resolve

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// Codes lists what Resolve can report. The exported ones have fixes, or are raised by readers too.
var Codes explain.Catalog

// The codes of the catalog, the policy and the weight schema.
var (
	invalidDevice = Codes.Add(diagnostics.Error, "plan.catalog.invalid-device",
		"The device has no memory or no storage profile.",
		"Give `total_memory_bytes` above 0, and at least one of `dynamic_storage_profiles`, such as `contiguous`.")
	catalogSize = Codes.Add(diagnostics.Error, "plan.catalog.size",
		"The catalog has no operation, or too many entries.",
		"A catalog holds 1 to 4,096 operations and at most 16,384 providers. Include a catalog file, or declare the operations under `catalog.operations`.")
	CatalogDuplicate = Codes.Add(diagnostics.Error, "plan.catalog.duplicate",
		"An operation, a provider or an estimator is given twice.",
		"Included files are merged: provider lists are joined and `device` keys override, but nothing else may repeat. To try a variant of a provider, give it an id of its own.")
	CatalogUnpaired = Codes.Add(diagnostics.Error, "plan.catalog.unpaired",
		"An operation has no provider, or providers have no operation.",
		"Each key of `providers` is the id of an operation, and each operation needs at least one provider there.")
	InvalidOperation = Codes.Add(diagnostics.Error, "plan.catalog.invalid-operation",
		"An operation's contract is one that no node can meet.",
		"An operation needs an output. Inputs are `read` or `read_write` and have no alias; outputs are written, and alias only inputs that exist. Extents are above 0, the alignment is a power of two, `minimum_version` has the operation's major, and a tolerance is not negative and judges no `bool`.")
	invalidAttribute = Codes.Add(diagnostics.Error, "plan.catalog.invalid-attribute",
		"An attribute's constraint does not suit its kind, or allows nothing.",
		"Each `value_kind` has one constraint: `bool_equals`, `integer_range`, `unsigned_range`, `rational_range`, `text_choices` or `integer_list_length`. Ranges include both ends.")
	deviceCapability = Codes.Add(diagnostics.Error, "plan.catalog.device-capability",
		"The device lacks a capability of an operation or a provider.",
		"Add it to the device's `capabilities`, or leave that key out: the device then has those of all its providers.")
	invalidOracle = Codes.Add(diagnostics.Error, "plan.catalog.invalid-oracle",
		"An operation's reference operation cannot stand in for it.",
		"The reference must be in the catalog, satisfy the version asked for, and have the same inputs, outputs and attributes. A chain of references ends within 64 operations.")
	providerMismatch = Codes.Add(diagnostics.Error, "plan.catalog.provider-mismatch",
		"A provider describes another operation or device than the one it is listed under.",
		"Its `operation_id`, `operation_fingerprint` and `device_id` must match the catalog, or be left out. Its storage bindings name each slot of the operation at most once. In a catalog that Ferrum exported, a wrong fingerprint means that the operation was edited.")
	catalogProviderVersion = Codes.Add(diagnostics.Error, "plan.catalog.provider-version",
		"A provider is too old for its operation.",
		"Its version needs the same major as the operation's `version` and `minimum_version`, and a minor no lower than either. Left out, it is the operation's.")
	providerCapability = Codes.Add(diagnostics.Error, "plan.catalog.provider-capability",
		"A provider lacks a capability that its operation requires.",
		"A provider that lists `capabilities` must list those of its operation too.")
	policyCapacity = Codes.Add(diagnostics.Error, "plan.policy.capacity",
		"The policy's capacity or reserve does not suit the device.",
		"`capacity_bytes` is above 0 and at most the device's memory, which is its default. `reserve_bytes` is below it.")
	zeroCeiling = Codes.Add(diagnostics.Error, "plan.policy.zero-ceiling",
		"A ceiling of the policy is 0.",
		"With no sequence, token, queue entry or lane, nothing could run. Give at least 1.")
	profileOrder = Codes.Add(diagnostics.Error, "plan.policy.profile-order",
		"The order of storage profiles is empty or repeats one.",
		"List 1 to 64 distinct profiles, best first, or leave the key out to take the device's.")
	policyBucket = Codes.Add(diagnostics.Error, "plan.policy.bucket",
		"A bucket of reusable execution is larger than the plan allows.",
		"A bucket has at least one sequence and one token, no more of either than the policy's ceilings, and a shape that every workspace formula covers.")
	invalidSchema = Codes.Add(diagnostics.Error, "plan.weight.invalid-schema",
		"The weight schema contradicts itself.",
		"Ids and external names are unique, a quantization format has one encoding, bits are 1 to 8, a group size is a power of two, and every required component belongs to a tensor.")
	schemaMismatch = Codes.Add(diagnostics.Error, "plan.weight.schema-mismatch",
		"The program's weights and the weight schema differ.",
		"Each weight needs a schema tensor with its id, dimensions and element type, and each required schema tensor needs a weight.")
)

// The codes of the program.
var (
	programEmpty = Codes.Add(diagnostics.Error, "plan.program.empty",
		"The program, a block or a node is empty.",
		"A program needs an input, a block and an output; a block needs a node; a node needs an output.")
	DuplicateID = Codes.Add(diagnostics.Error, "plan.program.duplicate-id",
		"A block, node, state, weight or program output is given twice.",
		"In a repeated block, put the index into each id: `node.$(i).norm`.")
	DuplicateValue = Codes.Add(diagnostics.Error, "plan.program.duplicate-value",
		"A value is defined twice.",
		"Inputs, states, weights and node outputs share one namespace, and each value is written once. In a repeated block, put the index into its id.")
	UnknownValue = Codes.Add(diagnostics.Error, "plan.program.unknown-value",
		"A value is used, but not defined before.",
		"Nodes run in the order written. An input of a node is a program input, a weight, a state or the output of an earlier node.")
	invalidWork = Codes.Add(diagnostics.Error, "plan.program.invalid-work",
		"A node's work names a value that cannot measure it.",
		"`work.tokens.value_id` is an activation among the node's inputs and outputs, bound exactly once. Leave `work` out to follow the symbol `tokens`.")
	missingTensor = Codes.Add(diagnostics.Error, "plan.program.missing-tensor",
		"A program input has no tensor.",
		"Every other shape follows from those of the inputs. Give the input's largest dimensions beside its id, or under `tensors`.")
	unusedValue = Codes.Add(diagnostics.Error, "plan.program.unused-value",
		"No node uses an input, a weight or a state.",
		"Ferrum refuses a program that declares what it never binds. Use the value, or remove it.")
	invalidDemand = Codes.Add(diagnostics.Error, "plan.state.invalid-demand",
		"A state's demand cannot hold its tensor.",
		"The tensor of a token-scaled state is one token's worth. `bytes_per_token` is at least its size, which is the default, and `maximum_tokens` is at least 1.")
	UnknownOperation = Codes.Add(diagnostics.Error, "plan.operation.unknown",
		"A node uses an operation that the catalog lacks.",
		"Check the spelling, include the catalog that has it, or declare it under `catalog.operations`.")
	OperationVersion = Codes.Add(diagnostics.Error, "plan.operation.version",
		"The catalog's version of an operation does not satisfy a node.",
		"A version satisfies `required_version` if the majors are equal and its minor is no lower. Leave the key out to take the catalog's.")
	bindingCount = Codes.Add(diagnostics.Error, "plan.binding.count",
		"A node has more or fewer values than its operation.",
		"Inputs and outputs are matched by position. Hover over the operation's id to see its contracts.")
	tensorRank = Codes.Add(diagnostics.Error, "plan.tensor.rank",
		"A tensor has another number of dimensions than its contract.",
		"Values are matched by position, so two inputs may have changed places.")
	tensorElementType = Codes.Add(diagnostics.Error, "plan.tensor.element-type",
		"A tensor has an element type that its contract does not take.",
		"Tensors and contracts are `f16` unless they say otherwise; token ids usually need `element_type: u32`.")
	tensorDimension = Codes.Add(diagnostics.Error, "plan.tensor.dimension",
		"An extent differs from what the contract asks for.",
		"Within a node, a symbol takes the first extent that it meets and must keep it. The related places show both tensors: either may be the wrong one.")
	tensorLayout = Codes.Add(diagnostics.Error, "plan.tensor.layout",
		"A tensor's layout is none of those of its contract.",
		"Strides, blocks and the order of axes must match exactly, and a stride symbol keeps its first value within a node.")
	tensorAmbiguous = Codes.Add(diagnostics.Error, "plan.tensor.ambiguous",
		"The tensor of an output does not follow from its contract.",
		"That needs one element type, one layout, and extents that are exact or bound by an input. Otherwise give the tensor under `tensors`, in the program or the block.")
	UnknownAttribute = Codes.Add(diagnostics.Error, "plan.attribute.unknown",
		"A node sets an attribute that its operation lacks.",
		"Hover over the operation's id to see its attributes.")
	attributeEmpty = Codes.Add(diagnostics.Error, "plan.attribute.empty",
		"An attribute is an empty text or list.",
		"Give it a value, or leave it out if it is optional.")
	attributeKind = Codes.Add(diagnostics.Error, "plan.attribute.kind",
		"An attribute's value is of the wrong kind.",
		"A bare value takes the kind that the operation declares if it can: `true` is no number, and `0.5` no integer.")
	attributeConstraint = Codes.Add(diagnostics.Error, "plan.attribute.constraint",
		"An attribute's value is outside its constraint.",
		"Ranges include both ends, and rationals are compared exactly. The bare kind `unsigned` allows 1 to 4294967295.")
	MissingAttribute = Codes.Add(diagnostics.Error, "plan.attribute.missing",
		"A node lacks a required attribute.",
		"An attribute that is named like a dimension symbol takes that extent; the others must be written. The fix adds each with a value that its constraint and the estimators allow, for you to edit.")
	SymbolMismatch = Codes.Add(diagnostics.Warning, "plan.attribute.symbol-mismatch",
		"An attribute differs from the dimension of the same name.",
		"Ferrum never compares the two, so the provider would be sized for one shape and run on another. Leave the attribute out to have it follow the tensors.")
	repeatedValue = Codes.Add(diagnostics.Error, "plan.binding.repeated-value",
		"A node binds one value twice, and writes to it.",
		"A value may fill several inputs only if all of them are `read`.")
	inputOverlap = Codes.Add(diagnostics.Error, "plan.binding.input-overlap",
		"Two inputs of a node share bytes.",
		"They are different values in the same storage: one overwrote the other through `must_alias`, or both are weights made of one component.")
	bindingAlias = Codes.Add(diagnostics.Error, "plan.binding.alias",
		"An output cannot take the storage of its input.",
		"A `must_alias` output has the element type and the size of its input, and no other input of the node is in that storage.")
	outputOverlap = Codes.Add(diagnostics.Error, "plan.binding.output-overlap",
		"Two outputs of a node take the same storage.",
		"At most one output can have `must_alias` on each input.")
	weightAccess = Codes.Add(diagnostics.Error, "plan.binding.weight-access",
		"A node would write to a weight.",
		"Weights are only read. What a node updates, such as a KV cache, belongs under `states`.")
	globalOverlap = Codes.Add(diagnostics.Error, "plan.binding.global-overlap",
		"Two weights are made of the same component.",
		"Values share bytes only through `must_alias`. To tie weights, declare one and use it in both nodes.")
	liveInput = Codes.Add(diagnostics.Error, "plan.alias.live-input",
		"An output overwrites a value that is still needed.",
		"The input of a `must_alias` output is an activation that no later node reads and that is no output of the program.")
	invalidAxis = Codes.Add(diagnostics.Error, "plan.work.invalid-axis",
		"A node's work follows an axis that cannot grow with tokens.",
		"The axis is a symbol of the contract. That symbol occurs at most once in each tensor, and never in a weight or a state.")
)

// The codes of providers and their selection.
var (
	NoneCompatible = Codes.Add(diagnostics.Error, "plan.provider.none-compatible",
		"Every provider of a node's operation is rejected.",
		"The related places give each provider's reasons: capabilities, weight or quantization formats, or determinism. Ask for less, or add a provider.")
	NoStorage = Codes.Add(diagnostics.Error, "plan.provider.no-storage",
		"No compatible provider can have the storage that it needs.",
		"A profile is available if the device has it and the policy's order lists it. The fix adds the missing one to both.")
	estimateMissing = Codes.Add(diagnostics.Error, "plan.estimate.missing",
		"A provider has no estimator, but its operation requires a workspace.",
		"Add an entry with the provider's id under `catalog.estimators`. A catalog that Ferrum exported has none, as its estimators are code.")
	estimateFailed = Codes.Add(diagnostics.Error, "plan.estimate.failed",
		"A provider's estimator refuses a node.",
		"One of its `require` rules is false for the node's attributes, or its arithmetic fails. As in Ferrum, this fails the node: the other providers are not tried.")
	estimateInvalid = Codes.Add(diagnostics.Error, "plan.estimate.invalid",
		"An estimate breaks the rules for workspaces.",
		"Alignments are powers of two and sizes are above 0. Scratch and binding workspaces last an `invocation`, and persistent ones longer. The scope `plan` needs a `fixed` size, and `sequence` no term per sequence. Buckets grow from one to the next.")
	estimateAlignment = Codes.Add(diagnostics.Error, "plan.estimate.alignment",
		"A provider aligns values less than its operation requires.",
		"`value_alignment_bytes` is a multiple of the operation's `minimum_value_alignment_bytes`, which is its default.")
	estimatePresence = Codes.Add(diagnostics.Error, "plan.estimate.presence",
		"An estimate has a forbidden workspace, or lacks a required one.",
		"The operation's `resources` say for each of `scratch`, `binding` and `persistent` whether it is `forbidden` (the default), `optional` or `required`.")
	storageConflict = Codes.Add(diagnostics.Error, "plan.selection.storage-conflict",
		"The nodes that share a value cannot agree on its storage profile.",
		"A value has one profile for all who bind it. No choice of providers leaves it one: widen a provider's `dynamic_storage_bindings`, or add a provider that converts.")
	selectionTooHard = Codes.Add(diagnostics.Error, "plan.selection.too-complex",
		"There are too many combinations of providers to compare.",
		"Selection is exact, and its work grows with the number of values that are live at once and whose profile depends on the choice. Offer fewer profiles, or leave nodes fewer candidates.")
	SelectionFallback = Codes.Add(diagnostics.Warning, "plan.selection.fallback",
		"A node does not get the provider that it prefers.",
		"Ferrum takes another without complaint. The message says why the preferred one lost; hover over the node to see all of them.")
)

// The reasons for rejecting a provider. They are evidence within other diagnostics, never one of their own.
var (
	rejectOperationVersion = Codes.Add(diagnostics.Hint, "plan.provider.operation-version",
		"A provider is rejected because its operation's version does not satisfy the node.",
		"Ferrum's `operation_version_mismatch`. See `required_version` on the node.")
	rejectVersion = Codes.Add(diagnostics.Hint, "plan.provider.version",
		"A provider is rejected because its own version does not satisfy the node.",
		"Ferrum's `provider_version_mismatch`. See `required_version` on the node.")
	rejectCapabilities = Codes.Add(diagnostics.Hint, "plan.provider.missing-capabilities",
		"A provider is rejected because it lacks a capability that the node requires.",
		"Ferrum's `missing_capabilities`. See `required_capabilities` on the node.")
	rejectWeightFormat = Codes.Add(diagnostics.Hint, "plan.provider.weight-format",
		"A provider is rejected because it does not read the checkpoint's format.",
		"Ferrum's `unsupported_weight_formats`. The schema's `format_id` matters only to nodes with quantized weights.")
	rejectQuantization = Codes.Add(diagnostics.Hint, "plan.provider.quantization-format",
		"A provider is rejected because it does not read a weight's quantization.",
		"Ferrum's `unsupported_quantization_formats`. See `accepted_quantization_formats` on the provider.")
	rejectDeterminism = Codes.Add(diagnostics.Hint, "plan.provider.determinism",
		"A provider is rejected because it cannot be replayed.",
		"Ferrum's `insufficient_execution_determinism`. The policy asks for `bitwise_same_runtime_with_replay`, and the provider's `replay_equivalence` is `ineligible`.")
	rejectStorage = Codes.Add(diagnostics.Hint, "plan.provider.storage",
		"A provider is rejected because of the storage that it needs.",
		"Ferrum's `storage_incompatible`. Either none of its profiles for a resource is available, or the nodes that share the resource settled on another.")
	rejectNotRegistered = Codes.Add(diagnostics.Hint, "plan.provider.not-registered",
		"A preferred provider is not one of the operation's.",
		"Ferrum's `not_registered`. Check the spelling, or list the provider under that operation.")
)

// The codes of the memory plan.
var (
	sizeOverflow = Codes.Add(diagnostics.Error, "plan.size.overflow",
		"A number of bytes does not fit in 64 bits.",
		"Look for a dimension or a formula that is far too large.")
	tokenRange = Codes.Add(diagnostics.Error, "plan.memory.token-range",
		"A value's bytes do not divide among its tokens.",
		"A value that grows with tokens needs the same bytes for each. Strides or padding along the token axis can break that.")
	demandConflict = Codes.Add(diagnostics.Error, "plan.memory.demand-conflict",
		"Two nodes size one resource differently.",
		"A value grows with tokens in all the nodes that bind it, or in none; see `work`. Values linked by `must_alias` share a resource, so they also need one lifetime, and program inputs and outputs last a request.")
	zeroInitialization = Codes.Add(diagnostics.Error, "plan.memory.zero-initialization",
		"Something other than a sequence state starts as zeros.",
		"`initialization: zero` needs `lifetime: sequence`.")
	tooManyResources = Codes.Add(diagnostics.Error, "plan.memory.too-many-resources",
		"The plan has more than 65,536 resources.",
		"Each activation, state and workspace is one. Use fewer nodes.")
	StaticExceeds = Codes.Add(diagnostics.Error, "plan.memory.static-exceeds-capacity",
		"The weights do not fit.",
		"Weights and persistent workspaces of the scope `plan` must fit in the capacity less the reserve. Use a larger device, a smaller reserve or quantized weights, or spread the model over more devices with the var `tp`.")
	MinimumExceeds = Codes.Add(diagnostics.Error, "plan.memory.minimum-exceeds-capacity",
		"Not even one token of one request fits beside the weights.",
		"This is the least that Ferrum demands of a plan. Free some memory, or use smaller pages and workspaces.")
	FullLoadExceeds = Codes.Add(diagnostics.Info, "plan.memory.full-load-exceeds-capacity",
		"The plan is valid, but does not fit with every sequence at full length.",
		"Ferrum would defer requests when memory runs out. The full load is the static bytes, plus each sequence at its longest, plus one step at its widest. To never defer, lower `maximum_active_sequences` or the context, or use a smaller KV type or more devices. Each fix has been planned, and fits.")
)
