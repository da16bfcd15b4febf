package query

import (
	"slices"
	"sync"
)

// A memoKey is a normalised query and the traces that it was asked of.
type memoKey struct {
	query           string
	trace, baseline *load
}

type memoEntry struct {
	key     memoKey
	outcome Outcome
	cells   int
}

// A memo remembers the latest outcomes. There are few enough to search in order.
type memo struct {
	maxEntries, maxCells int

	mu      sync.Mutex
	entries []*memoEntry // The least recently used first.
}

func (m *memo) get(key memoKey) (Outcome, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.entries, func(entry *memoEntry) bool { return entry.key == key })
	if i < 0 {
		return Outcome{}, false
	}
	entry := m.entries[i]
	m.entries = append(slices.Delete(m.entries, i, i+1), entry)
	return entry.outcome, true
}

func (m *memo) put(key memoKey, outcome Outcome) {
	entry := &memoEntry{key: key, outcome: outcome}
	if table := outcome.Answer.Table; table != nil {
		const bytesPerCell = 64 // A long text weighs as much as several cells.
		for _, row := range table.Rows {
			entry.cells += len(row) + int(textSize(row)/bytesPerCell)
		}
	} else if outcome.Answer.Data != nil {
		entry.cells = m.maxCells / 16 // Its size is unknown.
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = append(m.entries, entry)
	keep, cells := 1, entry.cells
	for ; keep < min(len(m.entries), m.maxEntries); keep++ {
		if cells += m.entries[len(m.entries)-1-keep].cells; cells > m.maxCells {
			break
		}
	}
	m.entries = slices.Delete(m.entries, 0, len(m.entries)-keep)
}

// forget drops the outcomes of a trace that is closing.
func (m *memo) forget(closed *load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = slices.DeleteFunc(m.entries, func(entry *memoEntry) bool {
		return entry.key.trace == closed || entry.key.baseline == closed
	})
}
