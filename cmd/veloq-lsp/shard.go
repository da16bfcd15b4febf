package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A shard is one of several parts of a job's files. Shards count from 0.
type shard struct{ index, count int }

var onlyShard = shard{0, 1}

func (s shard) String() string { return fmt.Sprintf("%d/%d", s.index, s.count) }

// parseShard reads the value of --shard: I/N, auto or auto/N.
func parseShard(text string) (s shard, err error) {
	index, count, hasCount := strings.Cut(text, "/")
	if hasCount {
		if s.count, err = strconv.Atoi(count); err != nil || s.count < 1 {
			return s, errors.New("the number of shards must be a whole number from 1")
		}
	}
	if index == "auto" {
		s, err = shardOfScheduler(s.count)
	} else if s.index, err = strconv.Atoi(index); err != nil || !hasCount {
		return s, errors.New("use I/N, such as 0/4, or auto or auto/N")
	}
	if err == nil && (s.index < 0 || s.index >= s.count) {
		return s, fmt.Errorf("there is no shard %d of %d: they count from 0 to %d", s.index, s.count, s.count-1)
	}
	return s, err
}

// shardOfScheduler reads a process's place from the variables of Slurm or Kubernetes. Count is what the user stated, or 0.
func shardOfScheduler(count int) (shard, error) {
	var v variables
	var s shard
	switch {
	case v.has("SLURM_ARRAY_TASK_ID"):
		// Each element of the array may start several tasks.
		element, task := v.arrayElement(count), v.slurmTask(0)
		s = shard{element.index*task.count + task.index, element.count * task.count}
	case v.has("JOB_COMPLETION_INDEX"):
		if s = (shard{v.number("JOB_COMPLETION_INDEX"), count}); count == 0 {
			return s, errors.New("an indexed job of Kubernetes does not say how many pods it has: use auto/N, with its completions as N")
		}
	case v.has("SLURM_PROCID"):
		s = v.slurmTask(count)
	default:
		return s, errors.New("none of SLURM_PROCID, SLURM_ARRAY_TASK_ID and JOB_COMPLETION_INDEX is set: start the command with srun, or use I/N")
	}
	return s, v.err
}

// variables reads numbers from the environment, and keeps the first fault.
type variables struct{ err error }

func (*variables) has(name string) bool { return os.Getenv(name) != "" }

func (v *variables) fail(format string, args ...any) {
	if v.err == nil {
		v.err = fmt.Errorf(format, args...)
	}
}

func (v *variables) number(name string) int {
	value, err := strconv.ParseUint(os.Getenv(name), 10, 31)
	if !v.has(name) {
		v.fail("%s is not set: use auto/N or I/N", name)
	} else if err != nil {
		v.fail("%s is %q, which is no whole number", name, os.Getenv(name))
	}
	return int(value)
}

func (v *variables) numberOr(name string, otherwise int) int {
	if !v.has(name) {
		return otherwise
	}
	return v.number(name)
}

// slurmTask returns the place of a process among the tasks of srun. A batch script has the variables of its whole allocation too,
// but is only one process, and would otherwise index only the first of several shards.
func (v *variables) slurmTask(count int) shard {
	isBatchScript := os.Getenv("ENVIRONMENT") == "BATCH" && !v.has("SLURM_STEP_ID")
	if isBatchScript || !v.has("SLURM_PROCID") {
		return onlyShard
	}
	if count == 0 {
		count = v.number("SLURM_NTASKS")
	}
	return shard{v.number("SLURM_PROCID"), count}
}

// arrayElement returns the place of a job in its array, which may start at any number and go in steps.
func (v *variables) arrayElement(count int) shard {
	id, step := v.number("SLURM_ARRAY_TASK_ID"), max(v.numberOr("SLURM_ARRAY_TASK_STEP", 1), 1)
	if count > 0 {
		// The place does not depend on the array's first number, so that an array of only the failed elements does their shards again.
		return shard{id / step % count, count}
	}
	first, count := v.numberOr("SLURM_ARRAY_TASK_MIN", 0), v.number("SLURM_ARRAY_TASK_COUNT")
	last := first + (count-1)*step
	if v.numberOr("SLURM_ARRAY_TASK_MAX", last) != last {
		v.fail("the numbers of the job array are not evenly spaced: use auto/N, which takes them modulo N")
	}
	return shard{(id - first) / step, count}
}
