package cache

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// checksumsName is the file of an entry that vouches for the others. Parquet has no such check:
// most flipped bits give wrong numbers rather than an error.
const checksumsName = "CHECKSUMS"

var errDamaged = errors.New("the cache entry is damaged")

const bufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// A fileSum is the size and the CRC-32C of a file.
type fileSum struct {
	Size int64
	CRC  uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sumOf reads to the end, and returns the size and the checksum of what it read.
func sumOf(content io.Reader) (fileSum, error) {
	buffer, sum := buffers.Get().(*[bufferSize]byte), crc32.New(castagnoli)
	defer buffers.Put(buffer)
	size, err := io.CopyBuffer(sum, struct{ io.Reader }{content}, buffer[:]) // A bare file would bring a buffer of its own.
	return fileSum{size, sum.Sum32()}, err
}

func sumFile(path string) (fileSum, error) {
	file, err := os.Open(path)
	if err != nil {
		return fileSum{}, err
	}
	defer file.Close()
	return sumOf(file)
}

// eachFile calls visit with the path of every file of an entry but its checksums, in a fixed order.
func eachFile(dir string, visit func(path string) error) error {
	return filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		switch {
		case err != nil || file.IsDir() || file.Name() == checksumsName:
			return err
		case !file.Type().IsRegular():
			return errDamaged
		}
		return visit(path)
	})
}

// checksums lists the CRC-32C, size and name of each file in dir, under the name of the entry that they make up.
func checksums(dir, name string) ([]byte, error) {
	list := fmt.Appendln(nil, name)
	err := eachFile(dir, func(path string) error {
		sum, err := sumFile(path)
		list = fmt.Appendf(list, "%08x %d %s\n", sum.CRC, sum.Size, path[len(dir)+1:])
		return err
	})
	return list, err
}

// seal records the checksums of a built entry.
func seal(dir, name string) error {
	list, err := checksums(dir, name)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, checksumsName), list, 0o600)
}

// verify reads a published entry, and fails unless it is as it was sealed.
func verify(dir string) error {
	want, err := os.ReadFile(filepath.Join(dir, checksumsName))
	if err != nil {
		return err
	}
	got, err := checksums(dir, filepath.Base(dir))
	if err == nil && !bytes.Equal(got, want) {
		return errDamaged
	}
	return err
}

// stamps maps an entry's files to their state when they were last known to be sound.
type stamps map[string]Stamp

func stampFiles(dir string) (stamps, error) {
	all := stamps{}
	return all, eachFile(dir, func(path string) (err error) {
		all[path], err = stat(path)
		return err
	})
}

func (all stamps) unchanged() bool {
	for path, was := range all {
		if now, err := stat(path); err != nil || now != was {
			return false
		}
	}
	return true
}

func (all stamps) size() (bytes int64) {
	for _, stamp := range all {
		bytes += stamp.size
	}
	return bytes
}
