package nsys

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

const nvtxTable = "NVTX_EVENTS"

// The values of its column eventType that matter here.
const (
	markEvent             = 34
	pushPopRange          = 59
	startEndRange         = 60
	importedPushPopRange  = 70
	importedStartEndRange = 71
	domainCreation        = 75
)

func isStartEnd(eventType int64) bool {
	return eventType == startEndRange || eventType == importedStartEndRange
}

func isRange(eventType int64) bool {
	return eventType == pushPopRange || eventType == importedPushPopRange || isStartEnd(eventType)
}

// An nvtxRange is a range or a mark that waits to be added, since which ranges nest is known only at the end of the table.
type nvtxRange struct {
	row
	globalTID, domain int64
	name, shapes      ingest.Text
	sequence, number  tables.Packed // The number is that of a step, or an operator's id.
	typ               tables.Type
	backward          bool
	startEnd          bool // It was opened and closed by a handle, and not on its thread's stack.
	apart             bool // It takes no part in nesting.
}

// A domainID names an NVTX domain. Each process counts them for itself.
type domainID struct {
	process processID
	id      int64
}

func (r *reader) readRanges() error {
	ranges, domains, err := r.collectRanges()
	if err != nil {
		return err
	}
	setCrossingApart(ranges)

	type scope struct{ globalTID, domain int64 }
	patterns := newMemo(func(s scope) pattern {
		r.process(processOf(s.globalTID)).note(markedRanges)
		return pattern{
			event:   ingest.Event{Thread: r.hostThread(s.globalTID)},
			details: r.details.add(nvtxTable, s.globalTID, map[string]any{"domain": domains[domainID{processOf(s.globalTID), s.domain}]}),
		}
	})
	for _, n := range ranges {
		p := patterns.of(scope{n.globalTID, n.domain})
		e := p.event
		e.Type, e.Name, e.Args[tables.ArgShapes], e.Sequence, e.Backward = n.typ, n.name, n.shapes, n.sequence, n.backward
		if n.typ == tables.Step {
			e.Step = n.number
		} else {
			e.ExternalID = n.number
		}
		if n.apart {
			e.Extent = ingest.Instant
		}
		if err := r.add(&e, n.row, p.details); err != nil {
			return err
		}
	}
	return nil
}

// collectRanges returns the ranges and marks, and the names of the domains.
func (r *reader) collectRanges() (ranges []nvtxRange, domains map[domainID]string, err error) {
	domains = map[domainID]string{}
	var n nvtxRange
	var eventType, textID, endGlobalTID int64
	var written string
	lastTime := int64(math.MinInt64)
	err = r.scanEvents(nvtxTable, &n.row, []column{
		required("eventType", &eventType), text("text", &written), optional("textId", &textID),
		required("globalTid", &n.globalTID), optional("endGlobalTid", &endGlobalTID), optional("domainId", &n.domain),
	}, func() error {
		lastTime = max(lastTime, n.start, n.end)
		if written == "" {
			written = r.strings[textID]
		}
		switch {
		case eventType == domainCreation:
			domains[domainID{processOf(n.globalTID), n.domain}] = written
		case eventType == markEvent:
			mark := nvtxRange{row: row{n.id, n.start, n.start}, globalTID: n.globalTID, domain: n.domain, typ: tables.Other, apart: true}
			mark.name = r.builder.Text(cmp.Or(written, "unknown"))
			ranges = append(ranges, mark)
		case isRange(eventType):
			n.startEnd = isStartEnd(eventType)
			n.apart = endGlobalTID > 0 && endGlobalTID != n.globalTID
			ranges = append(ranges, r.labelled(n, written))
		}
		return r.builder.CheckRoom(int64(cap(ranges)) * int64(unsafe.Sizeof(n)))
	})

	unclosed := tables.Tally{First: tables.NoOffset}
	for i := range ranges {
		if ranges[i].end == missing && ranges[i].typ != tables.Other {
			ranges[i].end = lastTime // As nsys has it.
			unclosed.Count++
		}
	}
	r.builder.Meta().Repaired("an NVTX range that was never closed lasts until the last NVTX event", unclosed)
	return ranges, domains, err
}

// labelled returns a range with all that its text says.
func (r *reader) labelled(n nvtxRange, written string) nvtxRange {
	l := readLabel(written)
	n.typ, n.sequence, n.number, n.backward = l.typ, l.sequence, l.number, l.backward
	if l.name != "" {
		n.name = r.builder.Text(l.name)
	}
	if l.shapes != "" {
		n.shapes = r.builder.Text(l.shapes)
	}
	return n
}

// setCrossingApart sorts the ranges, and takes out of nesting those that cross another on their thread. Otherwise they would
// take its calls from it. Start/end ranges are free to cross, and each domain has a stack of its own.
// Of two that cross, a push/pop range stays before a start/end range, and then the earlier before the later.
func setCrossingApart(ranges []nvtxRange) {
	slices.SortFunc(ranges, func(a, b nvtxRange) int {
		if a.globalTID != b.globalTID {
			return cmp.Compare(a.globalTID, b.globalTID)
		}
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end), cmp.Compare(a.id, b.id))
	})
	var open []*nvtxRange
	for i := range ranges {
		n := &ranges[i]
		for len(open) > 0 && !n.apart {
			outer := open[len(open)-1]
			ended := outer.globalTID != n.globalTID || outer.end <= n.start
			if !ended && n.end <= outer.end {
				break
			}
			if !ended && (n.startEnd || !outer.startEnd) {
				n.apart = true
			} else {
				outer.apart, open = !ended, open[:len(open)-1]
			}
		}
		if !n.apart {
			open = append(open, n)
		}
	}
}
