package main

import (
	"context"
	"errors"
	"fmt"
)

// cold measures the first answer from an empty cache, beside json.load.
func (b *bench) cold(ctx context.Context) error {
	training, err1 := b.tiled(trainingTrace, b.size, ".json")
	gzipped, err2 := b.tiled(trainingTrace, b.size, ".json.gz")
	stacks, err3 := b.tiled(stacksTrace, b.size, ".json")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	u, err := inTurn(b.rounds,
		b.jsonLoad(ctx, training), b.firstAnswer(ctx, training), b.firstAnswer(ctx, gzipped), b.jsonLoad(ctx, stacks), b.firstAnswer(ctx, stacks))
	if err != nil {
		return err
	}
	b.jsonLoads[training.path], b.jsonLoads[stacks.path] = u[0], u[3]
	for i, what := range []string{"`json.load`", "First answer", "First answer, `.gz`", "`json.load`, stacks", "First answer, stacks"} {
		if u[i].wall > 0 {
			b.cost(what, u[i])
		}
	}
	ratio(&b.report, "First answer: CPU to `json.load`'s", u[1].cpu, u[0].cpu, 1.0/4)
	ratio(&b.report, "First answer: memory to `json.load`'s", u[1].memory, u[0].memory, 1.0/4)
	ratio(&b.report, "First answer, `.gz`: CPU to `json.load`'s on the plain file", u[2].cpu, u[0].cpu, 1.0/3)
	ratio(&b.report, "First answer, stacks: CPU to `json.load`'s", u[4].cpu, u[3].cpu, 1.0/4)
	ratio(&b.report, "First answer, stacks: memory to `json.load`'s", u[4].memory, u[3].memory, 1.0/4)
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
