// Package store runs SQL on an embedded DuckDB and keeps the cache of Parquet files that it reads.
// It is the only importer of the driver.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
)

const (
	defaultCacheSize = 20 << 30
	spillLimit       = 16 << 30 // DuckDB's own default is nine tenths of the free disk.
)

var errClosed = errors.New("the store is closed")

// Options configure a store. The zero value is the default.
type Options struct {
	CacheDir    string // By default VELOQ_CACHE_DIR, or else veloq-lsp in the user's cache folder.
	CacheSize   int64  // The bytes that the cache may hold.
	MemoryLimit int64  // The bytes that DuckDB may use.
}

// A Store is one in-memory DuckDB and one cache folder. It is safe for concurrent use.
type Store struct {
	options Options
	db      database
	tables  atomic.Int64 // Numbers the tables.

	children chan struct{} // Has a token for each guarded query that is running.

	cache    cache
	tally    tally
	work     *workFolder // In the cache.
	fallback *workFolder // In the temporary folder, for when the cache cannot be written.
}

// New returns a store. It writes nothing, and does not start DuckDB, until it has to.
func New(options Options) *Store {
	options.CacheDir = cmp.Or(options.CacheDir, os.Getenv("VELOQ_CACHE_DIR"))
	if options.CacheDir == "" {
		if dir, err := os.UserCacheDir(); err == nil {
			options.CacheDir = filepath.Join(dir, "veloq-lsp")
		} else {
			options.CacheDir = filepath.Join(os.TempDir(), fmt.Sprintf("veloq-lsp-%d", os.Getuid()))
		}
	}
	if dir, err := filepath.Abs(options.CacheDir); err == nil {
		options.CacheDir = dir
	}
	if options.CacheSize <= 0 {
		options.CacheSize = defaultCacheSize
	}
	if options.MemoryLimit <= 0 {
		options.MemoryLimit = defaultMemoryLimit()
	}
	return &Store{
		options:  options,
		children: make(chan struct{}, maxChildren),
		cache:    cache{slots: map[string]*slot{}},
		work:     newWorkFolder(options.CacheDir),
		fallback: newWorkFolder(os.TempDir()),
	}
}

// CacheDir returns the cache folder, which may not exist yet.
func (s *Store) CacheDir() string { return s.options.CacheDir }

// dsn returns the settings of a DuckDB that loads no extension. With an empty spillDir it never spills.
func dsn(memoryLimit int64, spillDir string) string {
	return "?" + url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		"enable_external_file_cache":   {"false"},
		"memory_limit":                 {fmt.Sprintf("%dB", memoryLimit)},
		"temp_directory":               {spillDir},
		"max_temp_directory_size":      {fmt.Sprintf("%dB", int64(spillLimit))},
	}.Encode()
}

// Close stops DuckDB and removes the store's temporary files.
func (s *Store) Close() (err error) {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	s.db.closed = true
	if s.db.pool != nil {
		err = s.db.pool.Close()
	}
	s.settle()
	return errors.Join(err, s.work.remove(), s.fallback.remove())
}
