package kineto

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/inflate"
	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// indexFile is in the entry of a gzip trace, whose text could otherwise only be reached by inflating all before it.
const indexFile = "gzip.index"

// ReadEvent returns an event as it was written, given the trace's path, its cache entry and the place of the event's text.
func ReadEvent(path, dir string, offset, length int64) (map[string]any, error) {
	text := make([]byte, length)
	if err := readText(path, dir, text, offset); err != nil {
		return nil, err
	}
	event, ok := scan.Decode(text)
	if !ok {
		return nil, fmt.Errorf("the text at byte %d is no longer an event", offset)
	}
	return event, nil
}

func readText(path, dir string, text []byte, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	index, err := os.Open(filepath.Join(dir, indexFile))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = file.ReadAt(text, offset)
		return err
	} else if err != nil {
		return err
	}
	defer index.Close()
	return inflate.ReadAt(file, index, text, offset)
}
