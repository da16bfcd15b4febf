//go:build !linux

package sandbox

// limitMemory does nothing where the system does not enforce RLIMIT_DATA. DuckDB's own limit and the time limit remain.
func limitMemory(int64) error { return nil }
