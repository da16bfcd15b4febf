package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// recountAfter is how long a store trusts its tally of the cache, to which other processes add too.
const recountAfter = time.Minute

// A tally lets a store publish a thousand entries without listing the cache a thousand times.
type tally struct {
	mu      sync.Mutex
	size    int64 // At the last count, plus what this store has published since.
	trimAt  int64 // The size at which to count again.
	counted time.Time
}

// mark tells other processes that an entry is in use. A lock on each would cost a descriptor per rank.
// Without a mark an entry may be evicted, and is then built again.
func (s *Store) mark(name string) {
	if s.work.ensure() == nil {
		_ = os.WriteFile(filepath.Join(s.work.path, name), nil, 0o600)
	}
}

func (s *Store) unmark(name string) { _ = os.Remove(filepath.Join(s.work.path, name)) }

// grow accounts for a new entry, and trims the cache if it may have outgrown its cap.
func (s *Store) grow(bytes int64) {
	s.tally.mu.Lock()
	defer s.tally.mu.Unlock()
	s.tally.size += bytes
	if s.tally.size > s.tally.trimAt || time.Since(s.tally.counted) > recountAfter {
		s.tally.size, s.tally.counted = s.trim(), time.Now()
		// When held entries alone exceed the cap, counting again at once would find nothing to evict.
		s.tally.trimAt = s.options.CacheSize
		if s.tally.size > s.options.CacheSize {
			s.tally.trimAt = s.tally.size + s.tally.size/4
		}
	}
}

// settle evicts what was spared only because this store held it.
func (s *Store) settle() {
	s.tally.mu.Lock()
	defer s.tally.mu.Unlock()
	if s.tally.size > s.options.CacheSize {
		s.tally.size = s.trim()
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
func (s *Store) trim() (size int64) {
	entries, _ := listEntries(s.options.CacheDir)
	held := s.heldEntries()
	evict := func(entry listedEntry) bool {
		return !held[entry.name] && discard(s.work, filepath.Join(s.options.CacheDir, entry.name)) == nil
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
	if size <= s.options.CacheSize {
		return size
	}
	// Going below the cap leaves room for many entries before the next count.
	goal := s.options.CacheSize - s.options.CacheSize/8
	for _, entry := range slices.Backward(kept) {
		if size > goal && evict(entry) {
			size -= entry.size
		}
	}
	return size
}

func (s *Store) heldEntries() map[string]bool {
	held := map[string]bool{}
	for _, work := range sweep(s.options.CacheDir) {
		marks, _ := os.ReadDir(work)
		for _, mark := range marks {
			held[mark.Name()] = true
		}
	}
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	for name := range s.cache.slots {
		held[name] = true
	}
	return held
}

// Clean deletes the cache's entries and what killed processes left, and returns the bytes that the entries took.
// Anything else in the folder stays. A running server builds again what it needs.
func (s *Store) Clean() (freed int64, err error) {
	entries, err := listEntries(s.options.CacheDir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		if failed := os.RemoveAll(filepath.Join(s.options.CacheDir, entry.name)); failed != nil {
			err = errors.Join(err, failed)
		} else {
			freed += entry.size
		}
	}
	sweep(s.options.CacheDir)
	return freed, err
}
