package nsys

import (
	"regexp"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// The classes of the rows of API calls, beside the runtime's.
const (
	driverClass = 1
	// backtraceClass repeats a call, slightly wider, to carry its backtrace.
	backtraceClass = 67
)

// apiVersion ends the name of a runtime call, as in cudaLaunchKernel_v7000. The _v2 of a driver call is part of its name.
var apiVersion = regexp.MustCompile(`_v\d{4,5}$`)

// readCalls reads the calls of the CUDA runtime and driver.
func (r *reader) readCalls() error {
	const table = cupti + "RUNTIME"
	type call struct{ class, globalTID, name, result int64 }
	type callPattern struct {
		pattern
		waits tables.SyncKind
	}
	patterns := newMemo(func(c call) (p callPattern) {
		r.process(processOf(c.globalTID)).note(madeCalls)
		p.event = ingest.Event{Type: tables.Runtime, Thread: r.hostThread(c.globalTID)}
		if c.class == driverClass {
			p.event.Type = tables.Driver
		}
		if name := apiVersion.ReplaceAllString(r.strings[c.name], ""); name != "" {
			p.event.Name, p.waits = r.builder.Text(name), waitOf(name)
		}
		p.details = r.details.add(table, c.globalTID, map[string]any{"returnValue": c.result})
		return p
	})

	var at row
	var c call
	var id int64
	return r.scanEvents(table, &at, []column{
		optional("eventClass", &c.class), required("globalTid", &c.globalTID), required("correlationId", &id),
		required("nameId", &c.name), optional("returnValue", &c.result),
	}, func() error {
		if c.class == backtraceClass {
			return nil
		}
		p := patterns.of(c)
		if p.event.Correlation = correlation(id); p.waits != 0 {
			r.waitingCalls[callID{processOf(c.globalTID), id}] = p.waits
		}
		return r.add(&p.event, at, p.details)
	})
}

// readOthers reads what ran on host threads but is not the program's own time: calls of the operating system,
// which are mostly sleeping threads, and the profiler's overhead.
func (r *reader) readOthers() error {
	for _, table := range []string{"OSRT_API", "PROFILER_OVERHEAD", cupti + "OVERHEAD"} {
		type span struct{ globalTID, name int64 }
		patterns := newMemo(func(s span) pattern {
			return pattern{
				event:   ingest.Event{Type: tables.Other, Name: r.name(s.name), Thread: r.hostThread(s.globalTID)},
				details: r.details.add(table, s.globalTID, nil),
			}
		})
		var at row
		var s span
		err := r.scanEvents(table, &at, []column{optional("globalTid", &s.globalTID), optional("nameId", &s.name)}, func() error {
			p := patterns.of(span{max(s.globalTID, 0), s.name})
			return r.add(&p.event, at, p.details)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
