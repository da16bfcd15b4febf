package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// recountAfter is how long a process trusts its tally of the cache, to which other processes add too.
const recountAfter = time.Minute

// A tally lets a process publish a thousand entries without listing the cache a thousand times.
type tally struct {
	mu      sync.Mutex
	size    int64 // At the last count, plus what this process has published since.
	trimAt  int64 // The size at which to count again.
	counted time.Time
}

// mark tells other processes that an entry is in use. A lock on each would cost a descriptor per rank.
// Without a mark an entry may be evicted, and is then built again.
func (c *Cache) mark(name string) {
	if c.work.ensure() == nil {
		_ = os.WriteFile(filepath.Join(c.work.path, name), nil, 0o600)
	}
}

func (c *Cache) unmark(name string) { _ = os.Remove(filepath.Join(c.work.path, name)) }

// grow accounts for a new entry, and trims the cache if it may have outgrown its cap.
func (c *Cache) grow(bytes int64) {
	c.tally.mu.Lock()
	defer c.tally.mu.Unlock()
	c.tally.size += bytes
	if c.tally.size > c.tally.trimAt || time.Since(c.tally.counted) > recountAfter {
		c.tally.size, c.tally.counted = c.trim(), time.Now()
		// When held entries alone exceed the cap, counting again at once would find nothing to evict.
		c.tally.trimAt = c.size
		if c.tally.size > c.size {
			c.tally.trimAt = c.tally.size + c.tally.size/4
		}
	}
}

// settle evicts what was spared only because this process held it.
func (c *Cache) settle() {
	c.tally.mu.Lock()
	defer c.tally.mu.Unlock()
	if c.tally.size > c.size {
		c.tally.size = c.trim()
	}
}

type listedEntry struct {
	name string
	size int64
	used time.Time
}

// listEntries returns the entries of every version, the most recently used first.
func listEntries(cacheDir string) ([]listedEntry, error) {
	children, err := os.ReadDir(cacheDir)
	var entries []listedEntry
	for _, child := range children {
		if !entryName.MatchString(child.Name()) {
			continue
		}
		if info, err := child.Info(); err == nil {
			files, _ := stampFiles(filepath.Join(cacheDir, child.Name()))
			entries = append(entries, listedEntry{child.Name(), files.size(), info.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b listedEntry) int { return b.used.Compare(a.used) })
	return entries, err
}

// trim evicts the entries of earlier states of a trace, and then the least recently used ones.
// It spares those that any process holds, and returns the size of what is left.
func (c *Cache) trim() (size int64) {
	entries, _ := listEntries(c.dir)
	held := c.heldEntries()
	evict := func(entry listedEntry) bool {
		return !held[entry.name] && discard(c.work, filepath.Join(c.dir, entry.name)) == nil
	}
	seen := map[string]bool{}
	var kept []listedEntry
	for _, entry := range entries {
		trace := entryName.FindStringSubmatch(entry.name)[1]
		if !seen[trace] || !evict(entry) {
			kept, size = append(kept, entry), size+entry.size
		}
		seen[trace] = true
	}
	if size <= c.size {
		return size
	}
	// Going below the cap leaves room for many entries before the next count.
	goal := c.size - c.size/8
	for _, entry := range slices.Backward(kept) {
		if size > goal && evict(entry) {
			size -= entry.size
		}
	}
	return size
}

func (c *Cache) heldEntries() map[string]bool {
	held := map[string]bool{}
	for _, work := range sweep(c.dir) {
		marks, _ := os.ReadDir(work)
		for _, mark := range marks {
			held[mark.Name()] = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.slots {
		held[name] = true
	}
	return held
}

// Clean deletes the cache's entries and what killed processes left, and returns the bytes that the entries took.
// Anything else in the folder stays. A running server builds again what it needs.
func (c *Cache) Clean() (freed int64, err error) {
	entries, err := listEntries(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		if failed := os.RemoveAll(filepath.Join(c.dir, entry.name)); failed != nil {
			err = errors.Join(err, failed)
		} else {
			freed += entry.size
		}
	}
	sweep(c.dir)
	return freed, err
}
