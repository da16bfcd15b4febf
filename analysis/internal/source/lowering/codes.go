package lowering

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// recordCodes are raised on the lines of a record file.
var recordCodes explain.Catalog

var (
	badSyntax = recordCodes.Add(diagnostics.Error, "lowering.syntax", "The file is not valid JSON.",
		"The record with the fault is left out, and reading goes on at the next one. Queries still run, with this as a warning.")
	truncated = recordCodes.Add(diagnostics.Error, "lowering.truncated", "The file ends before its last record does.",
		"It was cut off, or is still being written. Queries run on the complete records, with this as a warning, so their counts may be too low.")
	invalidRecord = recordCodes.Add(diagnostics.Error, "lowering.invalid-record", "A record lacks a field, or has one of the wrong type.",
		"A record has `event_id`, `aten_info` and `torch_info`, and in `debug.json` also `tosa_info`. Queries count it and leave the field unknown. An item that is no object is left out.")
	eventIDOrder = recordCodes.Add(diagnostics.Warning, "lowering.event-id-order", "A record's event_id is not its place in the array.",
		"ExecuTorch numbers records from 0 as it emits them, so this file was cut, merged or edited. A run of records that are all off by the same amount is reported once.")
	mixedModes = recordCodes.Add(diagnostics.Warning, "lowering.mixed-modes", "Only some records have tosa_info.",
		"`DebugMode.JSON` writes it in every record and `DebugMode.TOSA` in none, so these records come from two exports.")
	duplicateOutput = recordCodes.Add(diagnostics.Warning, "lowering.duplicate-output", "Two operators have the same output tensor.",
		"`tosa_info.node_name` joins a record to its operator in the `.tosa` file, and is unique within one partition. It repeats when the files of several partitions are merged.")
	operatorMismatch = recordCodes.Add(diagnostics.Warning, "lowering.operator-mismatch", "An operator's id and name disagree.",
		"The ids 1 to 75 are fixed by TOSA 1.0. Later ids may change between versions, but have one name within a file. Queries go by the name.")
	unknownOperator = recordCodes.Add(diagnostics.Info, "lowering.unknown-operator", "An operator's id is 0, or beyond those known.",
		"The known ids are 1 to 96: TOSA 1.0 and the draft of 1.1. A newer serializer may have more. Queries go by the name.")
	brokenNodeTrace = recordCodes.Add(diagnostics.Warning, "lowering.broken-node-trace", "An item of a node trace has no parent.",
		"The trace is a tree, written depth first. A `parent_graph_id` is -1, or the `graph_id` of an item on the path to it. This item is shown as a tree of its own.")
	unknownPlaceholder = recordCodes.Add(diagnostics.Info, "lowering.unknown-placeholder", "A field holds a string other than its placeholder.",
		"`node_trace`, `nn_module_stack` and `torch_fn` each have one fixed string for \"not recorded\". Any other is read as that too, and may come from a newer ExecuTorch.")
	noSource = recordCodes.Add(diagnostics.Info, "lowering.no-source", "An operator has no frame in your code.",
		"A pass made its node without copying the stack. That is normal for the TABLE that replaces a quantized activation, and for pieces of layer normalization and attention. "+
			"A model of `torch.nn` modules alone has no such frames either. The operator's `line` is `none`; `module` and `pass` may still place it.")
	missingProvenance = recordCodes.Add(diagnostics.Hint, "lowering.missing-provenance", "An operator has no node trace, module stack or source call.",
		"The pass that made its node did not copy the metadata. Its `module` or `call` is `none`; `pass` still says where it came from.")
	insertedTranspose = recordCodes.Add(diagnostics.Info, "lowering.inserted-transpose", "Lowering added a TRANSPOSE.",
		"No earlier form of its node is a permute or a transpose. Most convert between PyTorch's channels-first layout and TOSA's channels-last around a convolution. "+
			"A pass that merges one of your transposes into a neighbouring view can also leave one. `stats` with `tosa-op: TRANSPOSE` and `group-by: line, pass` lists them with your own.")
	highFanOut = recordCodes.Add(diagnostics.Hint, "lowering.high-fan-out", "One call became 8 or more operators.",
		"TOSA has no operator for the call, so it was decomposed, and quantization puts a RESCALE around many of the pieces. Softmax, normalization and attention are the usual ones.")
	partialFile = recordCodes.Add(diagnostics.Info, "lowering.partial-file", "The file holds only the last of several partitions.",
		"Each delegated partition writes its own `output_tag*.tosa` but the same `debug.json`, so the records of the earlier ones are lost. Files left by an earlier export into the same folder look the same.")
	staleSource = recordCodes.Add(diagnostics.Info, "lowering.stale-source", "A line of the model has changed since the export.",
		"The line that a frame names no longer holds the code that was recorded. Export again to see what today's model becomes.")
)

// queryCodes are raised on traces and queries.
var queryCodes explain.Catalog

var (
	notRecords = queryCodes.Add(diagnostics.Error, "lowering.input.not-records", "A file holds no lowering records.",
		"The file to name is `debug.json`. On the compile spec, call `dump_intermediate_artifacts_to(folder)` and `dump_debug_info(DebugMode.JSON)` to have it written. A `.tosa` file is not read.")
	tooLarge = queryCodes.Add(diagnostics.Error, "lowering.input.too-large", "A trace's record files are too large.",
		"They are held in memory, up to 1 GiB of JSON in all. That is about 250,000 operators.")
	unknownAxis = queryCodes.Add(diagnostics.Error, "lowering.query.unknown-axis", "`group-by` names something that records cannot be grouped by.",
		"The axes are `tosa-op`, `aten-op`, `module`, `line`, `pass`, `passes` and `call`.")
	unknownID = queryCodes.Add(diagnostics.Error, "lowering.query.unknown-id", "`inspect` was given no id, or one that no record has.",
		"An id is a record's `event_id`, as `search` lists them.")
)
