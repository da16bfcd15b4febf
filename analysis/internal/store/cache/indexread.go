package cache

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"veloq-lsp/internal/folder"
)

// These bound what is read of a stranger's entry.
const (
	maxEntryFiles    = 64
	maxManifestBytes = 64 << 10
	// An entry is about an eighth of a plain trace's size, and a few times that of a compressed one.
	smallEntryBytes, maxEntryGrowth = 16 << 20, 256
)

// An indexEntry is an entry of an index whose manifest fits the trace file. Its files are checked when they are first used,
// since most questions need only a few small ones.
type indexEntry struct {
	dir           string
	format        IndexFormat
	sums          map[string]fileSum
	manifestStamp Stamp
	nowhere       string // A folder that does not exist, and that no stranger can make.

	mu      sync.Mutex
	checked stamps // By path.
	damaged bool
	forged  bool // See Entry.Refuse.

	// Guarded by Cache.mu.
	holds    int
	replaced bool // The trace file has since been opened without it.
}

// FromIndex returns the entry that an index has for a trace file. The files that are needed at once are checked before it returns.
// The error is ErrNoIndex, or else says what is wrong with the entry in the nearest index.
func (c *Cache) FromIndex(tracePath string, format IndexFormat, needed ...string) (*Entry, error) {
	c.mu.Lock()
	earlier := c.indexed[tracePath]
	c.mu.Unlock()
	found, err := findIndexEntry(tracePath, format)
	if err == nil {
		found.nowhere = filepath.Join(c.work.path, "damaged-index-entry")
	}
	if err == nil && earlier != nil && earlier.isSameAs(found) {
		found = earlier // What has been checked, or has failed its check, need not be read again.
	}
	if err == nil && !found.check(needed...) {
		err = errEntryDamaged
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		if earlier != nil {
			earlier.replaced = true
		}
		return nil, err
	}
	c.indexed[tracePath] = found
	found.holds, found.replaced = found.holds+1, false
	return &Entry{dir: found.dir, indexed: found, release: sync.OnceFunc(func() { c.releaseIndexed(tracePath, found) })}, nil
}

// LookupAnywhere is Lookup in the indexes, and then in the cache. Of an index it checks only the entry's first file.
func (c *Cache) LookupAnywhere(tracePath string, format IndexFormat) (dir string, fresh bool) {
	if entry, err := findIndexEntry(tracePath, format); err == nil && entry.check(format.Required[0]) {
		return entry.dir, true
	}
	return c.Lookup(tracePath, format.Version)
}

// releaseIndexed forgets an entry that nobody holds, unless it is damaged: opening the trace again must not choose it again.
func (c *Cache) releaseIndexed(tracePath string, entry *indexEntry) {
	sound := entry.check()
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.holds--; entry.holds == 0 && sound && c.indexed[tracePath] == entry {
		delete(c.indexed, tracePath)
	}
}

// findIndexEntry looks in every index that may have the file's entry, and then in those of the file that a link leads to.
func findIndexEntry(tracePath string, format IndexFormat) (*indexEntry, error) {
	reason := ErrNoIndex
	search := func(path string) *indexEntry {
		for _, place := range indexPlaces(path) {
			entry, err := openIndexEntry(place, path, format)
			if err == nil {
				return entry
			}
			if errors.Is(reason, ErrNoIndex) || errors.Is(reason, errEntryMissing) {
				reason = err
			}
		}
		return nil
	}
	if entry := search(tracePath); entry != nil {
		return entry, nil
	}
	if target, err := filepath.EvalSymlinks(tracePath); err == nil && target != tracePath {
		if entry := search(target); entry != nil {
			return entry, nil
		}
	}
	return nil, reason
}

// openIndexEntry reads an entry's manifest, and holds it against the trace file and the entry's folder.
func openIndexEntry(place indexPlace, tracePath string, format IndexFormat) (*indexEntry, error) {
	dir := place.dir()
	files, err := listPlainFiles(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errEntryMissing
	}
	manifestFile, found := files[manifestName]
	if err != nil || !found || manifestFile.size > maxManifestBytes {
		return nil, errEntryDamaged
	}
	delete(files, manifestName)
	var m manifest
	if text, err := os.ReadFile(filepath.Join(dir, manifestName)); err != nil || json.Unmarshal(text, &m) != nil {
		return nil, errEntryDamaged
	}
	if m.Version != format.Version {
		return nil, errEntryVersion
	}
	if now, err := fingerprintOf(tracePath, place.relative); err != nil || !m.Trace.describes(now) {
		return nil, errEntryStale
	}
	largest := smallEntryBytes + maxEntryGrowth*m.Trace.Size
	fits := func(listed fileSum, actual Stamp) bool { return listed.Size == actual.size && actual.size <= largest }
	lacks := func(name string) bool { _, has := files[name]; return !has }
	if !maps.EqualFunc(m.Files, files, fits) || slices.ContainsFunc(format.Required, lacks) {
		return nil, errEntryDamaged
	}
	return &indexEntry{dir: dir, format: format, sums: m.Files, manifestStamp: manifestFile, checked: stamps{}}, nil
}

// listPlainFiles returns the stamps of a folder's files by name. It fails if the folder is a link, or holds anything but regular files:
// a link could lead out of the index, and a pipe would never end.
func listPlainFiles(dir string) (map[string]Stamp, error) {
	if info, err := os.Lstat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, errEntryDamaged
	}
	children, err := folder.List(dir, maxEntryFiles)
	files := make(map[string]Stamp, len(children))
	for _, child := range children {
		info, err := child.Info()
		if err != nil || !info.Mode().IsRegular() {
			return nil, errEntryDamaged
		}
		files[child.Name()] = StampFrom(info)
	}
	return files, err
}

// isSameAs reports whether two openings found the same entry, with no change to the files that the first has checked.
func (e *indexEntry) isSameAs(later *indexEntry) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.dir == later.dir && e.manifestStamp == later.manifestStamp && e.checked.unchanged()
}

// names lists all the files in the order in which to check them. It repeats the required ones.
func (e *indexEntry) names() []string {
	return slices.AppendSeq(slices.Clone(e.format.Required), maps.Keys(e.sums))
}

// check checks those of some files that have not been checked, and reports whether no file of the entry has failed so far.
func (e *indexEntry) check(names ...string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range names {
		path := filepath.Join(e.dir, name)
		if _, done := e.checked[path]; !done && !e.damaged {
			e.damaged = !e.checkFile(name, path)
		}
	}
	return !e.damaged
}

func (e *indexEntry) checkFile(name, path string) bool {
	listed, isListed := e.sums[name]
	info, err := os.Lstat(path)
	if !isListed || err != nil || !info.Mode().IsRegular() || info.Size() != listed.Size {
		return false
	}
	e.checked[path] = StampFrom(info)
	sum, err := sumFile(path)
	return err == nil && sum == listed && e.format.Check(e.dir, name) == nil
}

func (e *indexEntry) refuse() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.damaged { // Otherwise the reader failed only because a checksum had.
		e.damaged, e.forged = true, true
	}
}

func (e *indexEntry) isForged() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.forged
}

// intact reports whether no file has failed its check, or has been written since it passed.
func (e *indexEntry) intact() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return !e.damaged && e.checked.unchanged()
}

// indexesIntact reports whether the entries of indexes that are in use for these traces are intact. If one is not,
// it checks all the files of the others, so that opening the trace once more is enough.
func (c *Cache) indexesIntact(tracePaths []string) bool {
	var entries []*indexEntry
	c.mu.Lock()
	for _, path := range tracePaths {
		if entry := c.indexed[path]; entry != nil && entry.holds > 0 && !entry.replaced {
			entries = append(entries, entry)
		}
	}
	c.mu.Unlock()
	if !slices.ContainsFunc(entries, func(e *indexEntry) bool { return !e.intact() }) {
		return true
	}
	anyForged := slices.ContainsFunc(entries, (*indexEntry).isForged)
	for _, entry := range entries {
		if anyForged {
			entry.refuse()
		}
		entry.check(entry.names()...)
	}
	return false
}
