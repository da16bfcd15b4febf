package analysis_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"veloq-lsp/analysis"
)

// This asks how many steps each rank of the example job recorded.
func ExampleWorkspace_Ask() {
	cache, err := os.MkdirTemp("", "veloq")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(cache)
	workspace := analysis.New(analysis.Options{CacheDir: cache})
	defer workspace.Close()

	answer, err := workspace.Ask(context.Background(), analysis.Question{
		Source: "pytorch", Verb: "stats", Trace: "../examples/pytorch/synthetic-gpu",
		Keys: map[string][]string{"type": {"step"}, "group-by": {"rank"}, "all-ranks": {"true"}, "sort": {"rank"}},
	})
	if err != nil {
		log.Panic(err) // The question is wrong in form, or the context was cancelled.
	}
	if answer.Error != nil {
		log.Panic(answer.Error.Message) // The trace cannot answer it, or a budget is missed.
	}
	for row := range answer.Table.Rows {
		fmt.Println("rank", answer.Table.Cell(row, "axes.rank"), "has", answer.Table.Cell(row, "count"), "steps")
	}
	// Output:
	// rank 0 has 4 steps
	// rank 1 has 4 steps
	// rank 2 has 4 steps
	// rank 3 has 4 steps
}
