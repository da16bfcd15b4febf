package pytorch

import (
	"slices"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
)

// This file gives the cache's tables their query-time meaning: the file's index, its base time and the user's steps.
// Their columns are otherwise those of kineto's rows.

// scan selects one table of some files, with the column file.
func (t *trace) scan(files []*file, table string) store.SQL {
	if len(files) == 0 {
		return store.Q("(SELECT * FROM ? WHERE false)", t.scan(t.files[:1], table))
	}
	paths, indexes, bases := make([]string, len(files)), make([]int64, len(files)), make([]int64, len(files))
	for i, f := range files {
		paths[i], indexes[i], bases[i] = f.entry.Path(table), f.index, f.base
	}
	index := byFile(indexes)
	if len(files) > 1 && len(files) == len(t.files) {
		index = store.Q("file_index::BIGINT")
	}
	columns := store.Q("*")
	if table != kineto.FlowsFile && slices.Max(bases) != 0 {
		columns = store.Q("* REPLACE (start + ? AS start)", byFile(bases))
	}
	return store.Q("(SELECT ?, ? AS file FROM ?)", columns, index, store.Parquet(paths))
}

// byFile returns an expression with one value for each file of a scan.
func byFile(values []int64) store.SQL {
	if slices.Min(values) == slices.Max(values) {
		return store.Q("(?)::BIGINT", values[0])
	}
	return store.Q("([?]::BIGINT[])[file_index::BIGINT + 1]", values)
}

// events selects the events of some files.
func (t *trace) events(files []*file) store.SQL {
	if t.customSteps == nil {
		return t.scan(files, kineto.EventsFile)
	}
	return t.eventsWithSteps(files, t.customSteps.Name())
}

func (t *trace) eventsWithSteps(files []*file, steps store.SQL) store.SQL {
	inside := store.Q("e.start + e.duration - e.trail <= s.finish")
	return store.Q(`(SELECT e.* REPLACE (
			CASE WHEN e.event = s.event THEN ? WHEN e.type = ? THEN ? ELSE e.type END AS type,
			CASE WHEN ? THEN s.step ELSE 0 END AS step,
			CASE WHEN ? THEN s.event ELSE -1 END AS step_event)
		FROM ? e ASOF LEFT JOIN ? s ON e.file = s.file AND e.start - e.lead >= s.start)`,
		int(kineto.Step), int(kineto.Step), int(kineto.Annotation), inside, inside, t.scan(files, kineto.EventsFile), steps)
}

// work selects the timed device work of some files.
func (t *trace) work(files []*file) store.SQL {
	return t.withSteps(t.scan(files, kineto.WorkFile), store.Q("e.start - e.lead"), store.Q("e.start + e.duration - e.trail"))
}

// allocations selects the allocations and frees of some files.
func (t *trace) allocations(files []*file) store.SQL {
	return t.withSteps(t.scan(files, kineto.MemoryFile), store.Q("e.start"), store.Q("e.start"))
}

func (t *trace) withSteps(table, start, end store.SQL) store.SQL {
	if t.customSteps == nil {
		return table
	}
	return store.Q(`(SELECT e.* REPLACE (CASE WHEN ? <= s.finish THEN s.step ELSE 0 END AS step)
		FROM ? e ASOF LEFT JOIN ? s ON e.file = s.file AND ? >= s.start)`, end, table, t.customSteps.Name(), start)
}

// unpacked returns the value of a packed column, or NULL.
func unpacked(column string) store.SQL {
	c := store.Q(column)
	return store.Q("CASE WHEN ? > 0 THEN ? - 1 WHEN ? < 0 THEN ? END", c, c, c, c)
}

// unpack returns the cell for a packed value.
func unpack(packed int64) any {
	switch {
	case packed == 0:
		return nil
	case packed > 0:
		return packed - 1
	}
	return packed
}

func pack(value int64) int64 { return kineto.Pack(value, true) }

// pick returns the expression for the text that a number stands for.
func pick(number store.SQL, texts []string) store.SQL {
	list := make([]store.SQL, len(texts))
	for i, s := range texts {
		list[i] = store.Q("?::VARCHAR", s)
	}
	return store.Q("[?][? + 1]", store.Join(", ", list...), number)
}
