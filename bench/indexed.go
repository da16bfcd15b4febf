package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/sourcegraph/conc/pool"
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
	one, err1 := b.indexInShards(ctx, b.ranks, 1)
	two, err2 := b.indexInShards(ctx, b.ranks, 2)
	ratio(&b.report, "`index`: wall time of two shards to that of one, a core each", two, one, 1/1.7)
	return errors.Join(err1, err2)
}

// indexInShards returns how long some processes take to index a job together, each on a core of its own, as Slurm's tasks would.
// Without taskset, or with too few cores, it returns 0.
func (b *bench) indexInShards(ctx context.Context, ranks, shards int) (time.Duration, error) {
	if _, err := exec.LookPath("taskset"); err != nil || runtime.NumCPU() < shards {
		return 0, nil
	}
	job, err := b.job(ranks)
	if err != nil {
		return 0, err
	}
	index := filepath.Join(b.dir, "index")
	defer os.RemoveAll(index)
	start, tasks := time.Now(), pool.New().WithErrors()
	for shard := range shards {
		c := b.ours("index", job.path, "--to", index, "--shard", fmt.Sprintf("%d/%d", shard, shards))
		c.args = append([]string{"taskset", "--cpu-list", fmt.Sprint(shard)}, c.args...)
		tasks.Go(func() error {
			_, _, err := c.run(ctx, b.limit)
			return err
		})
	}
	err = tasks.Wait()
	return time.Since(start), err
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
