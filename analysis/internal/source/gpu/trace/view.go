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
	var replaced []relation.SQL
	if slices.Contains(timedTables, table) && slices.Max(bases) != 0 {
		replaced = append(replaced, relation.Q("start + ? AS start", byFile(bases)))
	}
	if rank, ok := renumberedRank(files); ok && table == tables.EventsFile {
		replaced = append(replaced, relation.Q("? AS rank", rank))
	}
	columns := relation.Q("*")
	if len(replaced) > 0 {
		columns = relation.Q("* REPLACE (?)", relation.Join(", ", replaced...))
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
	return t.eventsOf(t.Scan(files, tables.EventsFile))
}

// eventsOf gives some stored events the user's steps and capture.
func (t *Trace) eventsOf(stored relation.SQL) relation.SQL {
	events := stored
	if t.HasCustomSteps() {
		events = t.eventsWithSteps(events, t.customSteps.Name())
	}
	if t.capture != nil {
		events = withCapture(events, t.replayedWork)
	}
	return events
}

// PortableEvents is Events of all files for another database. It gives inline the small tables that it reads.
func (t *Trace) PortableEvents(inline func(relation.Relation) relation.SQL) relation.SQL {
	events := t.Scan(t.Files, tables.EventsFile)
	if t.HasCustomSteps() {
		events = t.eventsWithSteps(events, inline(customStepFields.Tabulate(t.Steps)))
	}
	if t.capture != nil {
		events = withCapture(events, t.pairedWork(inline(pairingFields.Tabulate(t.pairings))))
	}
	return events
}

// Work selects the timed device work of some files.
func (t *Trace) Work(files []*File) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Scan(files, tables.WorkFile)
	}
	return t.withCustomSteps(t.Scan(files, tables.WorkFile), t.customSteps.Name(), workAnchor)
}

// Allocations selects the allocations and frees of some files.
func (t *Trace) Allocations(files []*File) relation.SQL {
	if !t.HasCustomSteps() {
		return t.Scan(files, tables.MemoryFile)
	}
	return t.withCustomSteps(t.Scan(files, tables.MemoryFile), t.customSteps.Name(), allocationAnchor)
}

func (t *Trace) eventsWithSteps(events, steps relation.SQL) relation.SQL {
	return t.withCustomSteps(events, steps, eventAnchor, customStepType, customStepEvent)
}
