package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/internal/synthetic"
	"veloq-lsp/internal/testenv"
)

// sharedQuestions are those whose answers depend only on what both profilers record.
var sharedQuestions = []string{
	"breakdown", "breakdown group-by=step", "breakdown per=step",
	"stats all-ranks; type=kernel,memcpy,runtime,cpu-op,annotation; limit=1000",
	"stats all-ranks; type=kernel; group-by=rank,step,class; limit=1000",
	"stats all-ranks; type=kernel; group-by=op,shape,phase,annotation; per=step",
	"stats rank=1; type=kernel,memcpy; group-by=device,stream",
	"stats all-ranks; type=kernel; under=backward; step=2",
	"stats all-ranks; type=step; group-by=rank,step",
	"gaps all-ranks; group-by=cause,host-op", "gaps rank=1; sort=duration:desc; limit=5",
	"launches all-ranks", "stragglers", "tree all-ranks; limit=1000",
	"timeline all-ranks; type=kernel; interval=5ms",
	"slices all-ranks; aggregate",
	"critical-path all-ranks; group-by=rank,kind", "what-if all-ranks; type=kernel; only=class=gemm; scale=0.5",
	"sql sql=SELECT rank, step, type, op, sum(duration_ns) AS total, sum(self_ns) AS own FROM events WHERE type != 'memory' GROUP BY ALL ORDER BY ALL",
}

// comparable returns an answer's rows without what names a place in a file, or depends on the origin of its clock.
func (a answer) comparable() []string {
	ofFile := regexp.MustCompile(`key|row_id|^start_ns$|^end_ns$|^before|^after|^#`).MatchString
	var columns []string
	for _, column := range a.Columns {
		if !ofFile(column.Name) {
			columns = append(columns, column.Name)
		}
	}
	return slices.Sorted(slices.Values(a.lines(strings.Join(columns, " "))))
}

func TestOneJobInBothFormats(t *testing.T) {
	job, dir := synthetic.Job{Seed: 7, Ranks: 4, Steps: 3, Layers: 2, SlowRank: 1}, t.TempDir()
	kineto := filepath.Join(dir, "kineto")
	if err := job.Write(kineto); err != nil {
		t.Fatal(err)
	}
	layouts := map[string][]synthetic.Export{
		"one file":            {{Ranks: []int{0, 1, 2, 3}}},
		"a file for a node":   {{Ranks: []int{0, 1}}, {Ranks: []int{2, 3}, Late: 151_000_000}},
		"a file for a rank":   {{Ranks: []int{0}}, {Ranks: []int{1}, Late: 7}, {Ranks: []int{2}, Late: 3e9}, {Ranks: []int{3}}},
		"ranks of a launcher": nil,
	}
	for _, rank := range []int{2, 0, 3, 1} {
		layouts["ranks of a launcher"] = append(layouts["ranks of a launcher"], synthetic.Export{Ranks: []int{rank}, Environment: []string{fmt.Sprint("RANK=", rank)}})
	}
	for name, exports := range layouts {
		t.Run(name, func(t *testing.T) {
			nsight := filepath.Join(dir, name)
			if err := os.Mkdir(nsight, 0o700); err != nil {
				t.Fatal(err)
			}
			for i, export := range exports {
				export.StepName = "ProfilerStep#"
				if err := job.WriteExport(filepath.Join(nsight, fmt.Sprintf("host%c.sqlite", 'a'+i)), export); err != nil {
					t.Fatal(err)
				}
			}
			for _, question := range sharedQuestions {
				want := ask(t, kineto, question).comparable()
				if equal(t, question, ask(t, nsight, question).comparable(), want); len(want) == 0 {
					t.Errorf("%s has no rows to compare", question)
				}
			}
			compared := ask(t, nsight, "stats all-ranks; type=kernel; group-by=class,op; baseline="+kineto)
			equal(t, "changes from the other format", slices.Compact(compared.lines("delta.total_ns")), []string{"0"})
		})
	}
}

func TestNsightExampleIsThePyTorchExamplesJob(t *testing.T) {
	nsight := query.TraceRef{Patterns: []string{testenv.Root(t, "examples", "nsight", "synthetic")}, Steps: "Batch *"}
	kineto := testenv.Root(t, "examples", "pytorch", "synthetic-gpu")
	for _, question := range []string{"breakdown per=step", "stats all-ranks; type=kernel; group-by=rank,op; per=step", "stragglers"} {
		equal(t, question, askOf(t, nsight, question).comparable(), ask(t, kineto, question).comparable())
	}
}
