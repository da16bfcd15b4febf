package main

import (
	"os"
	"strings"
	"testing"

	"veloq-lsp/internal/slurmtest"
)

func TestSlurmIndexesAJobOnTwoNodes(t *testing.T) {
	want := indexableJob(t)
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("VELOQ", executable)
	t.Setenv(actAsProgram, "1")
	out := slurmtest.Run(t, `
		srun --nodes 2 --ntasks 2 bash -c 'echo "$SLURMD_NODENAME $("$VELOQ" index job --shard auto)"'
		sbatch --quiet --wait --array 5-7:2 --output array-%a.out --wrap '"$VELOQ" index job --to by-array --shard auto' &
		sbatch --quiet --wait --nodes 2 --ntasks 2 --output script.out --wrap '"$VELOQ" index job --to by-script --shard auto'
		wait
		for log in array-5 array-7 script; do echo "$log $(tail -n 1 $log.out)"; done`)
	for _, line := range []string{
		"n1 shard 0/2: 3 indexed", "n2 shard 1/2: 2 indexed",
		"array-5 shard 0/2: 3 indexed", "array-7 shard 1/2: 2 indexed",
		"script 5 indexed", // A batch script is one process, however many tasks its job has.
	} {
		if !strings.Contains(out, line) {
			t.Errorf("the output lacks %q:\n%s", line, out)
		}
	}
	answersFromIndex(t, "job", want)
}
