package determinism

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

var codes explain.Catalog

func declare(name, summary, page string) diagnostics.Code {
	return codes.Add(diagnostics.Error, "determinism."+name, summary, page)
}

// The shape of the file.
var (
	badSyntax = declare("syntax", "The file is not strict JSON.",
		"What comes before the fault is still checked. If the file ends early, copy it again from the collector's artifact folder.")
	duplicateKey = declare("duplicate-key", "An object has a key twice.",
		"Readers disagree on which of the two counts, so the validator refuses the file. Only the first is read here. Remove one.")
	unknownField = declare("unknown-field", "An object has a key that the format lacks.",
		"A key that looks like a misspelling of a missing one is an error. Any other is one warning for the whole file, since Ferrum adds fields without changing `schema_version`. Its value is not checked.")
	missingField = declare("missing-field", "An object lacks a key.",
		"Every key is required, even one whose value may be `null`. An execution without `compute_path_requirement` comes from a collector of schema version 1.")
	invalidType = declare("invalid-type", "A value has the wrong JSON type.",
		"Integers are written without sign, fraction or quotes. Indices and the participant counts of commands fit in 32 bits, and the others in 64.")
	invalidEnum = declare("invalid-enum", "A value is none of its field's spellings.",
		"Note that `mode` is `replay` where `execution_path` is `replayed`. For `batching_form` and `element_type` this is a warning, since Ferrum's validator accepts any spelling there.")
	invalidDigest = declare("invalid-digest", "A digest is not 64 lowercase hex digits.",
		"`plan_hash` and the fields that end in `_sha256` or `_fingerprint` hold a SHA-256, without a prefix.")
	invalidID = declare("invalid-id", "An id is empty, too long or has a forbidden character.",
		"Ids, `model_key`, `dtype` and `quantization` are made of ASCII letters, digits and `. _ : / -`. An `execution_id` has at most 128 bytes.")
)

// One execution.
var (
	modeRequirement = declare("mode-requirement", "An execution's mode and compute path requirement disagree.",
		"`eager` goes with `eager_only`, and `replay` with `replayed_only` or `replayed_with_declared_eager_boundaries`. `adaptive` lets the runtime choose the path, so it proves nothing about either.")
	programFingerprint = declare("program-fingerprint", "An eager execution names a reusable program, or a replay names none.",
		"`reusable_program_fingerprint` is `null` exactly when the mode is `eager`.")
	boundaryOrder = declare("boundary-order", "The eager boundaries are unsorted or repeated.",
		"`declared_eager_boundary_node_ids` ascends strictly, byte by byte. The fix sorts it, or removes the repeat.")
	boundaryDeclaration = declare("boundary-declaration", "The eager boundaries do not suit the execution.",
		"There are boundaries exactly when the requirement is `replayed_with_declared_eager_boundaries`. In a case each is a target node, and at least one target is left to replay.")
	submissionMismatch = declare("submission-mismatch", "An attribution belongs to another submission.",
		"The execution and its attribution carry the same `submission_fingerprint`. Otherwise the commands say nothing of the run that gave the witnesses.")
	noCommands = declare("no-commands", "An execution has no physical command.",
		"Without commands nothing shows which path ran. Collect the case again.")
	commandNumber = declare("command-index", "A physical command's index is not its position.",
		"Indices count from 0 without gaps. A gap can mean a lost command, so look for that before applying the fix, which renumbers the commands and their segments. Commands that have only changed places are sorted instead.")
	emptyCommand = declare("empty-command", "A command does no work.",
		"Every physical and logical command has a `compute_dispatch_count` or a `transfer_command_count` above 0. A physical command may have a `dependency_wait_count` above 0 instead.")
	waitingCommand = declare("waiting-command", "A command waits for a dependency, but is of a kind that cannot.",
		"A command with a `dependency_wait_count` above 0 has the phase `dynamic_binding`, the batching form `scalar`, no node and 0 participants.")
	graphNodeCount = declare("graph-node-count", "A count of graph nodes is 0, or stands on an eager command.",
		"`reusable_graph_node_count` is at least 1 where it is given. The eager compute command of a target node is in no graph, and has `null`.")
	participantCount = declare("participant-count", "A command ran for another number of participants than the case has.",
		"The compute commands of target nodes, replayed compute commands and logical commands all serve the whole batch of `token_shape`.")
	eagerHasReplay = declare("eager-has-replay", "An eager execution replayed something.",
		"An eager execution is the reference for replays, so it has no segment and no compute command whose path is `replayed`.")
	replayWithoutSegments = declare("replay-without-segments", "A replay has no replayed segment.",
		"A replay that fell back to eager commands throughout would agree with the eager runs and prove nothing.")
	undeclaredEager = declare("undeclared-eager", "A node ran eagerly in a replay without being declared a boundary.",
		"Its replay is then untested. Find out why the node fell back, or have the runtime declare it in `declared_eager_boundary_node_ids`.")
	boundaryNotEager = declare("boundary-not-eager", "A declared boundary did not run as one eager command.",
		"Each boundary has exactly one compute command, which is `eager`, and is in no segment.")
	segmentOrder = declare("segment-order", "Segments are out of order.",
		"`physical_command_index` ascends strictly, so no two segments expand the same command.")
	segmentCommand = declare("segment-command", "Segments and replayed compute commands do not pair up.",
		"Each segment names a compute command whose path is `replayed`, and each such command has a segment.")
	segmentProgram = declare("segment-program", "A segment is of another reusable program than its execution.",
		"All segments carry the execution's `reusable_program_fingerprint`.")
	logicalOrdinal = declare("logical-ordinal", "A segment is empty, or its logical commands are misnumbered.",
		"A segment has at least one logical command, and `logical_command_ordinal` counts from 0 within it.")
	segmentFirstNode = declare("segment-first-node", "A replayed command does not name its segment's first node.",
		"The physical command's `node_id` is that of the first logical command that it stands for.")
	segmentGraphSum = declare("segment-graph-sum", "A segment's graph nodes do not add up.",
		"The physical command's `reusable_graph_node_count` is the sum of its logical commands'. A difference means work in the graph that no node accounts for.")
	attributedTwice = declare("node-attributed-twice", "A node ran twice.",
		"A target node occurs once among the eager compute commands and the logical commands of an execution.")
	notAttributed = declare("node-not-attributed", "A target node never ran.",
		"Every node of the coverage targets has an eager compute command or a logical command in every execution.")
	unknownNode = declare("unknown-node", "A logical command or a witness names a node that is no target.",
		"The targets are the `node_ids` of `coverage_targets`. Correct the id, or collect the case again.")
	witnessCount = declare("witness-count", "An execution has no witnesses, or too many.",
		"It has 1 to 131,072. Without any there is nothing to compare.")
	noOutputWitness = declare("no-output-witness", "An execution witnesses no output.",
		"At least one witness has the kind `declared_output`.")
	witnessAccess = declare("witness-access", "A witness is of bytes that its node did not write.",
		"A `declared_output` has the access `write`; a `state_effect` has `write` or `read_write`.")
	witnessLength = declare("witness-length", "A witness covers no bytes, or part of an element.",
		"`length_bytes` is at least 1. A length that is no multiple of the element's size is a warning.")
	witnessParticipant = declare("witness-participant", "A witness is of a participant that the case lacks, or leaves one out.",
		"`participant_index` is below the case's `participant_count`, and whatever is witnessed for one participant is witnessed for all.")
	witnessDuplicate = declare("witness-duplicate", "The same thing is witnessed twice.",
		"No two witnesses of an execution have the same key, even with offset and length left out.")
	witnessOrder = declare("witness-order", "Witnesses are not in canonical order.",
		"They ascend by `kind`, `semantic_id`, `node_id`, `resource_id`, `access`, `participant_index`, `logical_offset_bytes`, `length_bytes` and `element_type`. "+
			"Strings compare bytewise, so `node.layer.10` comes before `node.layer.2`. Ferrum pairs witnesses by position and would fail the comparison. The fix sorts them.")
	notWitnessed = declare("node-not-witnessed", "A target node has no witness.",
		"Nothing then shows that the node is deterministic. Every target has a witness in every execution.")
)

// A case.
var (
	wrongVersion = declare("schema-version", "The case is not of schema version 2.",
		"Version 1 does not record which compute path was required, so it cannot show that a replay was one. Collect the case again.")
	tokenShape = declare("token-shape", "The token shape contradicts itself.",
		"There are 1 to 32 participants, and each of the three lists has an entry for each. A participant's immediate tokens are above 0, and equal its end less its start.")
	wrongPartition = declare("partition", "The phase, the partition and the token shape are no known combination.",
		"For `prefill` one participant has the tokens 0 to 1 (`single_token`), 0 to 4 (`multi_token`) or 4 to 8 (`chunk_boundary`). "+
			"For `decode` each of 1 (`c1`), 4 (`multi_participant`) or 32 (`c32`) participants has the tokens 8 to 9.")
	targetOrder = declare("target-order", "The coverage targets are absent, unsorted or repeated.",
		"There is at least one, and they ascend strictly by `operation_id` and then `provider_id`. The fix sorts them.")
	targetOverlap = declare("target-overlap", "A node is listed twice in the coverage targets.",
		"A node has one operation and one provider, so it belongs to one target, once.")
	mixedEquivalence = declare("mixed-replay-equivalence", "The targets disagree on replay equivalence.",
		"The value decides which comparisons the case needs, so all its targets have the same one.")
	wrongContract = codes.Add(diagnostics.Warning, "determinism.contract-fingerprint", "A contract's fingerprint does not follow from its replay equivalence.",
		"The fingerprint is a digest of the contract's version and its `replay_equivalence`. It is recomputed for version 1.0, so either one of the two fields was edited or the contract is newer.")
	executionCount = declare("execution-count", "A case has no executions, or too many.",
		"It has 1 to 64. The collector makes 12: six eager ones and six replays.")
	executionOrder = declare("execution-order", "The executions are unsorted, or two share an id.",
		"They ascend strictly by `execution_id`, byte by byte. The fix sorts them.")
	initializationMismatch = declare("initialization-mismatch", "An execution started from other inputs than the case declares.",
		"Each `initialization_identity` repeats the case's digests of the input, the random state and the initial state. Runs from different starts cannot be compared.")
	restoreMismatch = declare("restore-mismatch", "The executions were restored from different bytes.",
		"All have the same `restore_sha256`. The diagnostic stands on those that differ from the most.")
	witnessTopology = declare("witness-topology", "The executions witness different things.",
		"All have the same witness keys, or their digests cannot be paired. The diagnostic stands on those that differ from the most, and names the first difference.")
	replayShape = declare("replay-shape", "The replays did not all replay the same program.",
		"They agree on `compute_path_requirement`, `reusable_program_fingerprint`, the boundaries and every field of `replayed_segments`. The diagnostic stands on the first field that differs from most replays.")
	comparisonKind = declare("comparison-kind", "The kinds of comparison do not suit the targets.",
		"Targets that are `ineligible` for replay take only `eager_eager`. The others need `eager_eager`, `eager_replay` and `replay_replay`.")
	comparisonReference = declare("comparison-reference", "A comparison names no execution, the same one twice, or a pair already compared.",
		"Both ids are executions of this case, and differ. No kind has the same left and right twice.")
	comparisonMode = declare("comparison-mode", "A comparison's executions are not in the modes of its kind.",
		"The kind names the mode of the left execution and then that of the right.")
	comparisonCount = declare("comparison-count", "A kind has too few comparisons, or too many.",
		"Each kind that is present has 5 to 32.")
	comparisonOrdinal = declare("comparison-ordinal", "The comparisons of a kind are misnumbered.",
		"Within a kind, ordinals count from 0 in the order of the file. The fix renumbers them.")
	recordedMismatch = declare("recorded-mismatch", "The file itself records a mismatch.",
		"In passing evidence every `first_mismatch` is `null`.")
	witnessMismatch = declare("witness-mismatch", "Two executions wrote different bytes.",
		"Every comparison is recomputed from the witnesses, whatever its `relation` says. The message names the differing node that ran first in the left execution: "+
			"later nodes mostly differ because they read its output. Ferrum reports the first in canonical order instead, which the hint gives. The related places are the witnesses of both.")
	unusedExecution = declare("unused-execution", "An execution is in no comparison.",
		"It may be a run that disagreed and was left out. Every execution is compared at least once.")
	noStateWitness = declare("no-state-witness", "A case with an initial state witnesses no state.",
		"With an `initial_state_kind` of `zero` or `nonzero`, the executions have a witness of the kind `state_effect`.")
)
