package main

import (
	"context"
	"errors"
	"fmt"
)

// coldTraces are read from an empty cache. They differ in the size of their events, and in what must be derived from them.
var coldTraces = []struct{ source, label string }{{trainingTrace, ""}, {epochTrace, ", small events"}, {stacksTrace, ", stacks"}}

// cold measures the first answer from an empty cache, and the whole of `run TRACE`, beside json.load.
func (b *bench) cold(ctx context.Context) error {
	for _, kind := range coldTraces {
		t, err := b.tiled(kind.source, b.size, ".json")
		if err != nil {
			return err
		}
		u, err := inTurn(b.rounds, b.jsonLoad(ctx, t), b.firstAnswer(ctx, t), b.firstRun(ctx, t))
		if err != nil {
			return err
		}
		jsonLoad, first, run := u[0], u[1], u[2]
		b.jsonLoads[t.path] = jsonLoad
		if jsonLoad.wall > 0 {
			b.cost("`json.load`"+kind.label, jsonLoad)
		}
		b.cost("First answer"+kind.label, first)
		b.cost("First `run`"+kind.label, run)
		ratio(&b.report, "First answer"+kind.label+": CPU to `json.load`'s", first.cpu, jsonLoad.cpu, 1.0/6)
		ratio(&b.report, "First answer"+kind.label+": memory to `json.load`'s", first.memory, jsonLoad.memory, 1.0/8)
		ratio(&b.report, "First `run`"+kind.label+": CPU to `json.load`'s", run.cpu, jsonLoad.cpu, 1.0/3)
	}
	return b.coldGzip(ctx)
}

// coldGzip measures the first answer from a compressed trace, beside json.load on the plain one.
func (b *bench) coldGzip(ctx context.Context) error {
	plain, err1 := b.tiled(trainingTrace, b.size, ".json")
	gzipped, err2 := b.tiled(trainingTrace, b.size, ".json.gz")
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	u, err := inTurn(b.rounds, b.firstAnswer(ctx, gzipped))
	if err != nil {
		return err
	}
	b.cost("First answer, `.gz`", u[0])
	ratio(&b.report, "First answer, `.gz`: CPU to `json.load`'s on the plain file", u[0].cpu, b.jsonLoads[plain.path].cpu, 1.0/3)
	return nil
}

// scale measures how the first answer's cost grows with a file's size and with a job's ranks.
func (b *bench) scale(ctx context.Context) error {
	const (
		larger, moreRanks = 10, 8
		mostMemory        = 2000 * megabyte
	)
	for _, kind := range []struct{ source, label string }{{trainingTrace, ""}, {stacksTrace, ", stacks"}} {
		small, err1 := b.tiled(kind.source, b.size, ".json")
		large, err2 := b.tiled(kind.source, b.size*larger, ".json")
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		what := fmt.Sprintf("%d MB%s", b.size*larger, kind.label)
		u, err := b.growth(ctx, small, large, what, fmt.Sprintf("%d MB", b.size))
		if err != nil {
			return err
		}
		ratio(&b.report, what+": memory to 2 GB", u.memory, mostMemory, 1)
	}
	small, err1 := b.job(b.ranks)
	large, err2 := b.job(b.ranks * moreRanks)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	_, err := b.growth(ctx, small, large, fmt.Sprintf("%d ranks", b.ranks*moreRanks), fmt.Sprintf("%d ranks", b.ranks))
	return err
}

// growth compares the CPU time per event of two traces that are made of the same copies, and returns the larger's usage.
func (b *bench) growth(ctx context.Context, small, large trace, what, against string) (usage, error) {
	u, err := inTurn(b.rounds, b.firstAnswer(ctx, small), b.firstAnswer(ctx, large))
	if err != nil {
		return usage{}, err
	}
	b.cost("First answer, "+what, u[1])
	ratio(&b.report, what+": CPU per event to that of "+against, int64(u[1].cpu)/large.kernels.count(), int64(u[0].cpu)/small.kernels.count(), 1.3)
	return u[1], nil
}
