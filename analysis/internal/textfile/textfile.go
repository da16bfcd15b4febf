// Package textfile reads documents from disk as UTF-8, and writes edits back in the encoding that it found.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"veloq-lsp/diagnostics"
)

// MaxSize is the size in bytes of the largest document.
const MaxSize = 32 << 20

// The causes for refusing a file, beside those of the operating system. They come inside an fs.PathError.
var (
	ErrTooLarge   = fmt.Errorf("larger than the limit of %d MiB for a document", MaxSize>>20)
	ErrNotRegular = errors.New("not a regular file")
)

// maxInvalid is how many bytes that are not UTF-8 are reported.
const maxInvalid = 10

// standIn replaces what cannot be decoded. It is one byte long, so offsets in a UTF-8 file stay its own.
const standIn = '?'

// Content is a decoded file.
type Content struct {
	Text    string // Valid UTF-8, without a byte order mark.
	Invalid []int  // The offsets in Text of the first few stand-ins for what could not be decoded.
	// TooLarge marks what is over MaxSize. Of such a file nothing is read.
	TooLarge bool

	file    string // The file's bytes.
	decoded string // Text without the stand-ins.
}

// Read decodes a whole file.
func Read(path string) (Content, error) {
	data, size, err := readStart(path, MaxSize+1, MaxSize)
	if err == nil && max(size, int64(len(data))) > MaxSize {
		return Content{TooLarge: true}, &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return Decode(data), err
}

// ReadHead decodes the start of a file, and returns at most n bytes of text.
func ReadHead(path string, n int) ([]byte, error) {
	data, _, err := readStart(path, int64(2*n+4), -1)
	text := Decode(data).Text
	return []byte(text[:min(n, len(text))]), err
}

// readStart returns up to n bytes of a regular file, and its size. It reads nothing of a file
// that is larger than most, unless that is negative.
func readStart(path string, n, most int64) ([]byte, int64, error) {
	// Opening a device can have effects of its own, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if most >= 0 && info.Size() > most {
		return nil, info.Size(), nil
	}
	// Without O_NONBLOCK, a pipe put in the file's place just now would hold the call for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, n))
	return data, info.Size(), err
}

// Decode reads UTF-8, or UTF-16 with its byte order mark.
func Decode(data []byte) Content { return FromString(string(data)) }

// FromString is Decode for a text that is a string already, such as an editor's.
func FromString(file string) Content {
	decoded, _ := io.ReadAll(AsUTF8(strings.NewReader(file))) // Decoding replaces what is wrong, and never fails.
	c := Content{file: file, decoded: string(decoded), TooLarge: len(file) > MaxSize}
	if c.Text = c.decoded; utf8.Valid(decoded) {
		return c
	}
	for i := 0; i < len(decoded); {
		r, size := utf8.DecodeRune(decoded[i:])
		if r == utf8.RuneError && size == 1 {
			if decoded[i] = standIn; len(c.Invalid) < maxInvalid {
				c.Invalid = append(c.Invalid, i)
			}
		}
		i += size
	}
	c.Text = string(decoded)
	return c
}

// encodings are those that Decode reads.
var encodings = []encoding.Encoding{
	encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Edited returns the bytes of the file after edits to its Text, in the encoding that gives back all its other bytes.
func (c Content) Edited(edits []diagnostics.Edit) ([]byte, error) {
	after, err := diagnostics.Apply(c.decoded, edits)
	if err != nil {
		return nil, err
	}
	for _, e := range encodings {
		if same, err := e.NewEncoder().String(c.decoded); err == nil && same == c.file {
			return e.NewEncoder().Bytes([]byte(after))
		}
	}
	return nil, errors.New("the file is not valid in its encoding, so it cannot be rewritten without loss")
}
