package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"

	"github.com/klauspost/compress/gzip"
)

// A tile is a real trace that can be written many times over, each copy later than the last and with ids of its own.
// Its text keeps the layout that the profiler gave it.
type tile struct {
	head, tail []byte // Around the elements of traceEvents.
	pieces     []piece
	size       int64
	strides    [fixed]int64 // What each copy adds to a number of each kind.
	kernels    kernels      // Of one copy.
}

// A piece is some text and the number after it.
type piece struct {
	text   []byte
	number int64
	kind   numberKind
}

type numberKind int

// The kinds, in the order of the groups of shifted.
const (
	timeNumber numberKind = iota
	idNumber
	stepNumber
	lineNumber
	fixed // The last piece has no number.
)

// lineVariants is how many different line numbers the copies give each Python frame, so that names and stacks multiply.
const lineVariants = 4

var (
	shifted = regexp.MustCompile(`"ts": ?(\d+)|"(?:id|External id|correlation|Sequence number|Python id|Python parent id|Ev Idx)": ?([1-9]\d*)` +
		`|ProfilerStep#(\d+)|\.py\((\d+)`)
	rankProperty = regexp.MustCompile(`"rank": ?\d+, ?"world_size": ?\d+`)
)

func readTile(path string) (*tile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	inflated, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, err := io.ReadAll(inflated)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return parseTile(text)
}

func parseTile(text []byte) (*tile, error) {
	var trace struct{ TraceEvents json.RawMessage }
	if err := json.Unmarshal(text, &trace); err != nil || len(trace.TraceEvents) < len("[{}]") {
		return nil, errors.Join(errors.New("a trace to tile must be JSON with events"), err)
	}
	start := bytes.Index(text, trace.TraceEvents) + 1
	events := bytes.TrimRight(text[start:start+len(trace.TraceEvents)-2], " \t\r\n")
	t := &tile{head: text[:start], tail: text[start+len(events):], size: int64(len(events))}

	var least, most [fixed]int64
	for kind := range least {
		least[kind] = math.MaxInt64
	}
	done := 0
	for _, match := range shifted.FindAllSubmatchIndex(events, -1) {
		for kind := range fixed {
			if from, to := match[2+2*kind], match[3+2*kind]; from >= 0 {
				number, err := strconv.ParseInt(string(events[from:to]), 10, 64)
				if err != nil {
					return nil, err
				}
				t.pieces, done = append(t.pieces, piece{events[done:from], number, kind}), to
				least[kind], most[kind] = min(least[kind], number), max(most[kind], number)
			}
		}
	}
	t.pieces = append(t.pieces, piece{text: events[done:], kind: fixed})

	var entries []struct {
		Cat, Name string
		TS, Dur   float64
	}
	if err := json.Unmarshal(trace.TraceEvents, &entries); err != nil {
		return nil, err
	}
	t.kernels = kernels{}
	for _, e := range entries {
		most[timeNumber] = max(most[timeNumber], int64(e.TS+e.Dur)+1)
		if e.Cat == "kernel" {
			t.kernels.add(kernels{e.Name: {Count: 1, Total: int64(math.Round(e.Dur * 1000))}}, 1)
		}
	}
	for kind := range fixed {
		t.strides[kind] = max(most[kind]-least[kind], 0) + 1
	}
	return t, nil
}

// copiesFor returns how many copies make a file of at least this size.
func (t *tile) copiesFor(size int64) int64 { return (size + t.size - 1) / t.size }

// asRank returns the tile as one rank of a job.
func (t tile) asRank(rank, ranks int) *tile {
	t.head = rankProperty.ReplaceAll(t.head, fmt.Appendf(nil, `"rank": %d, "world_size": %d`, rank, ranks))
	return &t
}

func (t *tile) write(to io.Writer, copies int64) error {
	out := bufio.NewWriterSize(to, 1<<20)
	_, _ = out.Write(t.head) // Flush reports any error.
	for i := range copies {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		for _, p := range t.pieces {
			_, _ = out.Write(p.text)
			switch p.kind {
			case fixed:
				continue
			case lineNumber:
				p.number += i % lineVariants * t.strides[p.kind]
			default:
				p.number += i * t.strides[p.kind]
			}
			_, _ = out.Write(strconv.AppendInt(out.AvailableBuffer(), p.number, 10))
		}
	}
	_, _ = out.Write(t.tail)
	return out.Flush()
}
