package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// indexedVerbs are the questions that do little for each rank of an indexed job.
var indexedVerbs = []string{"stats", "breakdown", "stragglers", "advise"}

// indexed measures questions about an indexed job, beside the cost of indexing it, and how they grow with its ranks.
func (b *bench) indexed(ctx context.Context) error {
	const (
		moreRanks  = 8
		mostMemory = 1000 * megabyte
	)
	few, usual, many := b.ranks*4, b.ranks*moreRanks, b.ranks*4*moreRanks
	ofFew, _, err1 := b.askIndexed(ctx, few)
	ofUsual, indexing, err2 := b.askIndexed(ctx, usual)
	ofMany, _, err3 := b.askIndexed(ctx, many)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	b.cost(fmt.Sprintf("`index`, %d ranks", usual), indexing)
	for i, verb := range indexedVerbs {
		what := fmt.Sprintf("`%s`, %d indexed ranks", verb, usual)
		b.cost(what, ofUsual[i])
		ratio(&b.report, what+": CPU to that of indexing them", ofUsual[i].cpu, indexing.cpu, 1.0/10)
	}
	for i, verb := range indexedVerbs {
		what := fmt.Sprintf("`%s`, %d indexed ranks", verb, many)
		b.cost(what, ofMany[i])
		ratio(&b.report, fmt.Sprintf("%s: CPU per rank to that of %d", what, few), ofMany[i].cpu, moreRanks*ofFew[i].cpu, 1.3)
		ratio(&b.report, what+": memory to 1 GB", ofMany[i].memory, mostMemory, 1)
	}
	return nil
}

// askIndexed indexes a job, and measures each of indexedVerbs on it from an empty cache. The index lies apart from the job,
// where the other sections do not find it.
func (b *bench) askIndexed(ctx context.Context, ranks int) (questions []usage, indexing usage, err error) {
	job, err := b.job(ranks)
	if err != nil {
		return nil, indexing, err
	}
	index := filepath.Join(b.dir, "index")
	defer os.RemoveAll(index)
	if err := errors.Join(os.RemoveAll(index), os.RemoveAll(b.cache())); err != nil {
		return nil, indexing, err
	}
	if indexing, _, err = b.ours("index", job.path, "--to", index).run(ctx, b.limit+time.Duration(ranks)*time.Second); err != nil {
		return nil, indexing, err
	}
	ask := func(verb string, flags ...string) (usage, []byte, error) {
		c := b.ours(append([]string{"pytorch", verb, job.path}, flags...)...)
		c.env = append(c.env, "VELOQ_INDEX_DIR="+index)
		return c.run(ctx, b.limit)
	}
	var measures []func() (usage, error)
	for _, verb := range indexedVerbs {
		measures = append(measures, func() (usage, error) {
			u, _, err := ask(verb, "--all-ranks")
			return u, err
		})
	}
	if questions, err = inTurn(b.rounds, measures...); err != nil {
		return nil, indexing, err
	}
	_, answer, err := ask("stats", kernelQuery...)
	if err == nil {
		err = job.kernels.agree(answer)
	}
	if read, _ := filepath.Glob(filepath.Join(b.cache(), "trace-*")); err == nil && len(read) > 0 {
		err = fmt.Errorf("%d of %d ranks were read again despite the index", len(read), ranks)
	}
	return questions, indexing, err
}
