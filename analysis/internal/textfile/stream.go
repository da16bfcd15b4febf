package textfile

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IsGzip reports whether a file that starts with head is compressed. Its name need not say so.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte{0x1f, 0x8b}) }

// Inflate returns the content of a file, and whether that had to be inflated. The error is for a broken gzip header.
func Inflate(file io.Reader) (content io.Reader, compressed bool, err error) {
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(2); !IsGzip(magic) {
		return buffered, false, nil
	}
	content, err = gzip.NewReader(buffered)
	return content, true, err
}

// AsUTF8 decodes a text by its byte order mark, and drops the mark. A text without one passes unchanged.
func AsUTF8(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}
