package main

import (
	"strings"
	"testing"
)

// setSchedulerVariables leaves only some of the schedulers' variables set. They are written as NAME=VALUE, with spaces between them.
func setSchedulerVariables(t *testing.T, variables string) {
	t.Helper()
	for name := range strings.FieldsSeq(`SLURM_PROCID SLURM_NTASKS SLURM_STEP_ID ENVIRONMENT JOB_COMPLETION_INDEX
		SLURM_ARRAY_TASK_ID SLURM_ARRAY_TASK_COUNT SLURM_ARRAY_TASK_MIN SLURM_ARRAY_TASK_MAX SLURM_ARRAY_TASK_STEP`) {
		t.Setenv(name, "")
	}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(variables, "ARRAY_", "SLURM_ARRAY_TASK_")) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestShards(t *testing.T) {
	for _, c := range []struct{ flag, variables, want string }{
		{"2/4", "SLURM_PROCID=1 SLURM_NTASKS=8", "2/4"},
		{"auto", "SLURM_PROCID=1 SLURM_NTASKS=8", "1/8"},
		{"auto/16", "SLURM_PROCID=1", "1/16"},
		{"auto", "SLURM_PROCID=0 SLURM_NTASKS=8 ENVIRONMENT=BATCH", "0/1"},
		{"auto", "SLURM_PROCID=3 SLURM_NTASKS=8 ENVIRONMENT=BATCH SLURM_STEP_ID=0", "3/8"},
		{"auto", "ARRAY_ID=8 ARRAY_MIN=1 ARRAY_MAX=8 ARRAY_COUNT=8", "7/8"},
		{"auto", "ARRAY_ID=20 ARRAY_MIN=10 ARRAY_MAX=40 ARRAY_STEP=10 ARRAY_COUNT=4", "1/4"},
		{"auto", "ARRAY_ID=2 ARRAY_MIN=0 ARRAY_COUNT=3 SLURM_PROCID=1 SLURM_NTASKS=4", "9/12"},
		{"auto/8", "ARRAY_ID=7 ARRAY_MIN=3 ARRAY_MAX=7 ARRAY_COUNT=2", "7/8"},
		{"auto/8", "ARRAY_ID=8 ARRAY_MIN=1 ARRAY_MAX=8 ARRAY_COUNT=8", "0/8"},
		{"auto/5", "JOB_COMPLETION_INDEX=4", "4/5"},

		{"auto", "JOB_COMPLETION_INDEX=4", "use auto/N"},
		{"auto/4", "JOB_COMPLETION_INDEX=4", "no shard 4 of 4"},
		{"auto", "ARRAY_ID=5 ARRAY_MIN=1 ARRAY_MAX=9 ARRAY_COUNT=3", "not evenly spaced"},
		{"auto", "SLURM_PROCID=1", "SLURM_NTASKS is not set"},
		{"auto", "SLURM_PROCID=x SLURM_NTASKS=2", `SLURM_PROCID is "x"`},
		{"auto", "", "start the command with srun"},
		{"4/4", "", "count from 0 to 3"},
		{"-1/4", "", "no shard -1"},
		{"0/0", "", "whole number from 1"},
		{"3", "", "use I/N"},
	} {
		setSchedulerVariables(t, c.variables)
		got, err := parseShard(c.flag)
		if err == nil && got.String() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("--shard %s with %s: got %v and %v, want %s", c.flag, c.variables, got, err, c.want)
		}
	}
}
