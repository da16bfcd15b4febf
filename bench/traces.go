package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// The real traces that are tiled, within the reference data.
const (
	trainingTrace = "traces/public/a100-ddp-nccl.pt.trace.json.gz"
	epochTrace    = "traces/public/v100-epoch-ns.pt.trace.json.gz"
	stacksTrace   = "traces/public/sglang-prefill-stacks.pt.trace.json.gz"
	memoryTrace   = "traces/captured/transformer.pt.trace.json.gz"
	rankTrace     = "traces/public/nccl-2-of-128-ranks/rank%d.pt.trace.json.gz"
)

const megabyte = 1e6

// A trace is a file or folder to question, and what it is known to hold.
type trace struct {
	path    string
	kernels kernels
}

// traces makes the benchmark's inputs when they are first asked for. Those of an earlier run are used again.
type traces struct {
	shared, dir string
	tiles       map[string]*tile
}

func (t *traces) tile(source string) (_ *tile, err error) {
	if t.tiles[source] == nil {
		t.tiles[source], err = readTile(filepath.Join(t.shared, source))
	}
	return t.tiles[source], err
}

// tiled returns a real trace repeated up to some megabytes of text. It is alone in its folder, as HTA needs.
func (t *traces) tiled(source string, megabytes int64, extension string) (trace, error) {
	tile, err := t.tile(source)
	if err != nil {
		return trace{}, err
	}
	stem, _, _ := strings.Cut(filepath.Base(source), ".")
	dir := filepath.Join(t.dir, fmt.Sprintf("%s-%dMB%s", stem, megabytes, strings.ReplaceAll(extension, ".", "-")))
	name, copies := "rank0.pt.trace"+extension, tile.copiesFor(megabytes*megabyte)
	made := trace{filepath.Join(dir, name), kernels{}}
	made.kernels.add(tile.kernels, copies)
	return made, fillOnce(dir, func(dir string) error { return writeTrace(filepath.Join(dir, name), tile, copies) })
}

// job returns a folder of ranks, which are two real ones in turn.
func (t *traces) job(ranks int) (trace, error) {
	made := trace{filepath.Join(t.dir, fmt.Sprintf("job-%d", ranks)), kernels{}}
	tiles := make([]*tile, ranks)
	for rank := range tiles {
		tile, err := t.tile(fmt.Sprintf(rankTrace, rank%2))
		if err != nil {
			return made, err
		}
		tiles[rank] = tile.asRank(rank, ranks)
		made.kernels.add(tile.kernels, 1)
	}
	return made, fillOnce(made.path, func(dir string) error {
		for rank, tile := range tiles {
			if err := writeTrace(filepath.Join(dir, fmt.Sprintf("rank%d.pt.trace.json", rank)), tile, 1); err != nil {
				return err
			}
		}
		return nil
	})
}

// fillOnce makes a folder unless it is there. An interrupted run leaves none that seems whole.
func fillOnce(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	log.Printf("writing %s", dir)
	draft := dir + ".draft"
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

func writeTrace(path string, tile *tile, copies int64) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var to io.Writer = file
	if strings.HasSuffix(path, ".gz") {
		deflated := gzip.NewWriter(file)
		defer func() { err = errors.Join(err, deflated.Close()) }()
		to = deflated
	}
	return tile.write(to, copies)
}
