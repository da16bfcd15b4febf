package kineto

import (
	"fmt"
	"math"
	"strconv"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// TooManyEventsError is returned for a file whose events cannot be held within the memory limit.
type TooManyEventsError struct{ Limit int64 }

func (e TooManyEventsError) Error() string {
	return fmt.Sprintf("the file has more than %d events, which is all that the memory limit allows", e.Limit)
}

// bytesPerEvent is the most that reading needs for an event or a flow marker, its relations included.
const bytesPerEvent = 96

// A collector adds a file's batches to a recording, in order.
type collector struct {
	*recording
	maxEvents int64
	elements  int64
	tidied    int64 // How many elements there were at the last tidy.

	tables   map[int][]text // From each symbol table's symbols to texts, filled as they are met.
	batch    *scan.Batch
	table    []text
	byThread map[threadKey]int32
	last     [2]int32 // The latest two threads: launch calls alternate with their kernels.

	// The recording's lists, until their lengths are known.
	pending struct {
		launches  paged[launch]
		work      paged[work]
		sequenced paged[sequenced]
		blocks    paged[block]
	}

	timing
}

func newCollector(memory int64) *collector {
	c := &collector{
		recording: &recording{groups: map[ref]text{}, callStacks: map[ref]text{}},
		maxEvents: math.MaxInt32 - 1<<24, // A batch is far smaller than the margin.
		tables:    map[int][]text{},
		byThread:  map[threadKey]int32{},
	}
	if memory > 0 {
		c.maxEvents = min(c.maxEvents, memory/bytesPerEvent)
	}
	c.texts.intern(unknownName)
	return c
}

const unknownName = "unknown"

func (c *collector) add(batch *scan.Batch) error {
	table := c.tables[batch.Table]
	table = append(table, make([]text, len(batch.Symbols)-len(table))...)
	c.batch, c.table, c.tables[batch.Table] = batch, table, table
	for i := range batch.Entries {
		c.entry(&batch.Entries[i])
	}
	if c.elements += int64(batch.Elements); c.elements > c.tidied+tidyEvents {
		c.tidy()
		c.tidied = c.elements
	}
	if int64(c.events.count)+int64(c.markers.count)/3 > c.maxEvents || int64(c.markers.count) > c.maxEvents {
		return TooManyEventsError{c.maxEvents}
	}
	return nil
}

func (c *collector) text(symbol scan.Symbol) text {
	if symbol != 0 && c.table[symbol] == 0 {
		c.table[symbol] = c.texts.intern(c.batch.Symbols[symbol])
	}
	return c.table[symbol]
}

func (c *collector) thread(entry *scan.Entry) int32 {
	key := threadKey{c.text(entry.PID), c.text(entry.TID), c.text(entry.Texts[scan.Worker]), some(entry.Int(scan.Rank))}
	for _, index := range c.last {
		if len(c.threads) > 0 && c.threads[index].threadKey == key {
			return index
		}
	}
	index, ok := c.byThread[key]
	if !ok {
		index = int32(len(c.threads))
		c.byThread[key], c.threads = index, append(c.threads, thread{threadKey: key})
	}
	c.last = [2]int32{index, c.last[0]}
	return index
}

func (c *collector) entry(entry *scan.Entry) {
	phase := c.batch.Symbols[entry.Phase]
	if inFlow := flowPhaseOf(phase); entry.HasFlowID && inFlow != noFlow {
		c.markers.add(marker{id: entry.FlowID, time: entry.Start, thread: c.thread(entry), category: c.text(entry.Category), phase: inFlow})
		return
	}

	index := c.events.count
	e := event{
		start: entry.Start, duration: entry.Duration,
		name: max(c.text(entry.Name), 1), shape: c.text(entry.Texts[scan.Shape]), thread: c.thread(entry),
		parent: none, frame: none, typ: Other,
	}
	switch phase {
	case "B":
		c.halves = append(c.halves, placed{index, entry.Offset})
		fallthrough
	case "X", "i", "I", "":
		// PyTorch's Python exporter gives an allocation a duration that runs to the end of the trace.
		if e.typ = c.typeOf(entry, &e); c.texts.at(e.name).memory {
			e.duration = 0
		}
	case "E":
		c.halves = append(c.halves, placed{index, entry.Offset})
		fallthrough
	default:
		e.flags |= instantFlag
	}
	c.checkTime(&e, placed{index, entry.Offset})

	rest := spilled{position: c.elements + int64(entry.Position), offset: entry.Offset, length: int64(entry.Length)}
	for i, arg := range spilledArgs {
		rest.args[i] = some(entry.Int(arg))
	}
	c.details(index, &e, entry, &rest)
	c.events.add(e)
	c.spill.write(&rest)
}

func (c *collector) typeOf(entry *scan.Entry, e *event) Type {
	category := c.texts.at(c.text(entry.Category))
	name, typ := c.texts.at(e.name), category.category
	switch {
	case name.memory:
		return Memory
	case typ == Kernel && name.text == "dma_request" && category.text == mtiaCategory:
		return Memcpy
	case entry.Category == 0 && c.batch.Symbols[entry.PID] == "CPU functions": // The legacy profiler.
		typ = Operator
	}
	if name.step && (typ == Operator || typ == Annotation || entry.Category == 0) {
		return Step
	}
	return typ
}

// details notes the arguments that the event's relations will need.
func (c *collector) details(index ref, e *event, entry *scan.Entry, rest *spilled) {
	if e.typ == Other {
		return
	}
	external, _ := entry.Int(scan.ExternalID)
	e.serial = int32(external)
	if name := entry.Texts[scan.Collective]; name != 0 {
		e.kind = c.texts.at(c.text(name)).kind
	}
	if group := entry.Texts[scan.ProcessGroup]; group != 0 {
		c.groups[index] = c.text(group)
	}
	correlation := some(entry.Int(scan.Correlation))
	switch {
	case e.typ == Python:
		id, hasID := entry.Int(scan.PythonID)
		caller, hasCaller := entry.Int(scan.PythonParent)
		if e.serial = int32(id); hasCaller {
			e.parent = int32(caller)
		}
		c.meta.HasPythonStack = c.meta.HasPythonStack || hasID
	case e.typ == Operator:
		c.operator(index, e, entry)
	case e.typ.Launches() && correlation.ok:
		c.pending.launches.add(launch{correlation.value, index})
	case e.typ == Memory:
		c.memoryEvent(index, e, entry)
	case e.typ.OnDevice():
		// On a device's track the pid is the device. MTIA says it nowhere else.
		device := some(entry.Int(scan.Device))
		if !device.ok {
			pid, err := strconv.ParseInt(c.batch.Symbols[entry.PID], 10, 64)
			if device = some(pid, err == nil); c.batch.Symbols[entry.Category] == mtiaCategory {
				rest.args[spilledDevice] = device
			}
		}
		c.pending.work.add(work{event: index, correlation: correlation.value, correlated: correlation.ok, device: Pack(device.value, device.ok)})
	}
}

func (c *collector) operator(index ref, e *event, entry *scan.Entry) {
	if forwardThread, _ := entry.Int(scan.ForwardThread); forwardThread != 0 || c.texts.at(e.name).backward {
		e.flags |= backwardFlag
	}
	if number, ok := entry.Int(scan.Sequence); ok && number >= 0 {
		c.pending.sequenced.add(sequenced{number, index})
	}
	if stack := entry.Texts[scan.CallStack]; stack != 0 && c.batch.Symbols[stack] != "" {
		c.callStacks[index], c.meta.HasPythonStack = c.text(stack), true
	}
}

// finish settles what only the whole file can tell.
func (c *collector) finish(found *scan.Result, path string) *recording {
	for kind, tally := range found.Repairs {
		c.meta.repaired(scan.Repair(kind).String(), tally)
	}
	c.launches, c.work = c.pending.launches.take(), c.pending.work.take()
	c.tidy()
	c.sequenced, c.blocks = c.pending.sequenced.take(), c.pending.blocks.take()
	c.settleTimes()
	c.meta.describe(found, path)
	c.meta.Survey.Raw, c.meta.Survey.Events, c.meta.Survey.Markers = c.elements, int64(c.events.count), int64(c.markers.count)
	c.spill.rewind()
	return c.recording
}
