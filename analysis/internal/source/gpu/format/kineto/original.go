package kineto

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/inflate"
	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/textfile"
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
	// The offsets count decoded bytes, so a text with a byte order mark has to be decoded from its start.
	if content, _, err := textfile.Inflate(io.NewSectionReader(file, 0, math.MaxInt64)); err == nil {
		if decoded, marked := decode(content); marked {
			_, skipErr := io.CopyN(io.Discard, decoded, offset)
			_, err := io.ReadFull(decoded, text)
			return errors.Join(skipErr, err)
		}
	}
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
