package nsys

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/textfile"
)

// unpack returns the path of a file's plain content: its own, or for a gzip that of a new file in scratch.
func unpack(ctx context.Context, path, scratch string) (plainPath string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	magic := make([]byte, 2)
	if _, err := file.ReadAt(magic, 0); err != nil || !textfile.IsGzip(magic) {
		return path, err
	}
	info, err := file.Stat()
	if err != nil {
		return "", err
	}

	plainName := "unpacked" + filepath.Ext(strings.TrimSuffix(path, ".gz")) // nsys tells a report by its extension.
	plain, err := os.OpenFile(filepath.Join(scratch, plainName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, plain.Close()) }()
	err = inflate(ctx, plain, file, ingest.MaxInflated(info.Size()))
	if _, ofSystem := errors.AsType[*fs.PathError](err); err != nil && !ofSystem {
		return "", damaged("its gzip stream is cut short or damaged: %v", err)
	}
	return plain.Name(), err
}

func inflate(ctx context.Context, to io.Writer, from io.Reader, limit int64) error {
	stream, err := gzip.NewReader(ingest.WatchedReader(ctx, from, func(int64) {}))
	if err != nil {
		return err
	}
	size, err := io.Copy(to, io.LimitReader(stream, limit+1))
	if size > limit {
		return errors.New("it expands far more than any export does")
	}
	return err
}
