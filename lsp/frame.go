package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
)

const (
	// maxMessageSize leaves room for the largest document, with its escapes.
	maxMessageSize = 64 << 20
	// excerptSize is how much is kept of each end of an oversized message.
	excerptSize = 4096
)

// The faults of a frame. Reading goes on after them.
var (
	errOversized = fmt.Errorf("the message is larger than the limit of %d MiB", maxMessageSize>>20)
	errNoLength  = errors.New("the message has no valid Content-Length header")
)

// A frame is one message as it came, without its headers.
type frame struct {
	body  []byte // Of an oversized message, its start and its end.
	fault error
}

// lengthHeader is not anchored at the start of a line: after a message of unknown or wrong length,
// the next header follows the rest of that message's body.
var lengthHeader = regexp.MustCompile(`(?i)content-length:[ \t]*(\d{1,18})[ \t]*\r?\n$`)

type frameReader struct{ in *bufio.Reader }

func newFrameReader(in io.Reader) frameReader { return frameReader{bufio.NewReaderSize(in, 64<<10)} }

// next reads a frame. Its error is the input's.
func (r frameReader) next() (frame, error) {
	length, headers := int64(-1), 0
	for {
		line, err := r.line()
		if err != nil {
			return frame{}, err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			headers++
			if match := lengthHeader.FindSubmatch(line); match != nil {
				length, _ = strconv.ParseInt(string(match[1]), 10, 64) // 18 digits fit.
			}
		} else if headers > 0 {
			break
		}
	}
	switch {
	case length < 0:
		return frame{fault: errNoLength}, nil
	case length > maxMessageSize:
		return r.skip(length)
	}
	body := make([]byte, length)
	_, err := io.ReadFull(r.in, body)
	return frame{body: body}, err
}

// line returns the next line, or the end of it if it is longer than any header.
func (r frameReader) line() ([]byte, error) {
	const longestHeader = 256
	var line []byte
	for {
		more, err := r.in.ReadSlice('\n')
		line = append(line, more...)
		line = line[max(len(line)-longestHeader, 0):]
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// skip passes over a body without holding it.
func (r frameReader) skip(length int64) (frame, error) {
	ends := make([]byte, 2*excerptSize)
	if _, err := io.ReadFull(r.in, ends[:excerptSize]); err != nil {
		return frame{}, err
	}
	if _, err := io.CopyN(io.Discard, r.in, length-2*excerptSize); err != nil {
		return frame{}, err
	}
	_, err := io.ReadFull(r.in, ends[excerptSize:])
	return frame{body: ends, fault: errOversized}, err
}
