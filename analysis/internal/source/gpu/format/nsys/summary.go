package nsys

import (
	"context"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// SummarizedSize is the size from which an export is worth a summary. A smaller one is read whole within a second.
// It is a variable for tests.
var SummarizedSize int64 = 32 << 20

// Summarize implements ingest.Summarizer. It takes only a plain export, since unpacking or exporting twice would cost more than it saves.
func (Format) Summarize(ctx context.Context, input ingest.Input, into *ingest.Summary) error {
	size, err := plainExportSize(input.Path)
	if err != nil || size < SummarizedSize {
		return ingest.ErrNoSummary
	}
	return withDatabase(ctx, input.Path, progressAs(size, input.Progress), func(db *database) error {
		s := summarizer{db: db, into: into}
		if s.strings, err = readStrings(db, into.CheckRoom); err != nil {
			return err
		}
		for _, read := range []func() error{s.readKernels, s.readCalls, s.checkLaunches, s.readRanges, s.readOtherWork} {
			if err := read(); err != nil {
				return err
			}
		}
		if len(db.refused) > 0 {
			return ingest.ErrNoSummary
		}
		return nil
	})
}

// plainExportSize returns the size of a file, or ErrNoSummary if it is a gzip or a report.
func plainExportSize(path string) (int64, error) {
	file, err := openPages(path, func(float64) {})
	if err != nil {
		return 0, err
	}
	defer file.Close()
	magic := make([]byte, len(exportMagic))
	if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != exportMagic {
		return 0, ingest.ErrNoSummary
	}
	return file.size, nil
}

// A summarizer reads as few columns of an export as a summary needs.
type summarizer struct {
	db      *database
	into    *ingest.Summary
	strings map[int64]string

	kernels, launches, graphLaunches int64
}

func (s *summarizer) readKernels() error {
	var at row
	var name, globalPID, lastPID int64
	byID, processes := map[int64]*ingest.Durations{}, map[processID]bool{}
	err := s.db.scan(cupti+"KERNEL", []column{
		required("start", &at.start), required("end", &at.end), required("demangledName", &name), required("globalPid", &globalPID),
	}, func() error {
		durations := byID[name]
		if durations == nil {
			if s.strings[name] == "" {
				return ingest.ErrNoSummary
			}
			durations = s.into.Kernels(s.strings[name])
			byID[name] = durations
		}
		if s.kernels++; globalPID != lastPID {
			processes[processOf(globalPID)], lastPID = true, globalPID
		}
		return s.into.Add(durations, at.start, at.duration())
	})
	if len(processes) > 1 {
		for rank := range int64(len(processes)) {
			s.into.Meta.Threads = append(s.into.Meta.Threads, tables.Thread{Rank: tables.Pack(rank)})
		}
	}
	return err
}

// readCalls also counts the calls that launch kernels.
func (s *summarizer) readCalls() error {
	var at row
	var class, name int64
	calls := newMemo(func(name int64) *int64 {
		switch {
		case strings.Contains(s.strings[name], "GraphLaunch"):
			return &s.graphLaunches
		case strings.Contains(s.strings[name], "Launch") && strings.Contains(s.strings[name], "Kernel"):
			return &s.launches
		}
		return new(int64)
	})
	return s.db.scan(cupti+"RUNTIME", []column{
		required("start", &at.start), required("end", &at.end), required("eventClass", &class), required("nameId", &name),
	}, func() error {
		if class == backtraceClass {
			return nil
		}
		counter := *calls.of(name)
		*counter++
		return s.into.Cover(at.start, at.duration())
	})
}

// checkLaunches fails if the kernels are fewer than their launch calls by 1%, since some may have been dropped.
func (s *summarizer) checkLaunches() (err error) {
	launchedAlone := s.kernels
	if s.graphLaunches > 0 {
		var node int64
		err = s.db.scan(cupti+"KERNEL", []column{optional("graphNodeId", &node)}, func() error {
			if node > 0 {
				launchedAlone--
			}
			return nil
		})
	}
	if err == nil && s.launches > launchedAlone && 100*(s.launches-launchedAlone) >= s.launches {
		return ingest.ErrNoSummary
	}
	return err
}

func (s *summarizer) readRanges() error {
	var at row
	var eventType int64
	return s.db.scan(nvtxTable, []column{required("start", &at.start), optional("end", &at.end), required("eventType", &eventType)}, func() error {
		if !isRange(eventType) {
			return nil
		}
		return s.into.Cover(at.start, at.duration())
	})
}

func (s *summarizer) readOtherWork() error {
	var at row
	for _, table := range []string{"MEMCPY", "MEMSET"} {
		err := s.db.scan(cupti+table, []column{required("start", &at.start), required("end", &at.end)}, func() error {
			return s.into.Cover(at.start, at.duration())
		})
		if err != nil {
			return err
		}
	}
	return s.db.scan(cupti+"GRAPH_TRACE", nil, func() error { return ingest.ErrNoSummary })
}
