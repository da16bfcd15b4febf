package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed hta.py
var htaScript string

// peerGoal is the share of a peer's CPU time that the first answer may take.
const peerGoal = 1.0 / 10

// besideHTA compares the first answer with that of Holistic Trace Analysis.
func (b *bench) besideHTA(ctx context.Context) error {
	if _, _, err := (command{args: []string{b.python, "-c", "import hta"}}).run(ctx, b.limit); err != nil {
		b.missing("HTA", "pip install HolisticTraceAnalysis, and name that Python with -python")
		return nil
	}
	_, err := b.beside(ctx, "HTA", func(t trace) (usage, []byte, error) {
		// By default it rounds times to microseconds.
		u, out, err := command{[]string{b.python, "-c", htaScript, filepath.Dir(t.path)}, []string{"HTA_DISABLE_NS_ROUNDING=1"}}.run(ctx, b.limit)
		out = bytes.TrimSpace(out)
		return u, out[bytes.LastIndexByte(out, '\n')+1:], err // Its log comes first.
	})
	return err
}

// besideVeloQ compares the first answer, and a warm one, with VeloQ's.
func (b *bench) besideVeloQ(ctx context.Context) error {
	if _, err := exec.LookPath(b.veloq); err != nil {
		b.missing("VeloQ", "cargo install veloq, or name it with -veloq")
		return nil
	}
	stats := func(t trace, flags ...string) (usage, []byte, error) {
		return command{args: append([]string{b.veloq, "pytorch", "stats", t.path, "--daemon", "off"}, flags...)}.run(ctx, b.limit)
	}
	var caches []string // It writes them beside the trace.
	defer func() {
		for _, dir := range caches {
			_ = os.RemoveAll(dir) // The next run tries again.
		}
	}()
	t, err := b.beside(ctx, "VeloQ", func(t trace) (usage, []byte, error) {
		caches = append(caches, t.path+".veloq")
		if err := os.RemoveAll(t.path + ".veloq"); err != nil {
			return usage{}, nil, err
		}
		return stats(t, kernelQuery...)
	})
	if err != nil {
		return err
	}
	for _, question := range []string{"stats", scannedStats} {
		flags := strings.Fields(question)[1:]
		u, err := inTurn(quickRounds, b.ask(ctx, "stats", t, flags...), func() (usage, error) {
			u, _, err := stats(t, flags...)
			return u, err
		})
		if err != nil {
			return err
		}
		ratio(&b.report, fmt.Sprintf("Warm `%s` on that trace (%s): time to VeloQ's (%s)", question, seconds(u[0].wall), seconds(u[1].wall)), u[0].wall, u[1].wall, 1)
	}
	return nil
}

func (b *bench) missing(peer, install string) {
	log.Printf("%s is %s: %s", peer, notMeasured, install)
	ratio(&b.report, "First answer: CPU to "+peer+"'s", int64(0), 0, peerGoal)
}

// beside runs a peer once, on the largest trace that it finishes within the time limit, and us on the same. It returns that trace.
func (b *bench) beside(ctx context.Context, peer string, answer func(trace) (usage, []byte, error)) (trace, error) {
	const shrink = 5
	for size := b.size; ; size /= shrink {
		t, err := b.tiled(trainingTrace, size, ".json")
		if err != nil {
			return t, err
		}
		theirs, out, err := answer(t)
		if errors.Is(err, errTooSlow) && size >= shrink {
			b.costs = append(b.costs, []string{fmt.Sprintf("%s's first answer, %d MB", peer, size), "", "over " + seconds(b.limit), ""})
			continue
		} else if err != nil {
			return t, err
		}
		if err := t.kernels.agree(out); err != nil {
			return t, fmt.Errorf("%s: %w", peer, err)
		}
		ours, err := inTurn(b.rounds, b.firstAnswer(ctx, t))
		if err != nil {
			return t, err
		}
		b.cost(fmt.Sprintf("%s's first answer, %d MB", peer, size), theirs)
		b.cost("Our first answer beside it", ours[0])
		ratio(&b.report, fmt.Sprintf("First answer, %d MB: CPU to %s's", size, peer), ours[0].cpu, theirs.cpu, peerGoal)
		return t, nil
	}
}
