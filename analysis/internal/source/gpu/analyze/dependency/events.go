package dependency

import (
	"cmp"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/presorted"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/internal/cores"
)

// An Event is the index of an event in its file.
type Event = int32

// None stands for no event, no point, no item and no node.
const None int32 = -1

// Events are the columns of one file's events that a graph is built from. Their times are the file's own.
type Events struct {
	File *trace.File

	types            []tables.Type // The user's steps have the type Step, and the profiler's are then annotations.
	flags            []tables.Flags
	classes          []tables.Class
	starts, ends     []int64
	threads, parents []int32
	nameIndexes      []int32
	names            []*trace.Name

	work                   []Event // The timed device work, in the order of the file.
	workDevice, workStream []tables.Packed
	syncs                  []tables.SyncRow
}

// Count returns the number of events.
func (e *Events) Count() Event { return Event(len(e.types)) }

// Type returns an event's type.
func (e *Events) Type(i Event) tables.Type { return e.types[i] }

// Name returns an event's name.
func (e *Events) Name(i Event) *trace.Name { return e.names[e.nameIndexes[i]] }

// Span returns the time that an event took.
func (e *Events) Span(i Event) interval.Interval {
	return interval.Interval{Start: e.starts[i], End: e.ends[i]}
}

// Parent returns the event around an operator or a call, the caller of a frame, or the launch call of device work.
func (e *Events) Parent(i Event) Event { return e.parents[i] }

// IsComm reports whether an event is communication.
func (e *Events) IsComm(i Event) bool { return e.Name(i).IsComm(e.classes[i]) }

func (e *Events) timed(i Event) bool {
	return e.flags[i]&(tables.InstantFlag|tables.UntimedFlag) == 0
}

// Named returns those of some events whose name passes a test. It tests only the names that events of these types have,
// and each of them once.
func (e *Events) Named(among []Event, types trace.TypeSet, test func(name string) bool) (named []Event) {
	passes := byName(e, func(n *trace.Name) bool { return n.Types&types != 0 && test(n.Text) })
	if !slices.Contains(passes, true) {
		return nil
	}
	for _, i := range among {
		if passes[e.nameIndexes[i]] {
			named = append(named, i)
		}
	}
	return named
}

// NamedAnywhere returns the timed events of some types whose name passes a test, on whatever thread they ran.
func (e *Events) NamedAnywhere(types trace.TypeSet, test func(name string) bool) (named []Event) {
	passes := byName(e, func(n *trace.Name) bool { return n.Types&types != 0 && test(n.Text) })
	if !slices.Contains(passes, true) {
		return nil
	}
	for i := range e.Count() {
		if passes[e.nameIndexes[i]] && types.Has(e.types[i]) && e.timed(i) {
			named = append(named, i)
		}
	}
	return named
}

// byName returns a value for each of the file's names, by its index.
func byName[T any](e *Events, value func(*trace.Name) T) []T {
	values := make([]T, len(e.names))
	for i, name := range e.names {
		values[i] = value(name)
	}
	return values
}

// Time returns the time that at least one of some events took.
func (e *Events) Time(events []Event) interval.Set {
	spans := make([]interval.Interval, len(events))
	for i, event := range events {
		spans[i] = e.Span(event)
	}
	return interval.SetOf(spans)
}

// Duration returns the sum of some events' durations.
func (e *Events) Duration(events []Event) (sum int64) {
	for _, i := range events {
		sum += e.ends[i] - e.starts[i]
	}
	return sum
}

// Column reads another column of the events' table. It returns a function that gives its value for any of these events.
func (e *Events) Column(name string, events []Event) (func(Event) int64, error) {
	columns, err := tables.OpenColumns(e.File.Entry.Dir(), tables.EventsFile)
	if err != nil {
		return nil, cacheError(err)
	}
	defer columns.Close()
	rows := slices.Clone(events)
	presorted.Sort(rows, cmp.Compare)
	values, err := tables.ReadColumnAt[int64](columns, name, rows)
	var hint presorted.Hint
	return func(event Event) int64 {
		return values[hint.Search(len(rows), func(i int) bool { return rows[i] >= event })]
	}, cacheError(err)
}

func cacheError(err error) error {
	if err == nil {
		return nil
	}
	return &store.Error{Phase: store.Opening, Err: err}
}

// readEvents reads a file's events from the cache, a column to a core.
func readEvents(t *trace.Trace, file *trace.File) (*Events, error) {
	columns, err := tables.OpenColumns(file.Entry.Dir(), tables.EventsFile)
	if err != nil {
		return nil, cacheError(err)
	}
	defer columns.Close()

	e := &Events{File: file}
	readers := pool.New().WithErrors().WithFirstError().WithMaxGoroutines(cores.Count)
	readers.Go(func() error { return e.readWork(columns) })
	readers.Go(func() error { return e.readNames(t, columns) })
	readers.Go(columnReader(columns, "start", &e.starts))
	readers.Go(columnReader(columns, "duration", &e.ends))
	readers.Go(columnReader(columns, "builtin_class", &e.classes))
	readers.Go(columnReader(columns, "thread", &e.threads))
	readers.Go(columnReader(columns, "parent", &e.parents))
	readers.Go(func() (err error) {
		e.syncs, err = tables.ReadSyncs(file.Entry.Dir())
		return err
	})
	if err := readers.Wait(); err != nil {
		return nil, cacheError(err)
	}
	for i, start := range e.starts {
		e.ends[i] += start
	}
	if t.HasCustomSteps() {
		e.useCustomSteps(t)
	}
	return e, nil
}

func columnReader[T tables.Integer](columns *tables.Columns, name string, into *[]T) func() error {
	return func() (err error) {
		*into, err = tables.ReadColumn[T](columns, name, nil)
		return err
	}
}

func (e *Events) readNames(t *trace.Trace, columns *tables.Columns) (err error) {
	indexes := map[int64]int32{}
	e.nameIndexes, err = tables.ReadColumn(columns, "name", func(id int64) int32 {
		index, known := indexes[id]
		if !known {
			index = int32(len(e.names))
			indexes[id], e.names = index, append(e.names, t.Names.Find(id))
		}
		return index
	})
	return err
}

// readWork reads the types and flags of all events, and the device and stream of device work.
func (e *Events) readWork(columns *tables.Columns) (err error) {
	if err = cmp.Or(columnReader(columns, "type", &e.types)(), columnReader(columns, "flags", &e.flags)()); err != nil {
		return err
	}
	counts := &e.File.Survey.Types
	e.work = make([]Event, 0, counts[tables.Kernel]+counts[tables.Memcpy]+counts[tables.Memset])
	for i := range e.Count() {
		if e.types[i].OnDevice() && e.timed(i) {
			e.work = append(e.work, i)
		}
	}
	if e.workDevice, err = tables.ReadColumnAt[tables.Packed](columns, "device", e.work); err != nil {
		return err
	}
	e.workStream, err = tables.ReadColumnAt[tables.Packed](columns, "stream", e.work)
	return err
}

func (e *Events) useCustomSteps(t *trace.Trace) {
	for i, typ := range e.types {
		if typ == tables.Step {
			e.types[i] = tables.Annotation
		}
	}
	for _, step := range t.Steps {
		if step.File == e.File {
			e.types[step.CustomEvent()] = tables.Step
		}
	}
}

// PathColumn reads a column of call paths. It returns each event's place in the list of all paths.
func (e *Events) PathColumn(name string, paths *trace.Paths) ([]int32, error) {
	columns, err := tables.OpenColumns(e.File.Entry.Dir(), tables.EventsFile)
	if err != nil {
		return nil, cacheError(err)
	}
	defer columns.Close()
	indexes, err := tables.ReadColumn(columns, name, func(id int64) int32 { return int32(cmp.Or(paths.ByID[id], paths.List[0]).Index) })
	return indexes, cacheError(err)
}
