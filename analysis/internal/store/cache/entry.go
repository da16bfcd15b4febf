package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

var (
	// ErrChanging is returned for a trace that changed each time it was read.
	ErrChanging = errors.New("the file keeps changing while it is read")
	// ErrUnwritable is wrapped by the error when neither the cache nor the temporary folder can take an entry.
	ErrUnwritable = errors.New("neither the cache nor the temporary folder can be written")
)

// buildAttempts is how often a trace is read before it is taken to be still being written.
const buildAttempts = 3

// An entry's name has two parts: for the trace's path with the format's version, and for the trace's stamp.
var entryName = regexp.MustCompile(`^(trace-[0-9a-f]{24})-[0-9a-f]{16}$`)

func nameEntry(tracePath, version string, stamp Stamp) string {
	which, state := sha256.Sum256([]byte(version+"\x00"+tracePath)), sha256.Sum256(fmt.Append(nil, stamp))
	return fmt.Sprintf("trace-%x-%x", which[:12], state[:8])
}

// An Entry is a hold on the immutable files derived from one trace file. They are not evicted while it lasts.
type Entry struct {
	dir     string
	release func()
	indexed *indexEntry // Nil unless it lies in an index.
}

// Dir returns the entry's folder, from which any of its files may be read.
func (e *Entry) Dir() string {
	if e.indexed == nil {
		return e.dir
	}
	return e.DirWith(e.indexed.names()...)
}

// DirWith is Dir for a caller that reads only some files. The files of an index are checked when they are first asked for.
// If one has failed, the folder is one that does not exist. Reading then fails, and Untouched says to open the trace again.
func (e *Entry) DirWith(names ...string) string {
	if e.indexed != nil && !e.indexed.check(names...) {
		return e.indexed.nowhere
	}
	return e.dir
}

// Path returns the path of one of the entry's files.
func (e *Entry) Path(name string) string { return filepath.Join(e.DirWith(name), name) }

// Has reports whether the entry lies in an index, and has one of the files that are optional there.
func (e *Entry) Has(name string) bool {
	if e.indexed == nil {
		return false
	}
	_, has := e.indexed.sums[name]
	return has
}

// Refuse is for a reader that has found a file of an index to be impossible, though its checksum is right.
// No accident does that, so no entry of the trace's index is used any more.
func (e *Entry) Refuse() {
	if e.indexed != nil {
		e.indexed.refuse()
	}
}

// Release ends the hold. Calling it again does nothing.
func (e *Entry) Release() { e.release() }

// A slot is what a process knows of an entry that it holds or is making.
type slot struct {
	name, tracePath string
	holds           int           // Guarded by Cache.mu.
	turn            chan struct{} // Has a token while one caller checks or builds the entry.

	// Guarded by Cache.mu.
	dir   string // Empty until the entry is known to be sound.
	files stamps
}

// Entry returns the checked entry of a trace file, calling build with an empty folder to fill if there is none.
// The version names the format of what build writes. Build is called again if the trace changed meanwhile,
// or if the cache proved to be full; otherwise its error is returned as it is.
//
// Processes do not wait for each other, since one may be suspended: each builds, and the first to publish wins.
func (c *Cache) Entry(ctx context.Context, tracePath, version string, build func(dir string) error) (*Entry, error) {
	tracePath, err := filepath.Abs(tracePath)
	if err != nil {
		return nil, err
	}
	for range buildAttempts {
		stamp, err := StampOf(tracePath)
		if err != nil {
			return nil, err
		}
		held := c.hold(nameEntry(tracePath, version, stamp), tracePath)
		dir, err := c.fill(ctx, held, func(dir string) error {
			err := build(dir)
			if now, _ := stat(tracePath); now != stamp && ctx.Err() == nil {
				return ErrChanging
			}
			return err
		})
		if err == nil {
			return &Entry{dir: dir, release: sync.OnceFunc(func() { c.release(held) })}, nil
		}
		c.release(held)
		if !errors.Is(err, ErrChanging) {
			return nil, err
		}
	}
	return nil, ErrChanging
}

// Lookup returns the folder of a trace file's entry, and whether a sound one is there. It builds nothing.
func (c *Cache) Lookup(tracePath, version string) (dir string, fresh bool) {
	tracePath, _ = filepath.Abs(tracePath)
	stamp, _ := stat(tracePath)
	name := nameEntry(tracePath, version, stamp)
	if dir := filepath.Join(c.fallback.path, name); verify(dir) == nil {
		return dir, true
	}
	dir = filepath.Join(c.dir, name)
	return dir, verify(dir) == nil
}

func (c *Cache) hold(name, tracePath string) *slot {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.slots[name]
	if held == nil {
		held = &slot{name: name, tracePath: tracePath, turn: make(chan struct{}, 1)}
		c.slots[name] = held
	}
	held.holds++
	return held
}

func (c *Cache) release(held *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held.holds--; held.holds > 0 {
		return
	}
	delete(c.slots, held.name)
	c.unmark(held.name)
	if filepath.Dir(held.dir) == c.fallback.path {
		_ = os.RemoveAll(held.dir) // The temporary folder has no cap, so it keeps only what is in use.
	} else if held.dir != "" {
		touch(held.dir)
	}
}

// touch records a use of an entry, for eviction.
func touch(dir string) { _ = os.Chtimes(dir, time.Time{}, time.Now()) }

// fill returns the folder of a slot's entry, once it has found or built a sound one.
func (c *Cache) fill(ctx context.Context, held *slot, build func(dir string) error) (string, error) {
	select {
	case held.turn <- struct{}{}:
		defer func() { <-held.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	c.mu.Lock()
	dir, files := held.dir, held.files
	c.mu.Unlock()
	if dir != "" && files.unchanged() {
		return dir, nil
	}

	c.mark(held.name)
	dir = filepath.Join(c.dir, held.name)
	files, err := stampFiles(dir)
	if err != nil || verify(dir) != nil {
		if dir, err = c.build(held.name, build); err != nil {
			return "", err
		}
		if files, err = stampFiles(dir); err != nil {
			return "", fmt.Errorf("%w: %w", ErrUnwritable, err)
		}
		c.grow(files.size())
	}
	touch(dir)
	c.mu.Lock()
	defer c.mu.Unlock()
	held.dir, held.files = dir, files
	return dir, nil
}

// build publishes an entry in the cache, or else in the temporary folder.
func (c *Cache) build(name string, build func(dir string) error) (string, error) {
	dir := filepath.Join(c.dir, name)
	err := publish(c.work, dir, build)
	if errors.Is(err, ErrUnwritable) {
		dir = filepath.Join(c.fallback.path, name)
		err = publish(c.fallback, dir, build)
	}
	return dir, err
}

// publish builds an entry inside work and renames it to dir, so that nobody ever sees a part of one.
func publish(work *workFolder, dir string, build func(dir string) error) error {
	draft, err := work.newDir("build")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	defer os.RemoveAll(draft)
	// While this file is there, nobody has deleted the cache under the build and left it half of its files.
	witness := filepath.Join(draft, checksumsName)
	if err := os.WriteFile(witness, nil, 0o600); err != nil {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	err = build(draft)
	if _, gone := os.Stat(witness); gone != nil {
		err = gone
	} else if err != nil && !noRoom(err) {
		return err
	}
	if err == nil {
		err = seal(draft, filepath.Base(dir))
	}
	if err == nil {
		err = replace(work, draft, dir)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnwritable, err)
	}
	return nil
}

// replace renames draft to dir, unless another process has put a sound entry there.
func replace(work *workFolder, draft, dir string) (err error) {
	for range buildAttempts {
		if err = os.Rename(draft, dir); err == nil || verify(dir) == nil {
			return nil
		}
		_ = discard(work, dir) // If this fails, so does the next rename.
	}
	return err
}

// discard removes an entry in one step, so that no reader meets a part of it.
func discard(work *workFolder, dir string) error {
	if bin, err := work.newDir("discard"); err == nil {
		defer os.RemoveAll(bin)
		if os.Rename(dir, filepath.Join(bin, "entry")) == nil {
			return nil
		}
	}
	return os.RemoveAll(dir) // A full disk has no room for the bin.
}

// Untouched reports whether the files of the entries held for these traces are all there and unwritten.
// It reads none of them.
func (c *Cache) Untouched(tracePaths []string) bool {
	return c.check(tracePaths, func(_ string, files stamps) bool { return files.unchanged() })
}

// Sound is Untouched, and compares the checksums as well.
func (c *Cache) Sound(tracePaths []string) bool {
	return c.check(tracePaths, func(dir string, files stamps) bool { return files.unchanged() && verify(dir) == nil })
}

// check tests the entries held for these traces. One that fails is checked in full when Entry is next asked for it.
func (c *Cache) check(tracePaths []string, test func(dir string, files stamps) bool) bool {
	wanted := make(map[string]bool, len(tracePaths))
	for _, path := range tracePaths {
		wanted[path] = true
	}
	copies := map[*slot]slot{}
	c.mu.Lock()
	for _, held := range c.slots {
		if wanted[held.tracePath] && held.dir != "" {
			copies[held] = *held
		}
	}
	c.mu.Unlock()
	passed := c.indexesIntact(tracePaths)
	for held, was := range copies {
		if !test(was.dir, was.files) {
			passed = false
			c.mu.Lock()
			held.files = stamps{was.dir: {}} // No folder has this stamp.
			c.mu.Unlock()
		}
	}
	return passed
}
