package ingest

import (
	"context"
	"io"
)

// MaxExpansion is how many times a large gzip file may expand. Traces compress 10 to 30 times.
const MaxExpansion = 200

// MaxInflated returns the most that a gzip file of this size may expand to.
func MaxInflated(size int64) int64 { return max(256<<20, MaxExpansion*size) }

// WatchedReader returns a reader that reports its progress, and ends with its context:
// some gzip streams give no text for as long as they last.
func WatchedReader(ctx context.Context, reader io.Reader, progress func(n int64)) io.Reader {
	return watchedReader{ctx, reader, progress}
}

type watchedReader struct {
	ctx      context.Context
	reader   io.Reader
	progress func(int64)
}

func (w watchedReader) Read(buffer []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.reader.Read(buffer)
	w.progress(int64(n))
	return n, err
}
