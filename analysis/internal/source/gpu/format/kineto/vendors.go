package kineto

import (
	"cmp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// This file has what is particular to the accelerators whose device work does not have Kineto's own categories.

const (
	mtiaCategory  = "mtia_ccp_events"
	ascendProcess = "Ascend Hardware"
)

// mtiaType returns the type of one of MTIA's device events. Its waits are no work.
func mtiaType(name string) tables.Type {
	switch {
	case name == "dma_request":
		return tables.Memcpy
	case strings.HasPrefix(name, "event_"): // Such as event_wait and event_record_and_wait.
		return tables.Other
	}
	return tables.Kernel
}

// noteAscendDevices remembers the processes that the batch's metadata names as Ascend devices.
func (r *eventReader) noteAscendDevices() {
	for _, process := range r.batch.ProcessNames {
		if r.batch.Symbols[process.Name] == ascendProcess && !slices.Contains(r.ascendDevices, r.text(process.PID)) {
			r.ascendDevices = append(r.ascendDevices, r.text(process.PID))
		}
	}
}

// isAscendTask reports whether an entry ran on an Ascend device. Its tasks have no category. The name of their process
// may come after them, so their own argument counts too.
func (r *eventReader) isAscendTask(entry *scan.Entry) bool {
	return entry.Category == 0 && (entry.Texts[scan.TaskType] != 0 || slices.Contains(r.ascendDevices, r.text(entry.PID)))
}

// ascendType returns the type of an Ascend device's task. Those that only order the streams or steer the profiler are no work.
func (r *eventReader) ascendType(entry *scan.Entry) tables.Type {
	task := strings.ToUpper(r.batch.Symbols[cmp.Or(entry.Texts[scan.TaskType], entry.Name)])
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(task, part) })
	}
	switch {
	case has("WAIT", "RECORD", "EVENT_", "NOTIFY", "PROFIL", "PLACE_HOLDER", "MODEL_", "STREAM_"):
		return tables.Other
	case has("MEMCPY", "DMA"):
		return tables.Memcpy
	}
	return tables.Kernel
}

// placeOnTrack gives device work its device and stream where only its track says them.
func (r *eventReader) placeOnTrack(e *ingest.Event, entry *scan.Entry) {
	if r.batch.Symbols[entry.Category] == mtiaCategory {
		e.Device = cmp.Or(e.Device, e.TrackDevice)
	}
	if entry.Category == 0 {
		e.Device, e.Stream = cmp.Or(e.Device, e.TrackDevice), cmp.Or(e.Stream, r.label(entry.TID).number)
	}
}
