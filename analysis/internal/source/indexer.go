package source

import "context"

// An Indexer is a Source that reads a trace once, into the cache or into an index that others can read too.
type Indexer interface {
	// Indexed reports whether the trace can be opened without being read again.
	Indexed(Request) bool
	// Index writes the entries of a shard's files, and returns the folder of the index. The fault of one file
	// does not stop the others, and is only reported with that file.
	Index(context.Context, Request, IndexJob) (dir string, err error)
}

// An IndexJob says which files of a trace to index, and where.
type IndexJob struct {
	Dir string // Absolute. If it is empty, the index goes into the traces' folder.
	// Shard, counted from 0, is one of Shards parts of the work. It takes every Shards-th file of the sorted list.
	Shard, Shards int
	// Finished is told of each file of the shard, one at a time.
	Finished func(IndexedFile)
}

// An IndexedFile is the outcome of indexing one file.
type IndexedFile struct {
	Label       string
	Done, Total int  // The files of the shard that are finished, this one included, and all of them.
	Built       bool // It had no sound entry before.
	Skipped     bool // It was found with the traces, but is none.
	Err         error
}
