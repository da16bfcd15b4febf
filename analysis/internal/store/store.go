// Package store runs SQL on an embedded DuckDB. Below it, cache keeps the Parquet files that it reads,
// and sandbox runs the SQL that users write.
package store

import (
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"veloq-lsp/analysis/internal/store/cache"
)

// spillLimit bounds what DuckDB writes to disk. Its own default is nine tenths of the free space.
const spillLimit = 16 << 30

var errClosed = errors.New("the store is closed")

// Options configure a store. The zero value is the default.
type Options struct {
	CacheDir    string // By default VELOQ_CACHE_DIR, or else veloq-lsp in the user's cache folder.
	CacheSize   int64  // The bytes that the cache may hold.
	MemoryLimit int64  // The bytes that DuckDB may use.
}

// A Store is one in-memory DuckDB and the cache that it reads. It is safe for concurrent use.
type Store struct {
	Cache *cache.Cache

	memoryLimit int64
	db          database
	tables      atomic.Int64 // Numbers the tables.
}

// New returns a store. It writes nothing, and does not start DuckDB, until it has to.
func New(options Options) *Store {
	if options.MemoryLimit <= 0 {
		options.MemoryLimit = defaultMemoryLimit()
	}
	return &Store{Cache: cache.New(options.CacheDir, options.CacheSize), memoryLimit: options.MemoryLimit}
}

// DSN returns the settings of a DuckDB that loads no extension. With an empty spillDir it never spills.
func DSN(memoryLimit int64, spillDir string) string {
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
	return errors.Join(err, s.Cache.Close())
}
