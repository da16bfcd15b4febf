package verbs

import (
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// Codes lists the codes that verbs can raise.
var Codes explain.Catalog

func errorCode(name, summary, page string) diagnostics.Code {
	return Codes.Add(diagnostics.Error, "pytorch."+name, summary, page)
}

func warningCode(name, summary, page string) diagnostics.Code {
	return Codes.Add(diagnostics.Warning, "pytorch."+name, summary, page)
}

// Codes of a query's text.
var (
	codeUnknownType = errorCode("query.unknown-type", "`type` has a word that is no event type.",
		"The types are `cpu-op`, `annotation`, `step`, `runtime`, `driver`, `kernel`, `memcpy`, `memset`, `memory` and `python`. "+
			"`comm` selects communication of any type, `all` everything, and `other` what is not the program's time.")
	codeEmptyTypes = errorCode("query.empty-type-selection", "`type` names no type.",
		"Name at least one, or leave the key out for `all`.")
	codeNameConflict = errorCode("query.name-filter-conflict", "A query has both `name` and `name-regex`.",
		"Keep one. `name` is a glob on the whole name; `name-regex` may match any part of it.")
	codeBadRegex = errorCode("query.invalid-name-regex", "`name-regex` is no regular expression.",
		"The syntax is RE2's, without look-around or back-references. For `*gemm*` use `name`, which takes a glob.")
	codeBadGlob = errorCode("query.invalid-name-glob", "A glob is too long.",
		"A glob may have 64 KiB, and 64 stars. Write the telling part of the name between two stars.")
	codeMissingBound = errorCode("query.missing-time-bound", "A query has only one of `from` and `to`.",
		"A window needs both. Each is a time from the trace's first event (`1.5ms`), or on the trace's clock (`@1712195495505582us`).")
	codeBadFrom = errorCode("query.invalid-from", "`from` is no time.", timePage)
	codeBadTo   = errorCode("query.invalid-to", "`to` is no time.", timePage)

	codeEmptyWindow = errorCode("query.empty-time-window", "`to` is not after `from`.",
		"The window would hold nothing. The message shows both on the trace's clock, since one may be relative and the other not.")
	codeBadDuration = errorCode("command.invalid-duration", "`duration` is no comparison or range.",
		"Write `>1ms`, `>=1ms`, `<1ms`, `<=1ms`, or `10us-2ms`, which includes both ends. In YAML, quote the ones that begin with `>`.")
	codeBadInterval   = errorCode("command.invalid-interval", "`interval` is no duration.", "Write a number and one of `ns`, `us`, `ms` and `s`: `10ms`.")
	codeSmallInterval = errorCode("query.interval-too-small", "`interval` is less than a nanosecond.",
		"A bucket must have a width. A number without a unit is nanoseconds, and a fraction of one is cut off.")
	codeManyBuckets = errorCode("query.too-many-buckets", "`interval` cuts the trace into too many buckets.",
		"A timeline has at most 500,000 buckets. Widen the interval, or narrow the window with `from` and `to`.")
	codeManyGroups = errorCode("query.too-many-groups", "The axes make too many groups.",
		"A verb sums up at most 1,000,000 groups. Drop an axis, or narrow the query to a rank, a step or a type.")
	codeStatsAxis = errorCode("query.unknown-stats-group-by", "`group-by` has a word that is no axis of `stats`.",
		"The message lists the axes. They are case-sensitive, and joined by hyphens.")
	codeSlicesAxis = errorCode("query.unknown-slices-group-by", "`group-by` of `slices` is neither `name` nor `step`.",
		"With `aggregate`, slices are summed by exactly one of the two. For other axes use `stats` with `type: annotation`.")
	codeAxis = errorCode("query.unknown-group-by", "`group-by` has a word that is no axis of this verb.",
		"`breakdown` takes `step`; `gaps` takes `cause` and `host-op`; `memory` takes `op` and `module`; `stragglers` takes `rank`. "+
			"Their rows are by rank and device already. `collectives` takes `kind`, `size`, `group` and `rank`.")
	codeSchemaTarget = errorCode("command.unknown-schema-target", "`schema` was asked about no verb.", "Name one of the other verbs.")
)

const timePage = "Write a number and one of `ns`, `us`, `ms` and `s`. It counts from the trace's first event, and may be negative. " +
	"With `@` before it, it is a time on the trace's clock; in YAML that needs quotes."

// Codes of scope.
var (
	codeRankScope = errorCode("query.rank-scope-required", "The trace has several ranks, and the query does not say which it means.",
		"A sum over ranks is easily mistaken for one rank's time. Write `rank: 0` for one, or `all-ranks: true` for the sum; "+
			"either can stand in `defaults`. Grouping by `rank` does not say it.")
	codeFilterParent = errorCode("query.local-filter-parent-required", "A filter names an id that is local to a parent it does not name.",
		"Stream 7 of one device has nothing to do with stream 7 of another, nor device 0 of one rank with device 0 of the next. "+
			"`stream` needs `device`, and with several ranks both need `rank`; `all-ranks` does not do.")
	codeAxisParent = errorCode("query.stats-group-by-parent-required", "An axis is local to a parent that is neither fixed nor grouped by.",
		"Grouping by `stream` alone would add up unrelated streams that share a number. "+
			"Add the parents to `group-by` (`rank,device,stream`), or fix them with `rank` and `device`.")
)

// Codes of questions that a trace cannot answer.
var (
	codeNoStacks = errorCode("query.python-stack-missing", "The question needs Python stacks, and the trace has none.",
		"The axes `python-context`, `python-path`, `module` and `module-class` come from the stacks. "+
			"Capture with `torch.profiler.profile(with_stack=True)`.")
	codeNoShapes = errorCode("query.shapes-missing", "The question needs input shapes, and the trace has none.",
		"Capture with `torch.profiler.profile(record_shapes=True)`.")
	codeNoDeviceWork = errorCode("query.device-work-missing", "The question needs device work, and the trace has none.",
		"It has no kernel, copy or fill. Capture on a GPU with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`. "+
			"For host time, use `stats` or `tree`.")
	codeNoLaunches = errorCode("query.launches-missing", "The question needs launch calls, and the trace has none.",
		"Its device work cannot be tied to the host. Capture with `activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]`.")
	codeNoOperators = errorCode("query.operators-missing", "The question needs operators, and the trace has none.",
		"Only the device was recorded. Capture with `ProfilerActivity.CPU` among the `activities`.")
	codeNoMemory = errorCode("query.memory-events-missing", "The question needs memory events, and the trace has none.",
		"Capture with `torch.profiler.profile(profile_memory=True)`. "+
			"Grouping also needs the blocks' addresses, which PyTorch has recorded since 1.10.")
	codeNoSteps = errorCode("query.steps-missing", "The question needs steps, and the trace has none.",
		"Capture with a `schedule` and call `prof.step()` after each step. For a serving trace, name the event that "+
			"stands in for a step: `{path: trace.json, steps: \"*: run_batch\"}`.")
	codeNoCollectives = errorCode("query.collectives-missing", "The question needs collectives on several ranks, and the trace has none.",
		"Export a trace on every rank, for the same steps, and name their folder. "+
			"For a communication kernel that is not recognised, add its name to the class `comm`.")
	codeUnlaunched = warningCode("query.launches-unmatched", "Some device work has no launch call, and is left out of `launches`.",
		"It was queued before the recording began. `stats` counts it, and with `group-by: op` shows it as `(no launch)`. "+
			"`step` or `per: step` leaves it out without a word, since it has no step.")
	codeUnmatched = warningCode("query.collectives-unmatched", "Some collectives or ranks could not be compared.",
		"A collective has no match if the other ranks' recordings began after it or ended before it, or if it is a send whose peer "+
			"the trace does not name. docs/communication.md says how collectives are matched. "+
			"If ranks are missing, the latest rank may be one of them.")
)

// Codes of inspect and sql.
var (
	codeDecode = errorCode("query.inspect-json-decode", "An event's text could not be read back.",
		"`inspect` reads the original entry from the trace, which has changed or vanished since it was opened. Ask again.")
	_ = errorCode("query.inspect-trace-index-overflow", "The index of an event's file does not fit in the answer.",
		"VeloQ has this code. It is never raised here, where a trace's files are limited to far fewer.")
	codeSQLInvalid = errorCode("query.sql-invalid", "The text in `sql` is no valid SELECT.",
		"The message is DuckDB's. docs/pytorch.md lists the columns of the view `events`.")
	codeSQLForbidden = errorCode("query.sql-forbidden", "The text in `sql` does more than select from `events`.",
		"Opening a spec runs its queries, so `sql` is one SELECT over `events`, its own common table expressions, "+
			"`range`, `generate_series` and `unnest`. It cannot read or write files, or change a setting.")
	codeSQLLimit = errorCode("query.sql-limit", "The query in `sql` was stopped at its limit of time, memory or rows.",
		"Filter or aggregate earlier, or add a `LIMIT`.")
)
