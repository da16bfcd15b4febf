// Package store runs SQL on an embedded DuckDB and keeps the cache of Parquet files that it reads.
// It is the only importer of the driver.
package store

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
)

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
}

// New returns a store. It touches neither the disk nor DuckDB until it has to.
func New(options Options) *Store {
	options.CacheDir = cmp.Or(options.CacheDir, os.Getenv("VELOQ_CACHE_DIR"))
	if options.CacheDir == "" {
		dir, _ := os.UserCacheDir()
		options.CacheDir = filepath.Join(cmp.Or(dir, os.TempDir()), "veloq-lsp")
	}
	return &Store{options: options}
}

// CacheDir returns the cache folder, which may not exist yet.
func (s *Store) CacheDir() string { return s.options.CacheDir }

func (s *Store) dsn() string {
	settings := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		"enable_external_file_cache":   {"false"},
		"temp_directory":               {filepath.Join(s.options.CacheDir, fmt.Sprintf("spill-%d", os.Getpid()))},
	}
	if s.options.MemoryLimit > 0 {
		settings.Set("memory_limit", fmt.Sprintf("%dB", s.options.MemoryLimit))
	}
	return "?" + settings.Encode()
}

// Close stops DuckDB.
func (s *Store) Close() error {
	s.db.mu.Lock()
	defer s.db.mu.Unlock()
	s.db.closed = true
	if s.db.pool == nil {
		return nil
	}
	return s.db.pool.Close()
}
