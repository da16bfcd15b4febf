package kineto

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An eventReader turns a file's entries into the events of a builder. It takes the batches in order.
type eventReader struct {
	builder  *ingest.Builder
	elements int64 // Of traceEvents, in the batches so far.

	symbolsByTable map[int][]symbol
	batch          *scan.Batch
	symbols        []symbol // Those of the batch's table, filled as they are met.

	ascendDevices []ingest.Text // Their pids.

	event      ingest.Event // Reused for each entry, as is the next.
	allocation ingest.Allocation
}

func (r *eventReader) addBatch(batch *scan.Batch) error {
	symbols := r.symbolsByTable[batch.Table]
	symbols = append(symbols, make([]symbol, len(batch.Symbols)-len(symbols))...)
	r.batch, r.symbols, r.symbolsByTable[batch.Table] = batch, symbols, symbols
	r.noteAscendDevices()
	for i := range batch.Entries {
		entry := &batch.Entries[i]
		if phase := flowPhase(batch.Symbols[entry.Phase]); entry.HasFlowID && phase != 0 {
			r.builder.AddFlowPoint(ingest.FlowPoint{
				ID: entry.FlowID, Time: entry.Start, Thread: r.thread(entry), Phase: phase,
				Category: r.text(entry.Category), ToBackward: r.label(entry.Category).forwardToBackward,
			})
		} else {
			r.addEvent(entry)
		}
	}
	r.elements += int64(batch.Elements)
	return r.builder.CheckMemory()
}

// flowPhase returns the place in an arrow that a ph stands for, or 0.
func flowPhase(phase string) ingest.FlowPhase {
	switch phase {
	case "s":
		return ingest.FlowStart
	case "t":
		return ingest.FlowStep
	case "f":
		return ingest.FlowEnd
	}
	return 0
}

func extentOf(phase string) ingest.Extent {
	switch phase {
	case "X", "i", "I", "":
		return ingest.Whole
	case "B":
		return ingest.Begins
	case "E":
		return ingest.Ends
	}
	return ingest.Instant
}

func (r *eventReader) thread(entry *scan.Entry) ingest.ThreadIndex {
	return r.builder.Thread(ingest.Thread{
		PID: r.text(entry.PID), TID: r.text(entry.TID), Worker: r.text(entry.Texts[scan.Worker]),
		Process: r.label(entry.PID).process, Rank: entry.Packed(scan.Rank),
	})
}

func (r *eventReader) addEvent(entry *scan.Entry) {
	e := &r.event
	*e = ingest.Event{
		Type: tables.Other, Name: r.text(entry.Name), Thread: r.thread(entry),
		Start: entry.Start, Duration: entry.Duration, Extent: extentOf(r.batch.Symbols[entry.Phase]),
		Origin:     tables.Origin{Position: r.elements + int64(entry.Position), Offset: entry.Offset, Length: int64(entry.Length)},
		ExternalID: entry.Packed(scan.ExternalID), Correlation: entry.Packed(scan.Correlation),
		Device: entry.Packed(scan.Device), Stream: entry.Packed(scan.Stream), Bytes: entry.Packed(scan.Bytes), Step: entry.Packed(scan.Step),
		CollectiveNumber: entry.Packed(scan.CollectiveNumber),
	}
	for arg, text := range entry.Texts[:tables.ArgCount] {
		if text != 0 {
			e.Args[arg] = r.argText(tables.Arg(arg), text)
		}
	}
	if e.Extent == ingest.Whole || e.Extent == ingest.Begins {
		e.Type = r.typeOf(entry)
		r.addDetails(e, entry)
	}
	r.builder.Add(e)
}

func (r *eventReader) typeOf(entry *scan.Entry) tables.Type {
	name, typ := r.label(entry.Name), r.label(entry.Category).category
	switch {
	case name.memory:
		return tables.Memory
	case typ == tables.Kernel && r.batch.Symbols[entry.Category] == mtiaCategory:
		return mtiaType(r.batch.Symbols[entry.Name])
	case r.isAscendTask(entry):
		return r.ascendType(entry)
	case entry.Category == 0 && r.batch.Symbols[entry.PID] == "CPU functions": // The legacy profiler.
		typ = tables.Operator
	}
	if name.step && (typ == tables.Operator || typ == tables.Annotation || entry.Category == 0) {
		return tables.Step
	}
	return typ
}

// addDetails fills in the fields that only events of one type have.
func (r *eventReader) addDetails(e *ingest.Event, entry *scan.Entry) {
	switch {
	case e.Type == tables.Step:
		e.Step = r.label(entry.Name).number
	case e.Type == tables.Python:
		e.FrameID, e.CallerID = entry.Packed(scan.PythonID), entry.Packed(scan.PythonParent)
	case e.Type == tables.Operator:
		e.Backward, e.Sequence = entry.Packed(scan.ForwardThread).Value() != 0, entry.Packed(scan.Sequence)
		e.CallStack = r.callStack(entry.Texts[scan.CallStack])
	case e.Type == tables.Memory:
		r.addAllocation(e, entry)
	case e.Type == tables.Other:
		r.addSync(e, entry)
		r.countUnknownKind(e, entry)
	case e.Type.OnDevice():
		e.TrackDevice = r.label(entry.PID).number // On a device's track the pid is the device.
		r.placeOnTrack(e, entry)
	}
}

func (r *eventReader) addAllocation(e *ingest.Event, entry *scan.Entry) {
	if r.label(entry.Name).memory {
		e.Duration = 0 // PyTorch's Python exporter gives an allocation a duration that runs to the end of the trace.
	}
	if e.Bytes.Present() && r.batch.Symbols[entry.Name] != outOfMemoryName {
		address, _ := entry.Int(scan.Address)
		r.allocation = ingest.Allocation{
			Address: address, DeviceType: int32(entry.Packed(scan.DeviceType).Value()),
			Allocated: entry.Packed(scan.TotalAllocated), Reserved: entry.Packed(scan.TotalReserved),
		}
		e.Allocation = &r.allocation
	}
}

// countUnknownKind counts an event of the type Other if it took time, and its category is not one of the profiler's own.
func (r *eventReader) countUnknownKind(e *ingest.Event, entry *scan.Entry) {
	const mostKinds = 20
	category, faults := r.batch.Symbols[entry.Category], &r.builder.Meta().Faults
	if e.Duration <= 0 && e.Extent != ingest.Begins || slices.Contains(ownCategories, category) || r.isAscendTask(entry) {
		return
	}
	if faults.UnknownKinds == nil {
		faults.UnknownKinds = map[string]int64{}
	}
	if kind := cmp.Or(category, "no category"); len(faults.UnknownKinds) < mostKinds || faults.UnknownKinds[kind] > 0 {
		faults.UnknownKinds[kind]++
	}
}
