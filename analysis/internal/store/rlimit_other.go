//go:build !linux

package store

// limitMemory does nothing where the system does not enforce RLIMIT_DATA. DuckDB's own limit and the time limit remain.
func limitMemory(int64) error { return nil }
