// Package textfile reads documents from disk as UTF-8, and writes edits back in the encoding that it found.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"veloq-lsp/diagnostics"
)

// MaxSize is the size in bytes of the largest document.
const MaxSize = 32 << 20

// The causes for refusing a file, beside those of the operating system. They come inside an fs.PathError.
var (
	ErrTooLarge   = fmt.Errorf("larger than the limit of %d MiB for a document", MaxSize>>20)
	ErrNotRegular = errors.New("not a regular file")
)

const byteOrderMark = "\uFEFF"

// standIn replaces what cannot be decoded. It is one byte long, so offsets in a UTF-8 file stay its own.
const standIn = '?'

// Content is a decoded file.
type Content struct {
	Text    string // Valid UTF-8, without a byte order mark.
	Invalid []int  // The offsets in Text of the first few stand-ins for what could not be decoded.
	// TooLarge marks what is over MaxSize. Of such a file nothing is read.
	TooLarge bool

	marked bool      // The file starts with a byte order mark.
	order  byteOrder // Nil for UTF-8.
	raw    string    // For UTF-8, Text as it is in the file.
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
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

// Decode reads UTF-8 or UTF-16. Without a byte order mark, UTF-16 is told by the zero bytes
// of its first two characters, which in any document are ASCII.
func Decode(data []byte) Content {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return decodeUTF16(data[2:], binary.LittleEndian, true)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return decodeUTF16(data[2:], binary.BigEndian, true)
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return decodeUTF16(data, binary.LittleEndian, false)
	case len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return decodeUTF16(data, binary.BigEndian, false)
	}
	return FromString(string(data))
}

// FromString takes text that should be UTF-8 already, such as an editor's.
func FromString(text string) Content {
	c := Content{TooLarge: len(text) > MaxSize}
	c.raw, c.marked = strings.CutPrefix(text, byteOrderMark)
	if utf8.ValidString(c.raw) {
		c.Text = c.raw
		return c
	}
	mended := []byte(c.raw)
	for i := 0; i < len(mended); {
		r, size := utf8.DecodeRune(mended[i:])
		if r == utf8.RuneError && size == 1 {
			mended[i] = standIn
			c.noteInvalid(i)
		}
		i += size
	}
	c.Text = string(mended)
	return c
}

func decodeUTF16(data []byte, order byteOrder, marked bool) Content {
	c := Content{marked: marked, order: order}
	text := make([]byte, 0, len(data)/2)
	for len(data) > 0 {
		r, size, ok := nextUTF16(data, order)
		if !ok {
			c.noteInvalid(len(text))
			r = standIn
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	c.Text = string(text)
	return c
}

func nextUTF16(data []byte, order byteOrder) (r rune, size int, ok bool) {
	if len(data) < 2 {
		return 0, 1, false
	}
	if r = rune(order.Uint16(data)); !utf16.IsSurrogate(r) {
		return r, 2, true
	}
	if len(data) >= 4 {
		if r = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))); r != utf8.RuneError {
			return r, 4, true
		}
	}
	return 0, 2, false
}

func (c *Content) noteInvalid(offset int) {
	const few = 10
	if len(c.Invalid) < few {
		c.Invalid = append(c.Invalid, offset)
	}
}

// Encoding names the file's encoding.
func (c Content) Encoding() string {
	if c.order != nil {
		return "UTF-16"
	}
	return "UTF-8"
}

// Edited returns the bytes of the file after edits to its Text. All other bytes stay as they were.
func (c Content) Edited(edits []diagnostics.Edit) ([]byte, error) {
	before := c.raw
	if c.order != nil {
		if len(c.Invalid) > 0 {
			return nil, errors.New("the file is not valid UTF-16, so it cannot be rewritten without loss")
		}
		before = c.Text
	}
	after, err := diagnostics.Apply(before, edits)
	if err != nil {
		return nil, err
	}
	if c.marked {
		after = byteOrderMark + after
	}
	if c.order == nil {
		return []byte(after), nil
	}
	data := make([]byte, 0, 2*len(after))
	for _, unit := range utf16.Encode([]rune(after)) {
		data = c.order.AppendUint16(data, unit)
	}
	return data, nil
}
