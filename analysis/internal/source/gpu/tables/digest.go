package tables

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// A digest is what an analysis makes of one whole file. The entries of an index have digests beside their tables, so that
// a question about a thousand ranks does little for each. Any digest may be absent. Version covers the rules that fill them.
const (
	SumsDigest        = "sums.digest"
	DurationsDigest   = "durations.digest"
	WindowsDigest     = "windows.digest"
	CollectivesDigest = "collectives.digest"
	SelfTimesDigest   = "self-times.digest"
	FindingsDigest    = "findings.json"
)

// WriteDigest writes rows of a fixed size into the entry in dir.
func WriteDigest[Row any](dir, name string, rows []Row) error {
	content, err := binary.Append(nil, binary.LittleEndian, rows)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content, 0o600)
}

// ReadDigest reads the rows that WriteDigest wrote to a path.
func ReadDigest[Row any](path string) ([]Row, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rowSize := binary.Size(new(Row))
	if len(content)%rowSize != 0 {
		return nil, fmt.Errorf("%s ends within a row", filepath.Base(path))
	}
	rows := make([]Row, len(content)/rowSize)
	_, err = binary.Decode(content, binary.LittleEndian, rows)
	return rows, err
}

// WriteJSON writes a digest whose values have no fixed size into the entry in dir.
func WriteJSON(dir, name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), text, 0o600)
}

// ReadJSON reads the value that WriteJSON wrote to a path.
func ReadJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
