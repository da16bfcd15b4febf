// Package scan reads the text of a Kineto trace: JSON, and the near-JSON that its writer also produces.
//
// The text is cut into blocks at what look like boundaries between events, and the blocks are parsed in
// parallel on the guess that they are. The guess is then checked in order: a block counts only if the one
// before it ended exactly there, inside traceEvents. Otherwise the two are parsed again as one.
// So the result is that of one pass from the start, whatever the layout.
package scan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/sourcegraph/conc"
)

// The ways in which a text is no trace.
var (
	ErrEmpty    = errors.New("the file is empty")
	ErrNotJSON  = errors.New("the file is not a JSON object or array")
	ErrNoEvents = errors.New("the file is JSON, but not a profiler trace: it has no traceEvents array")
	ErrCutShort = errors.New("the file is cut short or broken before its traceEvents array begins")
	ErrTooLarge = errors.New("one event or property is larger than the limit")
)

const defaultBlockSize = 1 << 18 // A block and its entries stay in the processor's cache.

// Options say how to scan.
type Options struct {
	Workers   int
	MaxValue  int // The most bytes of one event or property, which bounds memory when a value never ends; 0 for no limit.
	BlockSize int // 0 for the default.
}

// A Result is what a file holds beside its entries.
type Result struct {
	Properties map[string]any // The top-level keys but traceEvents, with numbers as json.Number.
	Repairs    Repairs
	// Counts over all elements of traceEvents.
	Phases, Categories, ArgKeys map[string]int64
}

// A block is a piece of the text and what a worker made of it.
type block struct {
	text   []byte
	offset int64
	final  bool
	batch  Batch
	parsed chan struct{}
}

var blocks = sync.Pool{New: func() any { return &block{parsed: make(chan struct{}, 1)} }}

// Scan reads a trace and hands its batches to visit, in order, on the calling goroutine.
// An io.ErrUnexpectedEOF from the reader is a file cut short, which is a repair and no error.
func Scan(ctx context.Context, reader io.Reader, options Options, visit func(*Batch) error) (*Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	var group conc.WaitGroup
	defer group.Wait()
	defer cancel()

	workers := max(options.Workers, 1)
	ordered, unparsed := make(chan *block, 2*workers), make(chan *block, 2*workers+2)
	var readErr error
	group.Go(func() {
		defer close(ordered)
		defer close(unparsed)
		readErr = split(ctx, reader, options, func(b *block) {
			select {
			case ordered <- b:
				unparsed <- b
			case <-ctx.Done():
			}
		})
	})
	for table := 1; table <= workers; table++ {
		group.Go(func() {
			defer func() {
				if bug := recover(); bug != nil {
					cancel() // Or the block would be awaited for ever. Wait raises the panic again.
					panic(bug)
				}
			}()
			p := newParser(table)
			for b := range unparsed {
				p.parse(&b.batch, b.text, b.offset, guess(b.offset), b.final)
				b.parsed <- struct{}{}
			}
		})
	}

	j := newJoiner(visit, cmp.Or(options.MaxValue, math.MaxInt))
	for b := range ordered {
		select {
		case <-b.parsed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if err := j.add(b); err != nil {
			return nil, err
		}
		blocks.Put(b)
	}
	cut := errors.Is(readErr, io.ErrUnexpectedEOF)
	if readErr != nil && !cut {
		return nil, readErr
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return j.finish(cut)
}

func guess(offset int64) state {
	if offset == 0 {
		return atStart
	}
	return nextElement
}
