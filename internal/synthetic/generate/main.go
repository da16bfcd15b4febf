// Command generate writes the traces of a made-up GPU job into a folder. Without flags it is the example's.
package main

import (
	"flag"
	"log"

	"veloq-lsp/internal/synthetic"
)

func main() {
	job := synthetic.Example
	flag.Uint64Var(&job.Seed, "seed", job.Seed, "the seed of the jitter")
	flag.IntVar(&job.Ranks, "ranks", job.Ranks, "the number of ranks")
	flag.IntVar(&job.Steps, "steps", job.Steps, "the number of steps")
	flag.IntVar(&job.Layers, "layers", job.Layers, "the number of layers")
	flag.IntVar(&job.SlowRank, "slow-rank", job.SlowRank, "the rank whose data loader is slow; -1 for none")
	nsight := flag.Bool("nsight", false, "write one Nsight Systems export of all ranks, job.sqlite.gz")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: generate [flags] FOLDER")
	}
	write := job.Write
	if *nsight {
		write = job.WriteNsight
	}
	if err := write(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}
