// Package slurmtest runs the commands of a test on a real Slurm, whose two nodes are this machine.
package slurmtest

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"veloq-lsp/internal/testenv"
)

//go:embed cluster.sh
var script string

// isolation has unshare give the cluster its own network, host name and processes. Killing unshare ends them all.
var isolation = []string{"--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"}

// Run starts a cluster with the nodes n1 and n2, runs a command line of bash in the working folder, and stops the cluster.
// It returns the command's standard output, and fails the test unless the command succeeds.
func Run(t *testing.T, command string) string {
	t.Helper()
	for _, program := range []string{"slurmctld", "slurmd", "srun", "munged", "ip", "unshare"} {
		testenv.Program(t, program)
	}
	if err := exec.Command("unshare", append(isolation, "true")...).Run(); err != nil || os.Getuid() != 0 {
		testenv.Missing(t, "to be root, and to make namespaces, for Slurm")
	}
	// A test's own folder has too long a path for Slurm's sockets.
	state, err := os.MkdirTemp("", "slurm")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(state)

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cluster := exec.CommandContext(ctx, "unshare", append(isolation, "bash", "-c", script, "cluster", state, command)...)
	cluster.Stderr = &stderr
	out, err := cluster.Output()
	if err != nil {
		logs, _ := filepath.Glob(filepath.Join(state, "*.log"))
		for _, log := range logs {
			text, _ := os.ReadFile(log)
			t.Logf("%s:\n%s", filepath.Base(log), text)
		}
		t.Fatalf("on Slurm: %v\n%s%s", err, out, stderr.String())
	}
	return string(out)
}
