package nsys

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/textfile"
)

// unpack returns the path of a file's plain content: its own, or for a gzip that of a new file in scratch.
func unpack(ctx context.Context, path string, size int64, scratch string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, compressed, err := textfile.Inflate(ingest.WatchedReader(ctx, file, func(int64) {}))
	if !compressed {
		return path, err
	}
	// nsys tells a report by its extension.
	plain := filepath.Join(scratch, "unpacked"+filepath.Ext(strings.TrimSuffix(path, ".gz")))
	if err == nil {
		err = writeAtMost(plain, content, ingest.MaxInflated(size))
	}
	if _, ofSystem := errors.AsType[*fs.PathError](err); err != nil && !ofSystem {
		return "", damaged("its gzip stream is cut short or damaged: %v", err)
	}
	return plain, err
}

func writeAtMost(path string, content io.Reader, limit int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, limit+1))
	if size > limit {
		err = errors.New("it expands far more than any export does")
	}
	return errors.Join(err, file.Close())
}
