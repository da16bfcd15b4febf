package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

func (b *bench) cache() string { return filepath.Join(b.dir, "cache") }

// ours returns a command of the program that is measured.
func (b *bench) ours(args ...string) command {
	return command{append([]string{b.binary}, args...), []string{"VELOQ_CACHE_DIR=" + b.cache()}}
}

// ask returns the measure of one question, on whatever the cache holds.
func (b *bench) ask(ctx context.Context, verb string, t trace, flags ...string) func() (usage, error) {
	return func() (usage, error) {
		u, _, err := b.ours(append([]string{"pytorch", verb, t.path}, flags...)...).run(ctx, b.limit)
		return u, err
	}
}

// check fails unless we find the kernels that a trace holds. It leaves the trace in the cache.
func (b *bench) check(ctx context.Context, t trace) error {
	_, answer, err := b.ours(append([]string{"pytorch", "stats", t.path}, kernelQuery...)...).run(ctx, b.limit)
	if err != nil {
		return err
	}
	if err := t.kernels.agree(answer); err != nil {
		return fmt.Errorf("veloq-lsp on %s: %w", t.path, err)
	}
	return nil
}

// firstAnswer returns the measure of stats over all events, from an empty cache.
func (b *bench) firstAnswer(ctx context.Context, t trace) func() (usage, error) {
	return func() (usage, error) {
		if err := os.RemoveAll(b.cache()); err != nil {
			return usage{}, err
		}
		u, err := b.ask(ctx, "stats", t, "--all-ranks")()
		if err != nil {
			return u, err
		}
		return u, b.check(ctx, t)
	}
}

// firstRun returns the measure of all that `run TRACE` answers, findings included, from an empty cache.
func (b *bench) firstRun(ctx context.Context, t trace) func() (usage, error) {
	return func() (usage, error) {
		if err := os.RemoveAll(b.cache()); err != nil {
			return usage{}, err
		}
		u, _, err := b.ours("run", t.path).run(ctx, b.limit)
		return u, err
	}
}

// jsonLoadScript leaves without freeing what it has read, which would add a tenth to its time.
const jsonLoadScript = `import json, os, sys; trace = json.load(open(sys.argv[1], encoding="utf-8")); os._exit(0)`

// jsonLoad returns the measure of Python reading a file and answering nothing. Without Python its usage is zero.
func (b *bench) jsonLoad(ctx context.Context, t trace) func() (usage, error) {
	return func() (usage, error) {
		u, _, err := command{args: []string{b.python, "-c", jsonLoadScript, t.path}}.run(ctx, b.limit)
		if errors.Is(err, exec.ErrNotFound) {
			log.Printf("json.load is %s: install Python, or name it with -python", notMeasured)
			return usage{}, nil
		}
		return u, err
	}
}

// yardstick returns what json.load costs on a trace, measuring it if no section has yet.
func (b *bench) yardstick(ctx context.Context, t trace) (u usage, err error) {
	u, known := b.jsonLoads[t.path]
	if !known {
		u, err = b.jsonLoad(ctx, t)()
		b.jsonLoads[t.path] = u
	}
	return u, err
}

// warmed returns a tiled trace that is in the cache, and its yardstick.
func (b *bench) warmed(ctx context.Context, source string) (trace, usage, error) {
	t, err := b.tiled(source, b.size, ".json")
	if err == nil {
		err = b.check(ctx, t)
	}
	if err != nil {
		return t, usage{}, err
	}
	yardstick, err := b.yardstick(ctx, t)
	return t, yardstick, err
}
