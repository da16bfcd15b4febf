package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// An index is a folder of entries that lies with the traces, and that queries only read. Unlike the cache it travels:
// nothing in it depends on an absolute path, an inode, an owner or a lock, and nothing is evicted from it.

const (
	// IndexName is the name of the index in a folder of traces.
	IndexName = ".veloq-index"
	// IndexVariable is the environment variable that lists the indexes which lie elsewhere.
	IndexVariable = "VELOQ_INDEX_DIR"

	manifestName = "manifest.json"
)

// The reasons why an index cannot serve a trace file. All but the first complete the sentence "its entry …".
var (
	ErrNoIndex = errors.New("there is no index")

	errEntryMissing = errors.New("is missing")
	errEntryStale   = errors.New("is of another state of the file")
	errEntryVersion = errors.New("was written by another version")
	errEntryDamaged = errors.New("is damaged or unreadable")
)

// An IndexFormat describes the entries of an index. They may be a stranger's, so a checksum does not vouch for them.
type IndexFormat struct {
	Version  string
	Required []string // The files that every entry has, in the order in which to check them.
	// Check fails unless one file of the entry in dir is safe to read. It is called when the file is first used.
	Check func(dir, name string) error
}

// A manifest says what an entry was made from, and what it holds.
type manifest struct {
	Version string
	Trace   fingerprint
	Files   map[string]fileSum
}

// A fingerprint identifies one state of a trace file, on any host.
type fingerprint struct {
	Path     string // Relative to the traces' folder, with forward slashes.
	Size     int64
	Modified int64
	Ends     uint32 // The checksum of its first and its last endSize bytes.
}

const endSize = bufferSize / 2

func fingerprintOf(tracePath, relative string) (fingerprint, error) {
	file, err := os.Open(tracePath)
	if err != nil {
		return fingerprint{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return fingerprint{}, err
	}
	size := min(info.Size(), endSize)
	ends, err := sumOf(io.MultiReader(io.NewSectionReader(file, 0, size), io.NewSectionReader(file, info.Size()-size, size)))
	return fingerprint{relative, info.Size(), info.ModTime().UnixNano(), ends.CRC}, err
}

// describes reports whether a file is still, or is a copy of, the one that was indexed.
// A copy's time may have lost its last digits, to an archive or to another file system.
func (indexed fingerprint) describes(now fingerprint) bool {
	precisions := []time.Duration{time.Nanosecond, 100 * time.Nanosecond, time.Microsecond, time.Millisecond, time.Second}
	return indexed.Size == now.Size && indexed.Ends == now.Ends && slices.ContainsFunc(precisions, func(precision time.Duration) bool {
		return now.Modified == indexed.Modified-indexed.Modified%int64(precision)
	})
}

// An indexPlace is where an index would have the entry of a trace file.
type indexPlace struct {
	index    string
	relative string // The file's path from the folder of traces that the index is of.
}

func placeIn(index, tracesDir, tracePath string) indexPlace {
	relative, _ := filepath.Rel(tracesDir, tracePath) // Both paths are absolute.
	return indexPlace{index, filepath.ToSlash(relative)}
}

func (p indexPlace) entryName() string {
	sum := sha256.Sum256([]byte(p.relative))
	return fmt.Sprintf("entry-%x", sum[:12])
}

func (p indexPlace) dir() string { return filepath.Join(p.index, p.entryName()) }

// indexPlaces lists the places in existing indexes where the entry of a trace file may be, the nearest first.
// Any folder above the file may be the one that was indexed, since each rank may have a folder of its own.
func indexPlaces(tracePath string) (places []indexPlace) {
	named := slices.DeleteFunc(filepath.SplitList(os.Getenv(IndexVariable)), func(dir string) bool { return dir == "" })
	for below, dir := tracePath, filepath.Dir(tracePath); dir != below; below, dir = dir, filepath.Dir(dir) {
		index := filepath.Join(dir, IndexName)
		if info, err := os.Stat(index); err == nil && info.IsDir() && (below == tracePath || !isPublic(dir)) {
			places = append(places, placeIn(index, dir, tracePath))
		}
		for _, index := range named {
			if absolute, err := filepath.Abs(index); err == nil {
				places = append(places, placeIn(absolute, dir, tracePath))
			}
		}
	}
	return places
}

// isPublic reports whether a folder is one like /tmp, where anybody could plant an index for the folders of others.
func isPublic(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&fs.ModeSticky != 0 && info.Mode()&0o002 != 0
}
