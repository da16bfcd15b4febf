package source

// An Indexer is a Source that reads a trace once, into the cache.
type Indexer interface {
	// Indexed reports whether the trace can be opened without being read again.
	Indexed(Request) bool
}
