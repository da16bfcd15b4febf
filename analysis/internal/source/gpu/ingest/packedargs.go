package ingest

import (
	"encoding/binary"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// eventArgs is what the tables hold of an event, but no relation needs.
type eventArgs struct {
	origin tables.Origin
	values [argCount]tables.Packed
}

// The places of the integers in eventArgs.values.
const (
	externalArg = iota
	correlationArg
	deviceArg
	streamArg
	bytesArg
	stepArg
	argCount
)

// packedArgs holds the eventArgs of every event, as differences from the one before: about ten bytes each.
// It is written once and then read once, in order.
type packedArgs struct {
	pages [][]byte
	last  eventArgs // Each value is the last one that was present.
	next  eventArgs // What read returns.
}

const (
	argsPageSize = 64 << 10
	maxArgsSize  = (4 + argCount) * binary.MaxVarintLen64
)

func (p *packedArgs) write(next *eventArgs) {
	if len(p.pages) == 0 || len(p.pages[len(p.pages)-1]) > argsPageSize-maxArgsSize {
		p.pages = append(p.pages, make([]byte, 0, argsPageSize))
	}
	var present int64 // A bit for each value.
	for i, value := range next.values {
		if value.Present() {
			present |= 1 << i
		}
	}
	page := binary.AppendVarint(p.pages[len(p.pages)-1], present)
	page = binary.AppendVarint(page, next.origin.Position-p.last.origin.Position)
	page = binary.AppendVarint(page, next.origin.Offset-p.last.origin.Offset)
	page = binary.AppendVarint(page, next.origin.Length)
	p.last.origin = next.origin
	for i, value := range next.values {
		if value.Present() {
			page = binary.AppendVarint(page, int64(value-p.last.values[i]))
			p.last.values[i] = value
		}
	}
	p.pages[len(p.pages)-1] = page
}

// rewind ends writing.
func (p *packedArgs) rewind() { p.last = eventArgs{} }

// read returns the next event's values, which last until the following call. It frees what it has read.
func (p *packedArgs) read() *eventArgs {
	if len(p.pages[0]) == 0 {
		p.pages[0], p.pages = nil, p.pages[1:]
	}
	page := p.pages[0]
	varint := func() int64 {
		value, size := binary.Varint(page)
		page = page[size:]
		return value
	}
	present := varint()
	p.next.origin.Position += varint()
	p.next.origin.Offset += varint()
	p.next.origin.Length = varint()
	for i := range p.next.values {
		p.next.values[i] = 0
		if present&(1<<i) != 0 {
			p.last.values[i] += tables.Packed(varint())
			p.next.values[i] = p.last.values[i]
		}
	}
	p.pages[0] = page
	return &p.next
}
