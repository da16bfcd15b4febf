package evidence

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

const codePrefix = "candle."

// Codes lists what can be wrong with a trace or a packet.
var Codes explain.Catalog

func fatal(name, summary, advice string) diagnostics.Code {
	return Codes.Add(diagnostics.Error, codePrefix+name, summary,
		advice+"\n\ncandle-graph itself refuses such a file. Here the rest of it can still be queried, with a warning.")
}

func invalid(name, summary, advice string) diagnostics.Code {
	return Codes.Add(diagnostics.Error, codePrefix+name, summary,
		advice+"\n\nThe capture is structurally invalid, so `view` has no graph. The other verbs still answer from the raw trace, with a warning.")
}

// unmet declares a broken promise, which a capture that failed may not have had the time to keep.
func unmet(name, summary, advice string) diagnostics.Code {
	return invalid(name, summary, advice+" In a failed capture this is only a warning.")
}

func warning(name, summary, advice string) diagnostics.Code {
	return Codes.Add(diagnostics.Warning, codePrefix+name, summary, advice)
}

func absent(name, summary, method string) diagnostics.Code {
	return warning(name, summary, "The figures that depend on it are unknown, and are never shown as 0. Record it with `TraceSession::"+method+"`.")
}

// The text and the order of its records.
var (
	codeSyntax = fatal("syntax", "The text is not JSON.",
		"A trace has one JSON object on each line. JSON has no `NaN` or `Infinity`, and no member may be repeated.")
	codeTruncated = fatal("truncated", "A record or a packet is cut off.",
		"The writer was killed before it flushed its buffer, is still writing, or the copy is incomplete. At the end of a trace, the fix closes it as a failed capture.")
	codeMissingField = fatal("missing-field", "A record lacks a required field.",
		"The record is left out. Check the version of the program that wrote it.")
	codeInvalidValue = fatal("invalid-value", "A field has a value of the wrong type, or none of its choices.",
		"The record is left out. Times, sizes and counts are whole numbers that are not negative.")
	codeUnsupportedSchema = fatal("unsupported-schema", "The file is of a version that is not supported.",
		"Traces of versions 9 and 10 and packets of versions 4 and 5 are read. Version 9 has no `tensor_stats` records.")
	codeMissingMeta = fatal("missing-meta", "The trace has no meta record.",
		"Its start is lost, and with it the run's name and contract.")
	codeMisplacedMeta = fatal("misplaced-meta", "A meta record is not the first record.",
		"A file holds one capture. Give each `TraceSession` a path of its own.")
	codeMissingTerminal = fatal("missing-terminal", "The trace has no terminal record.",
		"The process was killed, is still running, or called neither `finish` nor `finish_failed`. The fix closes the trace as a failed capture.")
	codeAfterTerminal = fatal("record-after-terminal", "A record follows the terminal record.",
		"A file holds one capture. If another was appended to it, only the first is read.")
	codeDuplicateSpanID = fatal("duplicate-span-id", "Two spans have one id.",
		"The second is left out. Ids are unique within a trace, though names need not be.")
	codeUnmatchedSpanEnd = fatal("unmatched-span-end", "A span ends that has not started.",
		"A `span_end` must come after the `span_start` with its id.")
	codeDuplicateSpanEnd = fatal("duplicate-span-end", "A span ends twice.",
		"The first end counts.")
	codeInvalidTensorStats = fatal("invalid-tensor-stats", "A tensor's statistics contradict themselves.",
		"They need a label. `elements` is the product of `shape`, `non_finite` is at most that, and `rms` and `abs_max` are not negative.")
	codeCompleteWithReason = fatal("complete-with-failure-reason", "A complete capture gives a reason for failing.",
		"Either the outcome is `failed`, or there is no `reason`.")
	codeFailedWithoutReason = fatal("failed-without-reason", "A failed capture gives no reason.",
		"Pass one that is not blank to `finish_failed`.")
	codeTerminalPrecedes = fatal("terminal-precedes-evidence", "The trace ends before something that it recorded.",
		"Host times count from the start of the capture. Take them from `TraceSession::elapsed_ns`.")
	codeDuplicateNodeID = fatal("duplicate-node-id", "A span has the id of an operation or a tensor.",
		"The graph names those `SPAN/op/N` and `tensor/ID`. Give the span an id of another form.")
	codeTooDeep = warning("too-deep", "Spans are nested more than 1,000 deep.",
		"What lies deeper is shown as a tree of its own, and is left out of the self time and the memory of the spans above it.")
)

// The run and its spans.
var (
	codeProvenanceInvalid = invalid("run-provenance-invalid", "The meta record does not identify the run.",
		"Names are not blank, `capture_step` counts from 1 and exceeds `warmup_steps`, and the counts of a comparison identity are above 0.")
	codeCaptureFailed = warning("capture-failed", "The producer ended the capture as failed.",
		"The trace shows how far the run got. It has no wall time, and `view` has no graph.")
	codeRootCount = invalid("root-count", "The trace has no root span, or several.",
		"Every span but one names its parent.")
	codeMeasurementCount = invalid("measurement-count", "The trace has no measured span, or several.",
		"Call `begin_measurement` once, around the work whose wall time is to be compared.")
	codeOpenSpan = unmet("open-span", "A span never ends.",
		"Its guard was leaked, or the run stopped inside it. Its times and its peak memory are unknown.")
	codeUnknownParent = invalid("unknown-parent", "A span's parent is not in the trace.",
		"The span is shown as a root.")
	codeChildOutside = invalid("child-outside-parent", "A span starts before its parent, or ends after it.",
		"Record work that outlives its caller with `record_completed_host_span`, which puts it under the root.")
	codeSpanCycle = invalid("span-cycle", "A span's ancestors form a cycle.",
		"The earliest span that hangs from the cycle is shown as a root.")
	codeUnknownSpan = invalid("unknown-span", "A record names a span that is not in the trace.",
		"`span_id` is the `id` of a `span_start`, which may come later in the file.")
	codeEmptyInterval = invalid("empty-device-interval", "A device interval has no length.",
		"Leave out work that is too short for the device's clock.")
	codeOperationOutside = invalid("operation-outside-span", "An operation starts before its span, or ends after it.",
		"An operation's `timestamp_ns` is its start, on the host's clock, and is 0 if left out.")
	codeUnknownEdgeSpan = invalid("unknown-call-edge-span", "A call edge names a span that is not in the trace.",
		"Both ends are ids of spans.")
	codeEdgeHierarchy = invalid("call-edge-hierarchy-mismatch", "A call edge does not go from a span to its child.",
		"Such edges follow from the spans, so it can be left out.")
	codeEdgeDuration = invalid("call-edge-duration-mismatch", "A call edge and the span that it calls differ in duration.",
		"Such edges follow from the spans, so it can be left out.")
	codeEmptyEndpoint = invalid("empty-data-edge-endpoint", "An end of a data edge is empty.",
		"Both ends are ids of tensors.")
	codeUnknownEdgeTensor = invalid("unknown-data-edge-tensor", "A data edge names a tensor that is not in the trace.",
		"A tensor is known from a `tensor` record, or as an operation's input or output.")
	codeOtherIssue = warning("other-issue", "A packet reports an issue of a kind that is not known here.",
		"A newer candle-graph wrote it. The message starts with its code, and the severity is the packet's.")
)

// Memory.
var (
	codeMemoryOutside = invalid("memory-outside-span", "A memory event lies outside its span.",
		"A free belongs to the span in which it happens, not to the one that allocated.")
	codeEmptySample = invalid("empty-device-memory-sample", "A sample of device memory has no figure.",
		"Give at least one of the used, free, reserved and total bytes.")
	codeSizeMismatch = invalid("allocation-size-mismatch", "Two events give one storage different sizes.",
		"An alias and a free repeat the size of the storage, not that of the view. The first allocation counts.")
	codeDuplicateAllocation = invalid("duplicate-allocation", "A tensor allocates a storage that it already holds.",
		"A free is missing, or the event is repeated. Another tensor may share the storage.")
	codeUnpairedFree = invalid("unpaired-free", "A storage is freed that is not live.",
		"One free ends a storage for all its aliases. Record no free of what was allocated before the capture.")
	codeRetained = warning("retained-allocations", "Storages are still live when the capture ends.",
		"That is normal for parameters and optimizer state, and a leak otherwise. `memory` with `group-by: storage` shows them without an end.")
)

// Gradients.
var (
	codeEmptyEventID = invalid("empty-gradient-event-id", "A gradient record has a blank id.",
		"`record_gradient` numbers them.")
	codeEmptyParameter = invalid("empty-gradient-parameter-key", "A gradient record has a blank root or key.",
		"The two together name the parameter.")
	codeDuplicateEventID = invalid("duplicate-gradient-event-id", "Two gradient records have one id.",
		"`record_gradient` numbers them.")
	codeStateNorm = invalid("gradient-state-norm-inconsistent", "A gradient's state and its norm disagree.",
		"`present` takes a norm above 0, `zero` takes 0.0 and not -0.0, and `missing` and `non_finite` take none.")
	codeContractMissing = invalid("gradient-contract-missing", "Gradients are declared complete, without a contract.",
		"List the parameters in a `GradientContract`, or declare the coverage `partial`.")
	codeContractCoverage = invalid("gradient-contract-without-complete-coverage", "There is a gradient contract, but gradients are not declared complete.",
		"Declare the coverage `complete`, or drop the contract.")
	codeContractInvalid = invalid("gradient-contract-invalid", "The gradient contract is inconsistent, or its digest is wrong.",
		"The digest covers the parameters in order, so it shows that the list was changed. Each parameter is listed once, in a declared family. "+
			"`min_present` is 0 for an inactive family, and otherwise from 1 to the family's size.")
	codeDuplicateKey = invalid("gradient-manifest-duplicate-key", "A parameter has several gradient records.",
		"Under a contract each has one. The first counts for its family.")
	codeUndeclaredKey = invalid("gradient-manifest-undeclared-key", "A gradient's parameter is not in the contract.",
		"The model has gained or renamed a parameter. Build the contract from the same list that is recorded.")
	codeMissingKey = unmet("gradient-manifest-missing-key", "A parameter of the contract has no gradient record.",
		"Record the state `missing` for a parameter that the backward pass did not reach.")
	codeFamilyNonFinite = invalid("gradient-family-non-finite", "A gradient is NaN or infinite.",
		"`gradients` lists those first, and `tensors` with `stats: true` shows which recorded values were no longer finite.")
	codeActiveBelow = invalid("gradient-active-family-below-minimum", "Too few parameters of an active family have a gradient.",
		"Look for a `detach`, or a branch that the loss does not depend on.")
	codeFamilyLeakage = invalid("gradient-inactive-family-leakage", "A parameter that should be frozen has a gradient.",
		"Even a zero gradient shows that the backward pass reaches it. Detach it, or change the family's expectation.")
	codeConditionalBelow = invalid("gradient-conditional-family-below-minimum", "A data-conditional family is only partly trained.",
		"Either none of its parameters has a gradient, or at least `min_present` do.")
)

// The labels that tie spans to Nsight's ranges.
var (
	codeEmptyLabel = unmet("empty-required-semantic-label", "A required label is blank.",
		"A label is the name of a span.")
	codeDuplicateLabel = unmet("duplicate-required-semantic-label", "A required label is listed twice.",
		"List it once.")
	codeLabelCardinality = unmet("required-semantic-label-cardinality", "A required label is the name of no span, or of several.",
		"It ties one span to one range of Nsight's, so a span in a loop needs its number in its name.")
	codeEmptyClass = unmet("empty-semantic-label-classification", "A GPU or CPU label is blank.",
		"A label is the name of a span.")
	codeDuplicateClass = unmet("duplicate-semantic-label-classification", "A GPU or CPU label is listed twice.",
		"List it once.")
	codeUnrequiredClass = unmet("unrequired-semantic-label-classification", "A GPU or CPU label is not a required label.",
		"Add it to `required_semantic_labels`, or drop it.")
	codeOverlappingClass = unmet("overlapping-semantic-label-classification", "A label is classified twice.",
		"A span either launches GPU work or does not.")
	codeIncompletePartition = unmet("incomplete-semantic-label-partition", "The GPU and CPU labels together are not the required labels.",
		"Classify every required label, or none.")
)

// Evidence that a trace has none of.
var (
	codeOperationsAbsent   = absent("operations-absent", "The trace has no operations.", "record_op")
	codeTensorsAbsent      = absent("tensors-absent", "The trace has no tensor records.", "record_tensor")
	codeLogicalAbsent      = absent("logical-memory-absent", "The trace has no allocations or frees.", "record_memory_alloc")
	codePhysicalAbsent     = absent("physical-memory-absent", "The trace has no samples of device memory.", "record_device_memory")
	codeDeviceTimingAbsent = absent("device-timing-absent", "The trace has no device intervals.", "record_device_interval")
	codeGradientsAbsent    = absent("gradients-absent", "A training run has no gradient records.", "record_gradient")
	codeForwardAbsent      = absent("forward-absent", "A training run has no span for its forward step.", "begin_step_span")
	codeBackwardAbsent     = absent("backward-absent", "A training run has no span for its backward step.", "begin_step_span")
	codeOptimizerAbsent    = absent("optimizer-absent", "A training run has no span for its optimizer step.", "begin_step_span")
)
