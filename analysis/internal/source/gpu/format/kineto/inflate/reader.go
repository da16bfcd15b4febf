// Package inflate reads a gzip file once from its start, and leaves an index by which any part of its text can be read again.
// The library's gzip reader cannot be resumed, so this one joins its header parser to its resumable deflate reader.
package inflate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
)

// An Error is a stream that is damaged, or that inflates beyond all reason.
type Error struct{ Err error }

func (e Error) Error() string { return "the gzip stream is damaged: " + e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// A Reader gives the text of all a file's members. Its errors are an Error, io.ErrUnexpectedEOF for a file that is
// cut short, or an *fs.PathError of the file or of the index.
type Reader struct {
	file     counter
	buffered *bufio.Reader
	index    *indexWriter // Nil when reading from a mark.
	header   gzip.Reader
	text     int64 // The bytes that have been given.
	err      error

	member  io.Reader
	start   int64 // Of the member's text.
	sum     uint32
	resumed bool // The member was not read from its start, so its sum is unknown.
}

type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	c.count += int64(n)
	return n, err
}

func newReader(file io.Reader) *Reader {
	r := &Reader{file: counter{Reader: file}}
	r.buffered = bufio.NewReaderSize(&r.file, 64<<10)
	return r
}

// NewReader reads a file from its start. It writes to index what ReadAt needs.
func NewReader(file io.Reader, index io.Writer) (*Reader, error) {
	r := newReader(file)
	r.index = &indexWriter{to: index}
	if err := r.beginMember(); err != nil {
		return nil, Error{err}
	}
	return r, nil
}

func (r *Reader) beginMember() error {
	if err := r.header.Reset(r.buffered); err != nil {
		return err
	}
	var options []flate.ReaderOpt
	if r.index != nil {
		text, file := r.text, r.file.count-int64(r.buffered.Buffered())
		options = append(options, flate.WithEobCallback(func(at flate.InflateCheckpoint) {
			at.UncompressedOffset, at.CompressedOffset = text+at.UncompressedOffset, file+at.CompressedOffset
			r.index.offer(at)
		}))
	}
	r.member, r.start, r.sum, r.resumed = flate.NewReaderOpts(r.buffered, options...), r.text, 0, false
	return nil
}

// nextMember checks the trailer of the member that has ended, and begins the next.
func (r *Reader) nextMember() error {
	var trailer struct{ Sum, Size uint32 }
	switch err := binary.Read(r.buffered, binary.LittleEndian, &trailer); {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	case !r.resumed && (trailer.Sum != r.sum || trailer.Size != uint32(r.text-r.start)):
		return gzip.ErrChecksum
	}
	err := r.beginMember()
	if errors.Is(err, gzip.ErrHeader) { // Padding after a whole stream.
		return io.EOF
	}
	return err
}

func (r *Reader) Read(buffer []byte) (n int, _ error) {
	for n == 0 && r.err == nil && len(buffer) > 0 {
		var err error
		n, err = r.member.Read(buffer)
		r.text, r.sum = r.text+int64(n), crc32.Update(r.sum, crc32.IEEETable, buffer[:n])
		if errors.Is(err, io.EOF) {
			err = r.nextMember()
		}
		r.err = r.fault(err)
	}
	return n, r.err
}

// fault tells the stream's own errors from those of the files, and adds the ones that no read returns.
func (r *Reader) fault(err error) error {
	_, ofFile := errors.AsType[*fs.PathError](err)
	switch {
	case r.index != nil && r.index.err != nil:
		return r.index.err
	case r.index != nil && r.text > ingest.MaxInflated(r.file.count):
		return Error{fmt.Errorf("it expands more than %d times, as no trace does", ingest.MaxExpansion)}
	case err == nil, ofFile, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return err
	}
	return Error{err}
}
