package query

import (
	"slices"

	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/query/locate"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/explain"
)

// The codes of the keys that every table takes.
var (
	catalog explain.Catalog

	noSteps = catalog.Add(diagnostics.Error, "spec.no-steps",
		"`per: step` is asked of work that has no steps.",
		"There is nothing to divide by. Call `prof.step()` after each iteration of a scheduled profile, or name the events that stand in "+
			"for steps with the trace's `steps` key. Some verbs have no steps at all. In `sql`, divide by `count(DISTINCT step)` yourself.")
	notComparable = catalog.Add(diagnostics.Error, "spec.not-comparable",
		"The query's rows cannot be matched with those of its baseline.",
		"Rows are matched by what they are about, such as a kernel's name. Single events have no such identity, and neither have the rows "+
			"of two different sources. Compare with a verb that groups, such as `stats`.")
	stepsDiffer = catalog.Add(diagnostics.Warning, "spec.steps-differ",
		"The trace and its baseline have different numbers of steps.",
		"Their totals differ for that reason alone. Add `per: step` to compare one step with one step.")
	expectFailed = catalog.Add(diagnostics.Error, "spec.expect-failed",
		"A budget in `expect` is missed.",
		"The message has the measured value. Mend the regression or raise the budget. If small rows are noise, leave them out with `where`.")
	expectNoRows = catalog.Add(diagnostics.Error, "spec.expect-no-rows",
		"A budget in `expect` has no rows to judge.",
		"A budget that passed on nothing would pass for good once a kernel is renamed. Mend the filters, or write `rows == 0` if none is the goal.")
	nestedSum = catalog.Add(diagnostics.Warning, "spec.nested-sum",
		"A budget sums a column whose rows contain each other.",
		"An operator's total includes that of the operators inside it, so their sum counts time twice. Sum the self time instead.")
	noMatch = catalog.Add(diagnostics.Warning, "spec.no-match",
		"A filter leaves no rows.",
		"The warning is on the filter that emptied the answer, and its fix is the nearest value that the trace has. "+
			"If no rows is what you want, say so with `expect: [rows == 0]`.")
)

var sourceCodes source.SharedCodes

const sqlPage = "The message is DuckDB's. If it ran out of memory, narrow the query or raise the memory limit. " +
	"A damaged cache is not the cause: that is rebuilt without a word."

var (
	inputChanging = sourceCodes.Add(diagnostics.Error, "input.changing",
		"A trace is still being written.",
		"It changed each time it was read. The editor reads it again by itself; on the command line, wait for the profiler to finish.")
	cacheWrite = sourceCodes.Add(diagnostics.Error, "cache.write",
		"Neither the cache nor the temporary folder can be written.",
		"A trace is read once into files that queries scan. Free some space, or point `VELOQ_CACHE_DIR` at a folder that has some.")

	limitTooSmall = sourceCodes.Add(diagnostics.Error, "query.limit-too-small",
		"`limit` is less than 1.",
		"`limit` is the number of rows to show. Totals and budgets cover all rows whatever it is.")
	rowLimit = sourceCodes.Add(diagnostics.Warning, "query.row-limit",
		"An answer has more rows, or more text in them, than can be handed out.",
		"Only the first rows are returned. The number matched, the totals and the budgets still cover all of them. Narrow the query, or set a `limit`.")
	timeout = sourceCodes.Add(diagnostics.Error, "query.timeout",
		"A query was stopped at its time limit.",
		"Narrow it to a rank, a step or a window of time.")
	internalError = sourceCodes.Add(diagnostics.Error, "query.internal",
		"A bug in veloq-lsp stopped a query or the reading of a trace.",
		"Other queries are not affected. The details are on standard error, which an editor shows as the server's log.")

	sqlOpen    = sourceCodes.Add(diagnostics.Error, "query.sql-open", "DuckDB could not be started.", sqlPage)
	sqlPrepare = sourceCodes.Add(diagnostics.Error, "query.sql-prepare", "DuckDB could not prepare a query's statement.", sqlPage)
	sqlQuery   = sourceCodes.Add(diagnostics.Error, "query.sql-query", "DuckDB failed while it ran a query.", sqlPage)
	sqlRead    = sourceCodes.Add(diagnostics.Error, "query.sql-read", "The rows of a query could not be read from DuckDB.", sqlPage)
)

func countOverflow(from source.Source, verb source.Verb) diagnostics.Code {
	return source.SharedCode{
		Name: "query." + verb.Name + "-count-overflow", Severity: diagnostics.Error,
		Summary: "A count or sum of `" + verb.Name + "` does not fit in 64 bits.",
		Page:    "No real run lasts that long, so the trace has a damaged value. Sort its events by duration or size to find it.",
	}.Of(from)
}

func (e *engine) Codes() []diagnostics.Code {
	codes := slices.Concat(clause.Codes, catalog)
	for _, from := range e.sources {
		codes = append(codes, from.Codes()...)
		for _, code := range slices.Concat(locate.Codes, sourceCodes) {
			codes = append(codes, code.Of(from))
		}
		for _, verb := range from.Verbs() {
			if !verb.NoTable {
				codes = append(codes, countOverflow(from, verb))
			}
		}
	}
	return codes
}
