package query

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A resultKey is a normalised query and the traces that it was asked of.
type resultKey struct {
	query           string
	trace, baseline *openedTrace
}

type cachedResult struct {
	outcome Outcome
	cells   int
}

// A resultCache remembers the latest outcomes, up to a number of them and a number of cells in all their tables.
type resultCache struct {
	maxCells int

	mu      sync.Mutex
	entries *simplelru.LRU[resultKey, cachedResult]
	cells   int
}

func newResultCache(maxEntries, maxCells int) *resultCache {
	c := &resultCache{maxCells: maxCells}
	// The only error is for a size below 1.
	c.entries, _ = simplelru.NewLRU(max(maxEntries, 1), func(_ resultKey, evicted cachedResult) { c.cells -= evicted.cells })
	return c
}

func (c *resultCache) get(key resultKey) (Outcome, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries.Get(key)
	return entry.outcome, ok
}

func (c *resultCache) put(key resultKey, outcome Outcome) {
	entry := cachedResult{outcome: outcome}
	if table := outcome.Answer.Table; table != nil {
		const bytesPerCell = 64 // A long text weighs as much as several cells.
		for _, row := range table.Rows {
			entry.cells += len(row) + int(textSize(row)/bytesPerCell)
		}
	} else if outcome.Answer.Data != nil {
		entry.cells = c.maxCells / 16 // Its size is unknown.
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, entry)
	c.cells += entry.cells
	for c.cells > c.maxCells && c.entries.Len() > 1 {
		c.entries.RemoveOldest()
	}
}

// forget drops the outcomes of a trace that is closing.
func (c *resultCache) forget(closed *openedTrace) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range c.entries.Keys() {
		if key.trace == closed || key.baseline == closed {
			c.entries.Remove(key)
		}
	}
}
