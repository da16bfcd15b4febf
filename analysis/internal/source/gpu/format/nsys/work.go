package nsys

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A place is where device work ran.
type place struct{ globalPID, device, stream int64 }

// A workRow has the columns that the tables of device work share.
type workRow struct {
	row
	correlation int64
}

// scanWork adds an event for each row of a table of device work. Each fills in what is particular to the row.
func (r *reader) scanWork(table string, where *place, columns []column, each func() *pattern) error {
	var at workRow
	columns = slices.Concat(columns, []column{
		required("globalPid", &where.globalPID), required("deviceId", &where.device), required("streamId", &where.stream),
		required("correlationId", &at.correlation),
	})
	return r.scanEvents(cupti+table, &at.row, columns, func() error {
		p := each()
		p.event.Correlation = correlation(at.correlation)
		r.workTime += max(at.duration(), 0)
		return r.add(&p.event, at.row, p.details)
	})
}

func (r *reader) workPattern(table string, typ tables.Type, name ingest.Text, where place, columns map[string]any) pattern {
	activity := movedData
	if typ == tables.Kernel {
		activity = ranKernels
	}
	r.process(processOf(where.globalPID)).noteWork(activity, where.device)
	return pattern{
		event: ingest.Event{
			Type: typ, Name: name, Thread: r.streamThread(where), Device: tables.Pack(where.device), Stream: stream(where.stream),
		},
		details: r.details.add(cupti+table, where.globalPID, columns),
	}
}

func (r *reader) readKernels() error {
	type launch struct {
		place
		name                                   int64
		grid, block                            [3]int64
		registers, staticShared, dynamicShared int64
	}
	patterns := newMemo(func(k launch) pattern {
		p := r.workPattern("KERNEL", tables.Kernel, r.name(k.name), k.place, map[string]any{
			"gridX": k.grid[0], "gridY": k.grid[1], "gridZ": k.grid[2], "blockX": k.block[0], "blockY": k.block[1], "blockZ": k.block[2],
			"registersPerThread": k.registers, "staticSharedMemory": k.staticShared, "dynamicSharedMemory": k.dynamicShared,
		})
		p.event.Args[tables.ArgGrid], p.event.Args[tables.ArgBlock] = r.dimensions(k.grid), r.dimensions(k.block)
		if k.registers != missing {
			p.event.Args[tables.ArgRegisters] = r.builder.Text(strconv.FormatInt(k.registers, 10))
		}
		return p
	})
	var k launch
	return r.scanWork("KERNEL", &k.place, []column{
		required("demangledName", &k.name), // The short name drops the template, so it is the same for unlike kernels.
		optional("registersPerThread", &k.registers),
		optional("gridX", &k.grid[0]), optional("gridY", &k.grid[1]), optional("gridZ", &k.grid[2]),
		optional("blockX", &k.block[0]), optional("blockY", &k.block[1]), optional("blockZ", &k.block[2]),
		optional("staticSharedMemory", &k.staticShared), optional("dynamicSharedMemory", &k.dynamicShared),
	}, func() *pattern { return patterns.of(k) })
}

func (r *reader) dimensions(sizes [3]int64) ingest.Text {
	if slices.Contains(sizes[:], missing) {
		return 0
	}
	return r.builder.Text(fmt.Sprintf("[%d,%d,%d]", sizes[0], sizes[1], sizes[2]))
}

// Copies and fills have no names in an export. They get those that PyTorch's profiler gives them, so that one query
// serves both. Older exports do not list the meanings of these numbers.
var (
	copyKinds = map[int64]string{
		1: "HtoD", 2: "DtoH", 3: "HtoA", 4: "AtoH", 5: "AtoA", 6: "AtoD", 7: "DtoA", 8: "DtoD", 9: "HtoH", 10: "PtoP",
		11: "HtoD", 12: "DtoH", 13: "DtoD",
	}
	memoryKinds = map[int64]string{0: "Pageable", 1: "Pinned", 2: "Device", 3: "Array", 4: "Managed", 5: "Device Static", 6: "Managed Static"}
)

// The kinds of copy from firstMigration to lastMigration are those of unified memory.
const firstMigration, lastMigration = 11, 13

func memoryKind(kind int64) string { return cmp.Or(memoryKinds[kind], "Unknown") }

func (r *reader) readCopies() error {
	type transfer struct {
		place
		kind, from, to int64
	}
	patterns := newMemo(func(c transfer) pattern {
		from, to := memoryKind(c.from), memoryKind(c.to)
		if firstMigration <= c.kind && c.kind <= lastMigration {
			from, to = "Managed", "Managed"
		}
		name := fmt.Sprintf("Memcpy %s (%s -> %s)", cmp.Or(copyKinds[c.kind], "Unknown"), from, to)
		return r.workPattern("MEMCPY", tables.Memcpy, r.builder.Text(name), c.place, map[string]any{"copyKind": c.kind, "srcKind": c.from, "dstKind": c.to})
	})
	var c transfer
	var bytes int64
	columns := []column{optional("bytes", &bytes), optional("copyKind", &c.kind), optional("srcKind", &c.from), optional("dstKind", &c.to)}
	return r.scanWork("MEMCPY", &c.place, columns, func() *pattern {
		p := patterns.of(c)
		p.event.Bytes = known(bytes)
		return p
	})
}

func (r *reader) readFills() error {
	type fill struct {
		place
		kind int64
	}
	patterns := newMemo(func(f fill) pattern {
		return r.workPattern("MEMSET", tables.Memset, r.builder.Text("Memset ("+memoryKind(f.kind)+")"), f.place, map[string]any{"memKind": f.kind})
	})
	var f fill
	var bytes int64
	return r.scanWork("MEMSET", &f.place, []column{optional("bytes", &bytes), optional("memKind", &f.kind)}, func() *pattern {
		p := patterns.of(f)
		p.event.Bytes = known(bytes)
		return p
	})
}

// readGraphs reads the replays of graphs that were traced as a whole. Each counts as one kernel, since the device was busy.
func (r *reader) readGraphs() error {
	type replay struct {
		place
		graph, executable int64
	}
	patterns := newMemo(func(g replay) pattern {
		name := "CUDA graph"
		if g.graph != missing {
			name += " " + strconv.FormatInt(g.graph, 10)
		}
		return r.workPattern("GRAPH_TRACE", tables.Kernel, r.builder.Text(name), g.place, map[string]any{"graphId": g.graph, "graphExecId": g.executable})
	})
	var g replay
	before := r.workTime
	err := r.scanWork("GRAPH_TRACE", &g.place, []column{optional("graphId", &g.graph), optional("graphExecId", &g.executable)},
		func() *pattern { return patterns.of(g) })
	r.graphTime = r.workTime - before
	return err
}
