package gpu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/testenv"
)

// Each verb either answers a real export, or says what the capture lacks in the words of Nsight Systems.
func TestEveryVerbOnRealExports(t *testing.T) {
	keys := map[string]string{
		"inspect": "ids=kernel:0", "correlate": "ids=kernel:0", "timeline": "interval=1s", "what-if": "type=kernel; scale=0.5",
		"sql": "sql=SELECT grid, count(*) FROM events_full GROUP BY ALL",
	}
	eachRealExport(t, func(t *testing.T, path string, want referenceAnswers) {
		for _, verb := range (Source{}).Verbs() {
			question := verb.Name + " " + keys[verb.Name]
			if _, ok := schema.Find(verb.Fields, "all-ranks"); ok {
				question += "; all-ranks"
			}
			if verb.NoTrace {
				continue
			}
			lacks := verb.Name == "memory" || verb.Name == "roofline" // None of them has shapes.
			oneRank := verb.Name == "stragglers" && len(want.Python.Devices) == 1
			switch got := try(t, at(path), question).Answer.Error; {
			case got == nil && (lacks || oneRank):
				t.Errorf("%s is answered, though the export lacks what it needs", question)
			case got != nil && !oneRank && (!lacks || !strings.Contains(got.Message, "nsys profile")):
				t.Errorf("%s: %s: %s", question, got.Code, got.Message)
			}
		}

		// A replay without a change gives the measured time, and the critical path tiles it.
		unchanged := ask(t, path, "what-if all-ranks; type=kernel; scale=1")
		equal(t, "the replayed time", unchanged.lines("predicted_ns"), unchanged.lines("measured_ns"))
		var measured int64
		for row := range unchanged.Rows {
			measured += integer(unchanged.Cell(row, "measured_ns"))
		}
		equal(t, "the critical path", ask(t, path, "critical-path all-ranks").sum("path_ns"), measured)
		equal(t, "the gaps", ask(t, path, "gaps all-ranks; group-by=cause").sum("duration_ns"), ask(t, path, "breakdown").sum("idle_ns"))
	})
}

func TestStartersOfRealExportsRun(t *testing.T) {
	eachRealExport(t, func(t *testing.T, path string, _ referenceAnswers) {
		for _, starter := range openTrace(t, path).Starters() {
			if got := run(t, at(path), starter.Verb, starter.Args).Answer.Error; got != nil {
				t.Errorf("%s: %s", starter.Name, got.Message)
			}
		}
	})
}

func TestCollectivesOfAnExport(t *testing.T) {
	// The file has 66 ranges nccl:all_to_all, with several of NCCL's own in each, and 2 kernels that were launched before it was cut.
	path := realExport(t, "two-gpus-nccl")
	got := ask(t, path, "collectives all-ranks; limit=1000")
	equal(t, "calls and their kernels' time", []int64{int64(len(got.Rows)), got.sum("kernel_ns")},
		[]int64{68, ask(t, path, "stats all-ranks; type=kernel; name=nccl*").sum("total_ns")})
	equal(t, "remarks", got.Remarks, []string{"The trace records no ranks, so its processes are numbered by file, device and pid: rank 0 is pid 144, rank 1 is pid 145."})

	// Without emit_nvtx only NCCL's ranges are there.
	path = writeExport(t, `INSERT INTO StringIds VALUES (20, 'ncclDevKernel_AllReduce_Sum_f32_RING_LL');
		RANGES (1, 2, $P+1, 59, 'ncclGroupStart'), (3, 4, $P+1, 59, 'ncclAllReduce'), (5, 25, $P+1, 59, 'ncclGroupEnd');
		CALLS (10, 20, $P+1, 0, 7, 2); KERNELS (30, 80, $P, 0, 7, 7, 20)`)
	ask(t, path, "collectives").is("collective_kind kernel_ns", "all_reduce 50")
}

func TestDevicesOfExports(t *testing.T) {
	for name, device := range map[string]string{"graph-nodes": "GB200", "mpi-2022": "A100", "no-metadata": "RTX 6000"} {
		if headline := openTrace(t, realExport(t, name)).Headline(); !strings.Contains(headline, device) {
			t.Errorf("%s: %q does not name %s", name, headline, device)
		}
	}
	const gpus = `CREATE TABLE TARGET_INFO_GPU (id, name, cuDevice); INSERT INTO TARGET_INFO_GPU VALUES (0, 'NVIDIA T4', %s), (1, 'NVIDIA H100', %s);`
	for name, tables := range map[string]string{
		"by the process's numbers": fmt.Sprintf(gpus, "0", "1") + `CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
			INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 100), (0, 0, 999)`,
		"by CUDA's numbers": fmt.Sprintf(gpus, "1", "0"),
		"the oldest":        "CREATE TABLE TARGET_INFO_CUDA_GPU (deviceId, name); INSERT INTO TARGET_INFO_CUDA_GPU VALUES (0, 'NVIDIA H100'), (1, 'NVIDIA T4')",
	} {
		if headline := openTrace(t, writeExport(t, oneKernel+tables)).Headline(); !strings.Contains(headline, "H100") || strings.Contains(headline, "T4") {
			t.Errorf("%s: %q does not name the device that ran the kernel", name, headline)
		}
	}
}

func TestClassesOfTensorRTsConvolutions(t *testing.T) {
	ask(t, realExport(t, "tensorrt-streams"), "stats type=kernel; group-by=class; name-regex=h1688cudnn|deconv").is("axes.class", "conv")
}

func TestExportSaysWhatItsCaptureLacks(t *testing.T) {
	hostOnly, bare := writeExport(t, "RANGES (1, 9, $P+1, 59, 'work')"), writeExport(t, oneKernel)
	for _, c := range [][3]string{
		{hostOnly, "breakdown", "nsys profile --trace=cuda,nvtx"},
		{hostOnly, "stats type=kernel", "nsys profile --trace=cuda,nvtx"},
		{bare, "stats group-by=shape", "--pytorch=autograd-shapes-nvtx"},
		{bare, "stats type=kernel; group-by=op", "--pytorch=autograd-nvtx"},
		{bare, "stats type=cpu-op", "--pytorch=autograd-nvtx"},
		{bare, "stats step=1", "an NVTX range around each step"},
		{testenv.Root(t, "examples", "nsight", "synthetic"), "roofline all-ranks", "no element types"},
	} {
		got := try(t, at(c[0]), c[1]).Answer
		if said := fmt.Sprintf("%+v %+v", got.Error, got.Warnings); !strings.Contains(said, c[2]) {
			t.Errorf("%s does not say %q: %s", c[1], c[2], said)
		}
	}
}

func TestNumberedRangesAsSteps(t *testing.T) {
	path := realExport(t, "autograd-nvtx")
	ref := query.TraceRef{Patterns: []string{path}, Steps: openTrace(t, path).(source.StepProposer).ProposedSteps()}
	equal(t, "the proposed steps", ref.Steps, "Batch *")
	// The program waits for its loader between the ranges.
	equal(t, "a warning", slices.Contains(askOf(t, ref, "advise").warningCodes(), "gpu.time-between-steps"), true)
	equal(t, "the first finding without steps", ask(t, path, "advise").lines("finding")[0], "input-bound")

	example := query.TraceRef{Patterns: []string{testenv.Root(t, "examples", "nsight", "synthetic")}, Steps: "Batch *"}
	equal(t, "warnings of steps that follow each other", askOf(t, example, "critical-path all-ranks").warningCodes(), nil)
}

func TestEachRankOfAnExportHasItsOwnSteps(t *testing.T) {
	path := writeExport(t, twoProcesses+`RANGES (2, 30, $P+1, 59, 'Batch 1'), (3, 28, $Q+1, 59, 'Batch 1'), (1, 99, (1<<48 | 50<<24) + 1, 59, 'Batch 1')`)
	askOf(t, query.TraceRef{Patterns: []string{path}, Steps: "Batch *"}, "stats all-ranks; type=step; group-by=rank").is("axes.rank total_ns", "0 28", "1 25")
}
