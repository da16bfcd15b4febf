// Package cache keeps the files that are derived from traces. An entry is immutable, is checked before it is used,
// and is shared safely between processes.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const defaultSize = 20 << 30

var errClosed = errors.New("the cache is closed")

// A Cache is one process's use of a cache folder. It is safe for concurrent use.
type Cache struct {
	dir  string
	size int64 // The bytes that the folder may hold.

	mu      sync.Mutex
	slots   map[string]*slot
	indexed map[string]*indexEntry // The entries of indexes that are in use or damaged, by the path of the trace file.

	tally    tally
	work     *workFolder // In the cache.
	fallback *workFolder // In the temporary folder, for when the cache cannot be written.
}

// New returns a cache that may hold size bytes, or a default amount if that is 0. An empty dir stands for
// VELOQ_CACHE_DIR, or else veloq-lsp in the user's cache folder. Nothing is written until it has to be.
func New(dir string, size int64) *Cache {
	dir = cmp.Or(dir, os.Getenv("VELOQ_CACHE_DIR"), defaultDir())
	// No shell has expanded a setting that comes from an editor.
	if home, err := os.UserHomeDir(); err == nil && (dir == "~" || strings.HasPrefix(filepath.ToSlash(dir), "~/")) {
		dir = filepath.Join(home, dir[1:])
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if size <= 0 {
		size = defaultSize
	}
	return &Cache{
		dir: dir, size: size, slots: map[string]*slot{}, indexed: map[string]*indexEntry{},
		work: newWorkFolder(dir), fallback: newWorkFolder(os.TempDir()),
	}
}

func defaultDir() string {
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "veloq-lsp")
	}
	return filepath.Join(os.TempDir(), fmt.Sprintf("veloq-lsp-%d", os.Getuid()))
}

// Dir returns the cache's folder, which may not exist yet.
func (c *Cache) Dir() string { return c.dir }

// Close removes this process's temporary files.
func (c *Cache) Close() error {
	c.settle()
	return errors.Join(c.work.remove(), c.fallback.remove())
}
