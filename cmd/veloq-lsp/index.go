package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"veloq-lsp/analysis"
	"veloq-lsp/diagnostics"
)

func indexCommand(c *console) *cobra.Command {
	var to, shardText string
	command := &cobra.Command{
		Use:   "index TRACE",
		Short: "Read a job's traces once, for every user and host",
		Long: "Read a job's traces once, for every user and host.\n\n" +
			"The index is the folder " + analysis.IndexName + " in the traces' folder, where the editor and every command find it. " +
			"Many processes can write it at once, each its own shard of the files, and files that are already indexed are passed over.",
		Example: "  " + program + " index traces/\n  srun -n 64 " + program + " index traces/ --shard auto",
		Args:    operands(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			part, err := parseShard(shardText)
			if err != nil {
				return wrongCallf("--shard %s: %v", shardText, err)
			}
			tally := indexTally{console: c, part: part}
			dir, err := withTypedTraces(c, func(w *analysis.Workspace) (string, error) {
				return w.Index(command.Context(), analysis.IndexRequest{Trace: args[0], Dir: to, Shard: part.index, Shards: part.count, Finished: tally.add})
			})
			if err != nil {
				return err
			}
			if to != "" && filepath.Base(dir) != analysis.IndexName && part.index == 0 {
				c.warnf("queries will find this index if %s names it, or a link called %s in the traces' folder", analysis.IndexVariable, analysis.IndexName)
			}
			return tally.conclude(dir)
		},
	}
	command.Flags().StringVar(&to, "to", "", "write the index to this `folder`, as for traces that are read-only")
	command.Flags().StringVar(&shardText, "shard", onlyShard.String(),
		"index only one `part` of the files: I/N is every Nth from the Ith, counted from 0; auto takes I and N from Slurm; auto/N takes I from Slurm or Kubernetes")
	return command
}

// An indexTally counts the files of a shard. It writes a whole line for each, since a cluster's output goes to a log.
type indexTally struct {
	*console
	part                 shard
	built, fresh, failed int
}

func (t *indexTally) prefix() string {
	if t.part == onlyShard {
		return ""
	}
	return fmt.Sprintf("shard %s: ", t.part)
}

func (t *indexTally) add(file analysis.IndexedFile) {
	var outcome string
	switch {
	case file.Err != nil:
		t.failed++
		outcome = "failed: " + file.Err.Error()
	case file.Skipped:
		outcome = "left out " + file.Label + ", which has no profiler events"
	case file.Built:
		t.built++
		outcome = "indexed " + file.Label
	default:
		t.fresh++
		outcome = "already indexed " + file.Label
	}
	fmt.Fprintf(t.err, "%s[%d/%d] %s\n", t.prefix(), file.Done, file.Total, diagnostics.Printable(outcome))
}

func (t *indexTally) conclude(dir string) error {
	_, err := fmt.Fprintf(t.out, "%s%d indexed, %d already indexed, %d failed, in %s\n", t.prefix(), t.built, t.fresh, t.failed, diagnostics.Printable(dir))
	if err == nil && (t.failed > 0 || t.part == onlyShard && t.built+t.fresh == 0) {
		return exitFailed
	}
	return err
}
