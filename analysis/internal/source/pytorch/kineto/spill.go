package kineto

import (
	"encoding/binary"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// spilled is what no relation needs of an event.
type spilled struct {
	position, offset, length int64
	args                     [len(spilledArgs)]optional
}

// The places of the arguments in spilled.args.
const (
	spilledExternal = iota
	spilledCorrelation
	spilledDevice
	spilledStream
	spilledBytes
	spilledStep
)

var spilledArgs = [...]scan.Int{
	spilledExternal: scan.ExternalID, spilledCorrelation: scan.Correlation, spilledDevice: scan.Device,
	spilledStream: scan.Stream, spilledBytes: scan.Bytes, spilledStep: scan.Step,
}

// A spill holds a spilled for each event, as differences from the one before: about ten bytes each.
// It is written once and then read once, in order.
type spill struct {
	pages [][]byte
	last  spilled
}

const (
	spillPage  = 64 << 10
	spillEntry = 1 + (3+len(spilledArgs))*binary.MaxVarintLen64
)

func (s *spill) write(next *spilled) {
	if len(s.pages) == 0 || len(s.pages[len(s.pages)-1]) > spillPage-spillEntry {
		s.pages = append(s.pages, make([]byte, 0, spillPage))
	}
	page := s.pages[len(s.pages)-1]
	mask := len(page)
	page = append(page, 0)
	page = binary.AppendVarint(page, next.position-s.last.position)
	page = binary.AppendVarint(page, next.offset-s.last.offset)
	page = binary.AppendVarint(page, next.length)
	s.last.position, s.last.offset = next.position, next.offset
	for i, arg := range next.args {
		if arg.ok {
			page[mask] |= 1 << i
			page = binary.AppendVarint(page, arg.value-s.last.args[i].value)
			s.last.args[i] = arg
		}
	}
	s.pages[len(s.pages)-1] = page
}

// rewind ends writing.
func (s *spill) rewind() { s.last = spilled{} }

// read returns the next event's values, which last until the following call. It frees what it has read.
func (s *spill) read() *spilled {
	if len(s.pages[0]) == 0 {
		s.pages[0], s.pages = nil, s.pages[1:]
	}
	mask, page := s.pages[0][0], s.pages[0][1:]
	varint := func() int64 {
		value, size := binary.Varint(page)
		page = page[size:]
		return value
	}
	s.last.position += varint()
	s.last.offset += varint()
	s.last.length = varint()
	for i := range s.last.args {
		if s.last.args[i].ok = mask&(1<<i) != 0; s.last.args[i].ok {
			s.last.args[i].value += varint()
		}
	}
	s.pages[0] = page
	return &s.last
}
