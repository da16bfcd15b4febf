package nsys

import (
	"errors"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// cupti begins the names of the tables of CUDA's activity.
const cupti = "CUPTI_ACTIVITY_KIND_"

// A reader turns the rows of an export into the events of a builder.
type reader struct {
	db      *database
	builder *ingest.Builder
	details *detailWriter

	strings   map[int64]string // The table StringIds. Only those that name an event are given to the builder.
	processes map[processID]*process
	threads   map[threadKey]ingest.ThreadIndex

	waitingCalls map[callID]tables.SyncKind
	workTime     int64 // Of all device work.
	graphTime    int64 // Of the graphs that were traced as a whole.

	added int64
}

func readExport(db *database, input ingest.Input, into *ingest.Builder) (err error) {
	if !db.has("StringIds") {
		return &ingest.FileError{
			Code: codeForeign, NoTrace: true, Err: errors.New("the file is an SQLite database, but no Nsight Systems export: it has no table StringIds"),
		}
	}
	r := &reader{
		db: db, builder: into, processes: map[processID]*process{},
		threads: map[threadKey]ingest.ThreadIndex{}, waitingCalls: map[callID]tables.SyncKind{},
	}
	if r.strings, err = readStrings(db, into.CheckRoom); err != nil {
		return err
	}
	if r.details, err = newDetailWriter(input.Dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.details.close()) }()
	into.Meta().Survey.Categories = map[string]int64{}

	for _, read := range []func() error{
		r.readKernels, r.readCopies, r.readFills, r.readGraphs,
		r.readCalls, r.readWaits, // A wait is known by its call.
		r.readRanges, r.readOthers, r.findAutogradThreads,
		func() error { return r.assignRanks(input.Path) },
		r.readHardware,
		func() error { return r.describe(input.Path) },
	} {
		if err := read(); err != nil {
			return err
		}
	}
	return nil
}

// readStrings returns the table StringIds, as long as there is room for it.
func readStrings(db *database, checkRoom func(bytes int64) error) (map[int64]string, error) {
	strings := map[int64]string{}
	var id, held int64
	var value string
	return strings, db.scan("StringIds", []column{required("id", &id), text("value", &value)}, func() error {
		const perString = 48 // What the map takes for each.
		strings[id], held = value, held+perString+int64(len(value))
		return checkRoom(held)
	})
}

// name returns the text that stands for one of the file's strings. It is absent if the file lacks that string.
func (r *reader) name(id int64) ingest.Text {
	if r.strings[id] == "" {
		return 0
	}
	return r.builder.Text(r.strings[id])
}

// A row has the columns that the tables of events share.
type row struct{ id, start, end int64 }

// scanEvents is database.scan for a table of events. It adds the shared columns, and counts the rows.
func (r *reader) scanEvents(table string, shared *row, columns []column, each func() error) error {
	var count int64
	columns = slices.Concat([]column{optional(rowID, &shared.id), required("start", &shared.start), optional("end", &shared.end)}, columns)
	err := r.db.scan(table, columns, func() error {
		count++
		return each()
	})
	if survey := &r.builder.Meta().Survey; count > 0 {
		survey.Raw, survey.Categories[table] = survey.Raw+count, count
	}
	return err
}

// duration is negative for a row that has no end or an impossible one. The builder repairs those.
func (at row) duration() int64 {
	if at.end < at.start || at.end == missing || at.start < 0 && at.end > math.MaxInt64+at.start {
		return -1
	}
	return at.end - at.start
}

// add adds an event, with the times and the place of its row.
func (r *reader) add(e *ingest.Event, at row, details detailsID) error {
	e.Start, e.Duration, e.Origin = at.start, at.duration(), origin(at.id, details)
	r.builder.Add(e)
	if r.added++; r.added%4096 == 0 {
		return r.builder.CheckMemory()
	}
	return nil
}

// known packs a number that may be missing.
func known(number int64) tables.Packed { return tables.PackIf(number, number != missing) }

// correlation packs a correlation id. 0 links nothing.
func correlation(id int64) tables.Packed { return tables.PackIf(id, id > 0) }

// noStream is the id that stands for no stream or event.
const noStream = math.MaxUint32

func stream(id int64) tables.Packed { return tables.PackIf(id, id != missing && id != noStream) }

// A memo remembers what follows from the values that a table's rows repeat. It forgets when it grows large,
// so that a file whose rows never repeat takes no more memory than another.
type memo[Key comparable, Value any] struct {
	values  map[Key]*Value
	compute func(Key) Value
}

func newMemo[Key comparable, Value any](compute func(Key) Value) *memo[Key, Value] {
	return &memo[Key, Value]{values: map[Key]*Value{}, compute: compute}
}

func (m *memo[Key, Value]) of(key Key) *Value {
	const most = 1 << 16
	value, ok := m.values[key]
	if !ok {
		if len(m.values) == most {
			clear(m.values)
		}
		value = new(m.compute(key))
		m.values[key] = value
	}
	return value
}

// A pattern is the part of an event that many rows share. The rest of it is set for each row.
type pattern struct {
	event   ingest.Event
	details detailsID
}
