package scan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
)

// split cuts the reader's text into blocks. The last one is final, even after an error.
func split(ctx context.Context, reader io.Reader, options Options, emit func(*block)) error {
	size := cmp.Or(options.BlockSize, defaultBlockSize)
	var rest []byte
	for offset := int64(0); ctx.Err() == nil; {
		b := blocks.Get().(*block)
		text := append(slices.Grow(b.text[:0], len(rest)+size), rest...)
		n, err := fill(reader, text[len(rest):len(rest)+size])
		text = text[:len(rest)+n]
		end := len(text)
		if err == nil {
			end = lastBoundary(text)
		}
		rest = append(rest[:0], text[end:]...)
		b.text, b.offset, b.final = text[:end], offset, err != nil
		offset += int64(end)
		emit(b)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// fill is io.ReadFull, except that it tells the end of a file from a gzip stream that is cut short.
func fill(reader io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = reader.Read(buffer[n:])
		n += read
	}
	return n, err
}

// lastBoundary returns the offset of the last brace that looks like an event's first, or else len(text).
func lastBoundary(text []byte) int {
	const space = " \t\r\n"
	for at := len(text); ; {
		if at = bytes.LastIndexByte(text[:at], '{'); at < 0 {
			return len(text)
		}
		before, comma := bytes.CutSuffix(bytes.TrimRight(text[:at], space), []byte(","))
		if comma && bytes.HasSuffix(bytes.TrimRight(before, space), []byte("}")) {
			return at
		}
	}
}
