package gpu

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/internal/testenv"
)

// layers has two steps in which the user's code calls a convolution, through PyTorch's own frames, and then an addition.
func layers(t *testing.T) string {
	t.Helper()
	var events []string
	for step := range 2 {
		start := 1000 * (step + 1)
		events = append(events, x("user_annotation", fmt.Sprint("ProfilerStep#", step+1), 1, start, 900, ""),
			x("python_function", "train.py(4): step", 1, start+10, 500, `"Python id":1`),
			x("python_function", "nn.Module: Net_0", 1, start+20, 200, ""), x("python_function", "net.py(9): forward", 1, start+30, 180, ""),
			x("python_function", "torch/nn/functional.py(7): conv", 1, start+40, 100, ""),
			x("cpu_op", "aten::cudnn_convolution", 1, start+50, 50, `"Input Dims":[[2,3],[4]]`), launched("volta_sgemm<a, b>(float*, int)", 10*step+1, start+60, start+100, 100*(step+1), ""),
			x("user_annotation", "add, then (wait", 1, start+300, 100, ""), x("cpu_op", "aten::add", 1, start+310, 50, ""), launched("my_add", 10*step+2, start+320, start+400, 7, ""))
	}
	return write(t, "", append(events, x("kernel", "volta_sgemm<a, b>(float*, int)", 8, 10, 30, `"device":0,"stream":8`))...)
}

func TestOnlyTakesEventsByAnyAxis(t *testing.T) {
	path := layers(t)
	for only, want := range map[string]int64{
		"class=conv": 300_000, "class=gemm": 30_000, "class!=conv": 44_000, "class=gemm,class=elementwise": 44_000, "class=conv,step=2": 200_000,
		"op=(no launch)": 30_000, "op!=aten::*": 30_000, "shape=[[2,3],[4]]": 300_000, "step=none": 30_000, "stream!=7": 30_000,
		"user-frame=net.py*": 300_000, "user-frame=train.py*": 14_000, "python-context=net.py*": 0, "module-class = Net": 300_000,
		"name=*gemm*,name=*<a*": 330_000, `annotation="add, then (wait"`: 14_000, "phase==forward": 314_000,
	} {
		got := run(t, at(path), "stats", schema.Args{"type": []string{"kernel"}, "only": schema.SplitList(only)}).Answer
		if got.Error != nil || integer(got.Table.Totals["total_ns"]) != want {
			t.Errorf("only %s gives %+v, %v; want %d", only, got.Table, got.Error, want)
		}
	}
	ask(t, path, "stats type=kernel; only=step=2; group-by=; per=step").is("total_ns", "207000")
	ask(t, path, "search only=class=conv").is("type", "cpu-op", "kernel", "cpu-op", "kernel")
	ask(t, path, "launches only=class=elementwise").is("name gpu_ns", "my_add 14000")
	ask(t, path, "tree only=op=aten::add").is("name", "aten::add", "cudaLaunchKernel")
	ask(t, path, "slices only=step=2,type=step").is("name", "ProfilerStep#2")
	equal(t, "timeline", ask(t, path, "timeline interval=1ms; only=class=gemm").sum("gpu_ns"), 30_000)
}

func TestOnlyRefusesWhatCouldNeverMatch(t *testing.T) {
	path := layers(t)
	for item, hint := range map[string]string{"gemm": "AXIS=VALUE", "class=": "AXIS=VALUE", "klass=gemm": `"class"`, "operator=aten::mm": `"op"`, "phase!=backwards": `"backward"`, "class!=Gemm": `"gemm"`} {
		if got := refuses(t, path, "stats only="+item, "gpu.invalid-only"); !strings.Contains(got.Hint, hint) {
			t.Errorf("the hint for %s is %q", item, got.Hint)
		}
	}
	refuses(t, write(t, "", gemm(1, 10)), "stats only=user-frame=*", "pytorch.query.python-stack-missing")
	unmatched := ask(t, path, "stats only=op=aten::nothing").Warnings
	if len(unmatched) != 1 || unmatched[0].Code != "spec.no-match" || !strings.Contains(unmatched[0].Message, "only") || unmatched[0].Hint != "" {
		t.Errorf("a name that is not there gets the warnings %v", unmatched)
	}
}

func TestEveryGroupedRowLeadsToItsOwnEvents(t *testing.T) {
	ref := at(layers(t))
	for _, axis := range trace.Axes {
		grouped := try(t, ref, "stats device=0; type=kernel; group-by="+axis.Name)
		if axis.Name != "stream" {
			grouped = try(t, ref, "stats type=kernel,cpu-op; group-by="+axis.Name)
		}
		if grouped.Answer.Error != nil {
			t.Logf("%s: %s", axis.Name, grouped.Answer.Error.Message) // The trace lacks what a server records.
			continue
		}
		for row := range grouped.Answer.Table.Rows {
			closer, ok := grouped.Drill(row)
			if items := closer.Args.List("only"); items != nil {
				closer.Args["only"] = schema.SplitList(strings.Join(items, ", ")) // As it comes back from a command line.
			}
			got := run(t, ref, closer.Verb, closer.Args).Answer
			if !ok || got.Error != nil {
				t.Fatalf("%s, row %d: %v gives %v", axis.Name, row, closer, got.Error)
			}
			total := human.Float(got.Table.Totals["total_ns"]) + human.Float(got.Table.Totals["duration_ns"])
			equal(t, fmt.Sprint(closer), total, human.Float(grouped.Answer.Table.Cell(row, "total_ns")))
		}
	}
}

func TestAStepAndABucketLeadToTheWorkInThem(t *testing.T) {
	ref := at(layers(t))
	for question, row := range map[string]int{"stats type=step; group-by=step; sort=step": 1, "timeline interval=990us": 2} {
		closer, _ := try(t, ref, question).Drill(row)
		got := run(t, ref, closer.Verb, closer.Args).Answer.Table
		equal(t, question, []any{got.Cell(0, "axes.name"), got.Cell(0, "total_ns")}, []any{"volta_sgemm<a, b>(float*, int)", int64(200_000)})
	}
}

func TestLittleKernelTimeHasNoClass(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "traces"), "public", "*"))
	shares := map[string]float64{}
	for _, path := range paths {
		classes := ask(t, path, "stats all-ranks; type=kernel; group-by=class")
		if name := strings.TrimSuffix(filepath.Base(path), ".pt.trace.json.gz"); classes.sum("total_ns") > 1e6 {
			for row, class := range classes.lines("axes.class") {
				shares[name+" "+class] = human.Float(classes.Cell(row, "share_pct"))
			}
			if shares[name+" other"] >= 5 {
				t.Errorf("%.1f%% of the kernel time of %s is other", shares[name+" other"], name)
			}
		}
	}
	for class, bounds := range map[string][2]float64{
		"b200-eager-stacks gemm": {54, 56}, "b200-eager-stacks attention": {4, 5}, "a100-ddp-nccl gemm": {0, 1}, "v100-epoch-ns gemm": {0, 1},
	} {
		if share := shares[class]; share < bounds[0] || share > bounds[1] {
			t.Errorf("%s has %.1f%%, want %v", class, share, bounds)
		}
	}
	serving := ask(t, shared(t, "public/vllm-decode-graph"), "stats type=kernel; name-regex=rotary|and_cache; group-by=class").lines("axes.class")
	equal(t, "RoPE and the KV cache", slices.Sorted(slices.Values(serving)), []string{"elementwise", "memory"})
}
