package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A usage is what a process cost.
type usage struct {
	cpu, wall time.Duration
	memory    int64 // The peak of its resident bytes.
}

var errTooSlow = errors.New("it ran past the time limit")

// A command is a program with its arguments, and what it adds to the environment.
type command struct {
	args, env []string
}

func (c command) prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env = append(os.Environ(), c.env...)
	return cmd
}

// run returns a command's usage and standard output.
func (c command) run(ctx context.Context, limit time.Duration) (usage, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTooSlow)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := c.prepare(ctx)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	start := time.Now()
	if err := cmd.Run(); err != nil {
		said := strings.TrimSpace(stdout.String() + stderr.String())
		return usage{}, nil, fmt.Errorf("%.200s: %w: %s", strings.Join(c.args, " "), cmp.Or(context.Cause(ctx), err), said[max(len(said)-600, 0):])
	}
	state := cmd.ProcessState
	return usage{state.UserTime() + state.SystemTime(), time.Since(start), peakMemory(state)}, stdout.Bytes(), nil
}

// inTurn takes each measure once per round, so that a change in the machine's speed touches all alike.
// It returns their medians.
func inTurn(rounds int, measures ...func() (usage, error)) ([]usage, error) {
	samples := make([][]usage, len(measures))
	for range rounds {
		for i, measure := range measures {
			sample, err := measure()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	medians := make([]usage, len(measures))
	for i, list := range samples {
		var cpu, wall []time.Duration
		var memory []int64
		for _, u := range list {
			cpu, wall, memory = append(cpu, u.cpu), append(wall, u.wall), append(memory, u.memory)
		}
		medians[i] = usage{percentile(cpu, 50), percentile(wall, 50), percentile(memory, 50)}
	}
	return medians, nil
}

// percentile goes by nearest rank.
func percentile[T cmp.Ordered](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}
