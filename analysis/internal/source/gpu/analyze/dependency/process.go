package dependency

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A process is one rank's part of a file. Most files have one, but a merged file has several.
type process struct {
	rank tables.Packed
	// threads has a value for each of the file's threads: None for another process's, and otherwise the first thread
	// with the same ids. A file lists a thread again if some of its events name a rank or a worker.
	threads []int32
}

// processesOf splits a file's threads by process.
func processesOf(file *trace.File) (processes []process) {
	type identity struct {
		name string
		rank tables.Packed
	}
	type place struct {
		process  int
		pid, tid string
	}
	ranksByPID := map[string]tables.Packed{}
	for _, thread := range file.Threads {
		ranksByPID[thread.PID] = cmp.Or(ranksByPID[thread.PID], thread.Rank)
	}
	indexes, firstThreads := map[identity]int{}, map[place]int32{}
	for i, thread := range file.Threads {
		id := identity{thread.Process, cmp.Or(thread.Rank, ranksByPID[thread.PID], file.Rank)}
		if len(file.Ranks) == 1 {
			id.rank = tables.Pack(file.Ranks[0])
		}
		index, known := indexes[id]
		if !known {
			index = len(processes)
			indexes[id], processes = index, append(processes, process{id.rank, slices.Repeat([]int32{None}, len(file.Threads))})
		}
		at := place{index, thread.PID, thread.TID}
		if _, known := firstThreads[at]; !known {
			firstThreads[at] = int32(i)
		}
		processes[index].threads[i] = firstThreads[at]
	}
	slices.SortStableFunc(processes, func(a, b process) int { return cmp.Compare(a.rank, b.rank) })
	return processes
}

// threadOf returns an event's thread, or None if it is another process's.
func (g *Graph) threadOf(event Event) int32 { return g.process.threads[g.threads[event]] }

// Has reports whether an event of the file is this process's. Device work goes with its launch call.
func (g *Graph) Has(event Event) bool {
	if g.types[event].OnDevice() && g.parents[event] != None {
		event = g.parents[event]
	}
	return g.threadOf(event) != None
}
