package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// quickRounds is how often a measurement of a fraction of a second is taken.
const quickRounds = 7

// The goals of a new process on a warm cache, as shares of json.load's time.
const (
	commonGoal = 1.0 / 50
	verbGoal   = 1.0 / 20
	replayGoal = 1.0 / 15 // For the verbs that build the dependency graph.
)

// scannedStats has a filter, so it cannot be answered from the sums in the cache as plain stats is.
const scannedStats = "stats --duration >1us"

// kernelID stands for the id of a real kernel in a question.
const kernelID = "ID"

// sqlBy returns a question in SQL. Its tabs keep the statement one word.
func sqlBy(column string) string {
	return "sql --sql SELECT\t" + column + ",\tsum(duration_ns)\tFROM\tevents\tGROUP\tBY\t1"
}

// warmQuestions are asked of each tiled trace. Each is the command line after the trace's path, with the verb first.
var warmQuestions = []struct {
	source, label string
	goal          float64
	questions     []string
}{
	{trainingTrace, "", commonGoal, []string{"stats", scannedStats, "search --name *gemm* --sort duration:desc"}},
	{trainingTrace, "", verbGoal, []string{
		"summary", "stats --type kernel --group-by op", "stats --group-by phase", "breakdown --group-by step", "gaps", "gaps --group-by cause,host-op",
		"launches", "timeline --interval 100ms", "slices", "collectives", "tree", "inspect " + kernelID, "correlate " + kernelID,
		sqlBy("name"),
	}},
	{trainingTrace, "", replayGoal, []string{"advise", "critical-path", "critical-path --group-by op", "what-if --type kernel --scale 0.5"}},
	{stacksTrace, ", stacks", replayGoal, []string{"advise", "critical-path --group-by user-frame"}},
	{stacksTrace, ", stacks", commonGoal, []string{"stats", scannedStats}},
	{stacksTrace, ", stacks", verbGoal, []string{"stats --type kernel --group-by module", "tree --type python --limit 100", sqlBy("name"), sqlBy("module")}},
	{memoryTrace, ", memory", verbGoal, []string{"memory", "memory --group-by op", "roofline"}},
}

// warm measures each verb in a new process, with the trace in the cache.
func (b *bench) warm(ctx context.Context) error {
	for _, group := range warmQuestions {
		t, yardstick, err := b.warmed(ctx, group.source)
		if err != nil {
			return err
		}
		for _, question := range group.questions {
			if err := b.warmAnswer(ctx, t, question, group.label, yardstick, group.goal); err != nil {
				return err
			}
		}
	}

	// Stragglers needs ranks: as many as make up the same bytes.
	_, yardstick, err := b.warmed(ctx, trainingTrace)
	if err != nil {
		return err
	}
	rank, err := b.tile(fmt.Sprintf(rankTrace, 0))
	if err != nil {
		return err
	}
	ranks := max(int(rank.copiesFor(b.size*megabyte)), 2)
	job, err := b.job(ranks)
	if err == nil {
		err = b.check(ctx, job)
	}
	if err != nil {
		return err
	}
	return b.warmAnswer(ctx, job, "stragglers", fmt.Sprintf(", %d ranks", ranks), yardstick, verbGoal)
}

func (b *bench) warmAnswer(ctx context.Context, t trace, question, label string, yardstick usage, goal float64) (err error) {
	words := strings.Split(question, " ")
	if words[len(words)-1] == kernelID {
		if words[len(words)-1], err = b.longestKernel(ctx, t); err != nil {
			return err
		}
	}
	u, err := inTurn(quickRounds, b.ask(ctx, words[0], t, words[1:]...))
	if err != nil {
		return err
	}
	shown := strings.NewReplacer("--sql ", "", "\t", " ").Replace(question)
	ratio(&b.report, fmt.Sprintf("Warm `%s`%s (%s): time to `json.load`'s", shown, label, seconds(u[0].wall)), u[0].wall, yardstick.wall, goal)
	return nil
}

func (b *bench) longestKernel(ctx context.Context, t trace) (id string, err error) {
	_, out, err := b.ours("pytorch", "search", t.path, "--type", "kernel", "--sort", "duration:desc", "--limit", "1").run(ctx, b.limit)
	if err != nil {
		return "", err
	}
	var answer struct {
		Data struct{ Rows [1]struct{ Key string } }
	}
	err = json.Unmarshal(out, &answer)
	return answer.Data.Rows[0].Key, err
}
