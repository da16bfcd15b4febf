package tables

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// This file checks the files of an entry that may be a stranger's. What passes can be read within the memory limit,
// and its numbers lead nowhere but to rows that exist. Whether its figures are true cannot be known, as with a trace.

// These are the most memory that a byte of JSON, an event, and a row of any other table can take once they are read.
const (
	bytesPerJSONByte = 64
	bytesPerEvent    = 16
	bytesPerRow      = 128
)

// longestOriginal bounds the text of one event, which is read whole.
const longestOriginal = 256 << 20

// A bound is the range of a column's values. Its end is excluded.
type bound struct {
	column     string
	first, end int64
}

// A tableShape is what one table must look like.
type tableShape struct {
	schema *parquet.Schema
	bounds func(*Meta) []bound // It is nil for a table whose numbers refer to nothing.
}

func eventIndex(m *Meta, column string) bound    { return bound{column, 0, m.Survey.Events} }
func optionalEvent(m *Meta, column string) bound { return bound{column, -1, m.Survey.Events} }
func indexInto(column string, length int) bound  { return bound{column, 0, int64(length)} }

var (
	typeBound  = indexInto("type", int(NoEvent))
	classBound = indexInto("builtin_class", len(Classes))
)

var tableShapes = map[string]tableShape{
	EventsFile: {parquet.SchemaOf(EventRow{}), func(m *Meta) []bound {
		return []bound{
			eventIndex(m, "event"), optionalEvent(m, "parent"), optionalEvent(m, "frame"), optionalEvent(m, "step_event"), typeBound, classBound,
			indexInto("thread", len(m.Threads)), indexInto("comm_kind", len(CommKinds)), {"text_length", -1, longestOriginal},
		}
	}},
	WorkFile: {parquet.SchemaOf(WorkRow{}), func(m *Meta) []bound {
		return []bound{eventIndex(m, "event"), indexInto("device_index", len(m.Devices)), typeBound, classBound, indexInto("cause", len(Causes))}
	}},
	MemoryFile: {parquet.SchemaOf(MemoryRow{}), func(m *Meta) []bound { return []bound{eventIndex(m, "event"), indexInto("pool", len(m.Pools))} }},
	FlowsFile:  {parquet.SchemaOf(FlowRow{}), func(m *Meta) []bound { return []bound{eventIndex(m, "source"), eventIndex(m, "target")} }},
	SyncsFile:  {parquet.SchemaOf(SyncRow{}), func(m *Meta) []bound { return []bound{eventIndex(m, "call"), optionalEvent(m, "record_call")} }},
	CollectivesFile: {parquet.SchemaOf(CollectiveRow{}), func(m *Meta) []bound {
		return []bound{eventIndex(m, "event"), eventIndex(m, "collective"), indexInto("kind", len(CommKinds)), indexInto("tie", int(TiedByOrder)+1)}
	}},
	PathsFile: {parquet.SchemaOf(PathRow{}), func(*Meta) []bound {
		return []bound{indexInto("type", int(NoEvent)+1), indexInto("phase", len(Phases))}
	}},
	SignaturesFile: {parquet.SchemaOf(SignatureRow{}), func(*Meta) []bound { return []bound{indexInto("arg", int(ArgCount))} }},
	SumsFile:       {parquet.SchemaOf(SumRow{}), func(*Meta) []bound { return []bound{typeBound} }},
	NamesFile:      {schema: parquet.SchemaOf(NameRow{})},
}

// Check fails unless one file of the entry in dir is safe to read with so many bytes of memory. The meta must be checked first.
func Check(dir, name string, memory int64) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // The readers of Parquet expect sound files.
			err = fmt.Errorf("%s: %v", name, cause)
		}
	}()
	if shape, isTable := tableShapes[name]; isTable {
		return checkTable(dir, name, shape, memory)
	}
	info, err := os.Stat(filepath.Join(dir, name))
	switch {
	case err != nil:
		return err
	case info.Size() > memory/2, filepath.Ext(name) == ".json" && info.Size() > memory/bytesPerJSONByte:
		return fmt.Errorf("%s is too large", name)
	case name == MetaFile:
		return checkMeta(dir, memory)
	}
	return nil
}

func checkMeta(dir string, memory int64) error {
	m, err := ReadMeta(dir)
	if err != nil {
		return err
	}
	events := m.Survey.Events
	if events < 0 || events > min(memory/bytesPerEvent, math.MaxInt32) || slices.Min(m.Survey.Types[:]) < 0 || slices.Max(m.Survey.Types[:]) > events {
		return errors.New("the meta's counts of events are impossible")
	}
	if slices.ContainsFunc(m.LeadingGaps, func(gap LeadingGap) bool { return gap.DeviceIndex < 0 || gap.DeviceIndex >= int64(len(m.Devices)) }) {
		return errors.New("the meta has a gap on no device")
	}
	return nil
}

func checkTable(dir, name string, shape tableShape, memory int64) error {
	c, err := openUntrusted(dir, name, shape.schema, memory)
	if err != nil {
		return err
	}
	defer c.Close()
	rows := c.table.NumRows()
	if name != EventsFile && rows > memory/bytesPerRow {
		return fmt.Errorf("%s has too many rows", name)
	}
	if shape.bounds == nil {
		return nil
	}
	m, err := ReadMeta(dir)
	if err != nil {
		return err
	}
	if name == EventsFile && rows != m.Survey.Events {
		return fmt.Errorf("%s has not the meta's number of events", name)
	}
	for _, b := range shape.bounds(m) {
		if err := c.checkBound(b); err != nil {
			return err
		}
	}
	switch name {
	case EventsFile:
		return c.checkEventParents()
	case PathsFile:
		return c.checkPathParents()
	case SignaturesFile:
		return c.checkTextSize("text", memory/2)
	}
	return nil
}

func (c *Columns) checkBound(b bound) (err error) {
	var values []int64
	for _, group := range c.table.RowGroups() {
		if values, err = appendChunk(values[:0], group, b.column, nil); err != nil {
			return err
		}
		if int64(len(values)) != group.NumRows() || len(values) > 0 && (slices.Min(values) < b.first || slices.Max(values) >= b.end) {
			return fmt.Errorf("the column %s is out of range", b.column)
		}
	}
	return nil
}

// checkEventParents fails if an event lies within itself, since a walk to its outermost parent would never end.
func (c *Columns) checkEventParents() error {
	parents, err := ReadColumn[int32](c, "parent", nil)
	firstWalk := make([]int32, len(parents)) // The walk, counted from 1, that first came to each event.
	for start := range int32(len(parents)) {
		at := start
		for ; at >= 0 && firstWalk[at] == 0; at = parents[at] {
			firstWalk[at] = start + 1
		}
		if at >= 0 && firstWalk[at] == start+1 {
			return errors.New("an event is its own ancestor")
		}
	}
	return err
}

func (c *Columns) checkPathParents() error {
	parents, err := ReadColumn[int32](c, "parent", nil)
	for before, parent := range parents {
		if parent < 0 || int(parent) > before {
			return errors.New("a call path comes before its parent")
		}
	}
	return err
}

// checkTextSize bounds the texts of a column with a dictionary, in which many rows could repeat one long text.
func (c *Columns) checkTextSize(column string, limit int64) error {
	t := &tableReader[struct{}]{file: c.table, rows: make([]struct{}, c.table.NumRows())}
	t.read(column, func(_ *struct{}, v parquet.Value) { limit -= int64(len(v.ByteArray())) })
	if limit < 0 {
		return fmt.Errorf("the column %s is too large", column)
	}
	return t.err
}
