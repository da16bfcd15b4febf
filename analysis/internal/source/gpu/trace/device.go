package trace

import (
	"cmp"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Device is one device of one file.
type Device struct {
	tables.Device
	File *File
}

// WorkDevice returns a device that did work, given the columns file and device_index of a row of Work.
func (t *Trace) WorkDevice(file, index int64) Device {
	return Device{t.Files[file].Devices[index], t.Files[file]}
}

// A Thread is one thread or stream of one file.
type Thread struct {
	tables.Thread
	File  *File
	Index int64 // What the column thread of its events holds.
}

// WorkerName returns the name of the thread's worker, or else of its file's.
func (t Thread) WorkerName() string { return cmp.Or(t.Worker, t.File.Worker) }

// ThreadRows returns a row for each thread of each file.
func (t *Trace) ThreadRows() relation.Relation {
	var threads []Thread
	for _, f := range t.Files {
		for i, thread := range f.Threads {
			threads = append(threads, Thread{thread, f, int64(i)})
		}
	}
	return relation.Fields[Thread]{
		relation.Integer("file", func(t Thread) any { return t.File.Index }),
		relation.Integer("thread", func(t Thread) any { return t.Index }),
		relation.Text("suffix", func(t Thread) any { return t.File.Suffix }),
		relation.Text("worker", func(t Thread) any { return t.WorkerName() }),
		relation.Text("pid", func(t Thread) any { return t.PID }),
		relation.Text("tid", func(t Thread) any { return t.TID }),
	}.Tabulate(threads)
}

// AcrossCycles returns the device as its rank's first cycle has it, so that the cycles of a run can be summed.
func (d Device) AcrossCycles() Device { return Device{d.Device, d.File.FirstCycle} }

// LeadingGaps returns the device's gaps in which work from before the recording may have run, with the trace's times.
func (d Device) LeadingGaps() (gaps []tables.LeadingGap) {
	for _, gap := range d.File.LeadingGaps {
		if d.File.Devices[gap.DeviceIndex] == d.Device {
			gap.Start, gap.End = gap.Start+d.File.base, gap.End+d.File.base
			gaps = append(gaps, gap)
		}
	}
	return gaps
}
