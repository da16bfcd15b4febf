package trace

import (
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// This file gives the cache's tables their query-time meaning: the file's index, its base time and the user's steps.
// Their columns are otherwise those of the rows in package tables.

// Scan selects one table of some files, with the column file.
func (t *Trace) Scan(files []*File, table string) relation.SQL {
	if len(files) == 0 {
		return relation.Q("(SELECT * FROM ? WHERE false)", t.Scan(t.Files[:1], table))
	}
	paths, indexes, bases := make([]string, len(files)), make([]int64, len(files)), make([]int64, len(files))
	for i, f := range files {
		paths[i], indexes[i], bases[i] = f.Entry.Path(table), f.Index, f.base
	}
	index := byFile(indexes)
	if len(files) > 1 && len(files) == len(t.Files) {
		index = relation.Q("file_index::BIGINT")
	}
	columns := relation.Q("*")
	if slices.Contains(timedTables, table) && slices.Max(bases) != 0 {
		columns = relation.Q("* REPLACE (start + ? AS start)", byFile(bases))
	}
	return relation.Q("(SELECT ?, ? AS file FROM ?)", columns, index, relation.Parquet(paths))
}

// timedTables are those that have the column start.
var timedTables = []string{tables.EventsFile, tables.WorkFile, tables.MemoryFile}

// byFile returns an expression with one value for each file of a scan.
func byFile(values []int64) relation.SQL {
	if slices.Min(values) == slices.Max(values) {
		return relation.Q("(?)::BIGINT", values[0])
	}
	return relation.Q("([?]::BIGINT[])[file_index::BIGINT + 1]", values)
}

// Events selects the events of some files.
func (t *Trace) Events(files []*File) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Scan(files, tables.EventsFile)
	}
	return t.eventsWithSteps(files, t.customSteps.Name())
}

// PortableEvents is Events of all files for another database. It gives inline the small table that it reads, if there is one.
func (t *Trace) PortableEvents(inline func(relation.Relation) relation.SQL) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Events(t.Files)
	}
	return t.eventsWithSteps(t.Files, inline(customStepFields.Tabulate(t.Steps)))
}

// Work selects the timed device work of some files.
func (t *Trace) Work(files []*File) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Scan(files, tables.WorkFile)
	}
	return storedAnchor.withSteps(t.Scan(files, tables.WorkFile), t.customSteps.Name())
}

// Allocations selects the allocations and frees of some files.
func (t *Trace) Allocations(files []*File) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Scan(files, tables.MemoryFile)
	}
	return instantAnchor.withSteps(t.Scan(files, tables.MemoryFile), t.customSteps.Name())
}

func (t *Trace) eventsWithSteps(files []*File, steps relation.SQL) relation.SQL {
	return storedAnchor.withSteps(t.Scan(files, tables.EventsFile), steps,
		relation.Q("CASE WHEN e.event = s.event THEN ? WHEN e.type = ? THEN ? ELSE e.type END AS type", tables.Step, tables.Step, tables.Annotation),
		relation.Q("CASE WHEN ? THEN s.event ELSE -1 END AS step_event", storedAnchor.inStep()))
}

// An anchor is the stretch of time that decides which step a row e belongs to. See tables.EventRow.
type anchor struct{ start, end string }

var (
	storedAnchor  = anchor{"e.start - e.since_anchor_start", "e.start + e.duration - e.since_anchor_end"}
	instantAnchor = anchor{"e.start", "e.start"}
)

// inStep is the condition that the anchor ends within the step s in which it begins.
func (a anchor) inStep() relation.SQL { return relation.Q("? <= s.finish", relation.Q(a.end)) }

// withSteps gives the rows of a table the user's step that contains their anchor, and replaces any more columns.
func (a anchor) withSteps(table, steps relation.SQL, more ...relation.SQL) relation.SQL {
	step := relation.Q("CASE WHEN ? THEN s.step ELSE 0 END AS step", a.inStep())
	return relation.Q("(SELECT e.* REPLACE (?) FROM ? e ASOF LEFT JOIN ? s ON e.file = s.file AND ? >= s.start)",
		relation.Join(", ", append(more, step)...), table, steps, relation.Q(a.start))
}
