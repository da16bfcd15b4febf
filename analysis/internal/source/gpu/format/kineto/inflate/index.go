package inflate

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
)

// spacing is the least text between two marks. Inflating that much takes a few milliseconds, and a mark takes 32 KiB.
// It is a variable for tests.
var spacing int64 = 4 << 20

// A mark is the end of a deflate block, where inflating can resume. An index is a row of marks,
// each followed by its window: the text before it, to which later blocks refer.
type mark struct {
	Text, File int64 // Its offsets.
	Bit        uint8
	Final      bool
	WindowSize uint16
}

// An indexWriter writes nothing after its first error.
type indexWriter struct {
	to   io.Writer
	last int64
	err  error
}

func (w *indexWriter) offer(at flate.InflateCheckpoint) {
	if w.err != nil || at.UncompressedOffset-w.last < spacing {
		return
	}
	w.last = at.UncompressedOffset
	m := mark{at.UncompressedOffset, at.CompressedOffset, at.BitOffset, at.Final, uint16(len(at.Window))}
	if w.err = binary.Write(w.to, binary.LittleEndian, m); w.err == nil {
		_, w.err = w.to.Write(at.Window)
	}
}

// ReadAt fills text with a gzip file's text from an offset on, given the index that a Reader wrote of that file.
func ReadAt(file, index io.ReaderAt, text []byte, offset int64) error {
	r, err := resume(file, index, offset)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, r, offset-r.text); err != nil {
		return err
	}
	_, err = io.ReadFull(r, text)
	return err
}

// resume returns a reader from the last mark that is not past offset, or else from the file's start.
func resume(file, index io.ReaderAt, offset int64) (*Reader, error) {
	from, window, err := lastMark(index, offset)
	if err != nil {
		return nil, err
	}
	r := newReader(io.NewSectionReader(file, from.File, math.MaxInt64-from.File))
	if from.Text == 0 {
		return r, r.beginMember()
	}
	r.text, r.resumed = from.Text, true
	r.member = flate.NewReaderOpts(r.buffered, flate.WithResumeFrom(flate.InflateCheckpoint{BitOffset: from.Bit, Final: from.Final, Window: window}))
	return r, nil
}

func lastMark(index io.ReaderAt, offset int64) (last mark, window []byte, err error) {
	size, end := int64(binary.Size(last)), int64(0)
	for {
		var next mark
		err := binary.Read(io.NewSectionReader(index, end, size), binary.LittleEndian, &next)
		if errors.Is(err, io.EOF) || err == nil && next.Text > offset {
			break
		} else if err != nil {
			return last, nil, err
		}
		last, end = next, end+size+int64(next.WindowSize)
	}
	window = make([]byte, last.WindowSize)
	_, err = io.ReadFull(io.NewSectionReader(index, end-int64(len(window)), int64(len(window))), window)
	return last, window, err
}
