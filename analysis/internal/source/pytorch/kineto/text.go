package kineto

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// textFile keeps the text of a gzip trace, which could otherwise only be reached by inflating all before it.
// It is a row of frames: the sizes of a piece and of its S2 block, as two uint32, and then the block.
const textFile = "text.s2"

const frameHeader = 8

type textWriter struct {
	file  *os.File
	frame []byte
}

func createText(dir string) (*textWriter, error) {
	file, err := os.OpenFile(filepath.Join(dir, textFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return &textWriter{file: file}, err
}

func (w *textWriter) add(piece []byte) error {
	if size := frameHeader + s2.MaxEncodedLen(len(piece)); len(w.frame) < size {
		w.frame = make([]byte, size)
	}
	block := s2.Encode(w.frame[frameHeader:], piece)
	binary.LittleEndian.PutUint32(w.frame, uint32(len(piece)))
	binary.LittleEndian.PutUint32(w.frame[4:], uint32(len(block)))
	_, err := w.file.Write(w.frame[:frameHeader+len(block)])
	return err
}

func (w *textWriter) close() error { return w.file.Close() }

// ReadEvent returns an event as it was written, given the trace's path, its cache entry and the place of the event's text.
func ReadEvent(path, dir string, offset, length int64) (map[string]any, error) {
	text, err := readKept(dir, offset, length)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = readPlain(path, offset, length)
	}
	if err != nil {
		return nil, err
	}
	event, ok := scan.Decode(text)
	if !ok {
		return nil, fmt.Errorf("the text at byte %d is no longer an event", offset)
	}
	return event, nil
}

func readPlain(path string, offset, length int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := make([]byte, length)
	_, err = file.ReadAt(text, offset)
	return text, err
}

func readKept(dir string, offset, length int64) ([]byte, error) {
	file, err := os.Open(filepath.Join(dir, textFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text []byte
	for at := int64(0); int64(len(text)) < offset+length; {
		var header [frameHeader]byte
		if _, err := file.ReadAt(header[:], at); err != nil {
			return nil, err
		}
		size, stored := int64(binary.LittleEndian.Uint32(header[:])), int64(binary.LittleEndian.Uint32(header[4:]))
		if offset >= size && text == nil {
			offset -= size
		} else {
			block, err := io.ReadAll(io.NewSectionReader(file, at+frameHeader, stored))
			if err != nil {
				return nil, err
			}
			piece, err := s2.Decode(nil, block)
			if err != nil {
				return nil, err
			}
			text = append(text, piece...)
		}
		at += frameHeader + stored
	}
	return text[offset : offset+length], nil
}
