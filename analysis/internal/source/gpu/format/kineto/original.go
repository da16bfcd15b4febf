package kineto

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"encoding/json"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/inflate"
	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// indexFile is in the entry of a gzip trace, whose text could otherwise only be reached by inflating all before it.
const indexFile = "gzip.index"

// ReadOriginal implements ingest.Format.
func (Format) ReadOriginal(path, dir string, origin tables.Origin) (tables.Original, error) {
	text := make([]byte, origin.Length)
	if err := readText(path, dir, text, origin.Offset); err != nil {
		return tables.Original{}, err
	}
	event, ok := scan.Decode(text)
	if !ok {
		return tables.Original{}, fmt.Errorf("the text at byte %d is no longer an event", origin.Offset)
	}
	original := tables.Original{Category: event["cat"], Phase: event["ph"], Whole: event}
	original.Args, _ = event["args"].(map[string]any)
	if pid, ok := event["pid"].(json.Number); ok {
		original.PID = pid
	}
	if tid, ok := event["tid"].(json.Number); ok {
		original.TID = tid
	}
	return original, nil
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
