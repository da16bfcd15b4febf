package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

var captureCodes = []string{"gpu.kernels-lost", "gpu.ids-collide", "gpu.device-clock-behind", "gpu.unread-file", "gpu.unknown-events", "gpu.late-recording"}

// captureWarnings returns the codes of those warnings of an answer that say that the capture misleads, with spaces between them.
func captureWarnings(t *testing.T, path, question string) string {
	t.Helper()
	codes := warningCodes(try(t, at(path), question).Answer.Warnings)
	return strings.Join(slices.DeleteFunc(codes, func(code string) bool { return !slices.Contains(captureCodes, code) }), " ")
}

func budgetCode(t *testing.T, path, question string) string {
	t.Helper()
	for _, problem := range try(t, at(path), question).Problems {
		if strings.HasPrefix(problem.Code, "spec.expect") {
			return problem.Code
		}
	}
	return "passes"
}

func TestCleanTracesRaiseNoCaptureWarning(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "traces"), "public", "*"))
	paths = append(paths, shared(t, "captured/ddp-straggler"), shared(t, "captured/transformer"))
	captures, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "traces"), "graph-capture", "*.gz"))
	for _, path := range append(paths, captures...) {
		for _, question := range []string{"stats all-ranks; limit=1", "launches all-ranks; limit=1"} {
			equal(t, filepath.Base(path)+": "+question, captureWarnings(t, path, question), "")
		}
	}
	equal(t, "stragglers", captureWarnings(t, shared(t, "captured/ddp-straggler"), "stragglers"), "")
}

// stepsOfLaunches writes two steps of a hundred launches each. Work returns the kernel of each, or nothing.
func stepsOfLaunches(t *testing.T, work func(id, launchedAt int) string, more ...string) string {
	t.Helper()
	events := slices.Clone(more)
	events = append(events, x("user_annotation", "ProfilerStep#1", 1, 1000, 2000, ""), x("user_annotation", "ProfilerStep#2", 1, 3000, 2000, ""))
	for id := 1; id <= 200; id++ {
		start := 982 + 20*id
		events = append(events, x("cpu_op", "aten::mm", 1, start, 8, ""), x("cuda_runtime", "cudaLaunchKernel", 1, start+2, 4, fmt.Sprintf(`"correlation":%d`, id)))
		if kernel := work(id, start+2); kernel != "" {
			events = append(events, kernel)
		}
	}
	return write(t, "", events...)
}

func gemm(id, start int) string {
	return x("kernel", "gemm", 7, start, 10, fmt.Sprintf(`"correlation":%d,"device":0,"stream":7`, id))
}

func TestLostKernelsAreAWarningWhereTheyBear(t *testing.T) {
	withoutLast := func(lost int) func(id, at int) string {
		return func(id, at int) string {
			if id > 200-lost {
				return ""
			}
			return gemm(id, at+6)
		}
	}
	lossy := stepsOfLaunches(t, withoutLast(10))
	for question, want := range map[string]string{
		"stats type=kernel": "gpu.kernels-lost", "breakdown": "gpu.kernels-lost", "stats type=kernel; step=2": "gpu.kernels-lost",
		"stats type=cpu-op; sort=gpu": "gpu.kernels-lost",
		"stats type=kernel; step=1":   "", "stats type=cpu-op": "", "summary": "",
	} {
		equal(t, question, captureWarnings(t, lossy, question), want)
	}
	equal(t, "one in two hundred", captureWarnings(t, stepsOfLaunches(t, withoutLast(1)), "stats type=kernel"), "")

	whole := stepsOfLaunches(t, withoutLast(0))
	const budget = "stats type=kernel; expect=change(sum(total)) < 50%; baseline="
	equal(t, "a budget", budgetCode(t, lossy, budget+whole), "spec.expect-incomplete")
	equal(t, "a budget against it", budgetCode(t, whole, budget+lossy), "spec.expect-incomplete")
	equal(t, "a budget on the host", budgetCode(t, lossy, "stats type=cpu-op; expect=sum(self) < 1s"), "passes")

	capturing := stepsOfLaunches(t, withoutLast(10),
		x("cuda_runtime", "cudaStreamBeginCapture", 1, 4795, 1, `"correlation":900`), x("cuda_runtime", "cudaStreamEndCapture", 1, 4995, 1, `"correlation":901`))
	equal(t, "launches into a graph", captureWarnings(t, capturing, "stats type=kernel"), "")
	withoutIDs := stepsOfLaunches(t, func(id, at int) string { return gemm(id*(id%2), at+6) })
	equal(t, "kernels that only lack their ids", captureWarnings(t, withoutIDs, "stats type=kernel"), "")
}

func TestADeviceClockBehindIsAWarningWhereItBears(t *testing.T) {
	behind := stepsOfLaunches(t, func(id, at int) string { return gemm(id, at-300) })
	for question, want := range map[string]string{
		"launches": "gpu.device-clock-behind", "gaps": "gpu.device-clock-behind", "stats type=kernel": "", "breakdown": "",
	} {
		equal(t, question, captureWarnings(t, behind, question), want)
	}
	equal(t, "a budget on delays", budgetCode(t, behind, "launches expect=sum(delay) < 1ms"), "spec.expect-incomplete")
	equal(t, "a budget on the calls", budgetCode(t, behind, "launches expect=sum(cpu) < 1ms"), "passes")
	once := stepsOfLaunches(t, func(id, at int) string {
		if id == 1 {
			return gemm(id, at-1)
		}
		return gemm(id, at+6)
	})
	equal(t, "a microsecond, once", captureWarnings(t, once, "launches"), "")
}

func TestCollidingIDsAreAWarningWhereTheyBear(t *testing.T) {
	merged := filepath.Join(testenv.Shared(t, "traces"), "cases", "merged-collisions.pt.trace.json")
	for question, want := range map[string]string{
		"stats type=kernel; group-by=phase": "gpu.ids-collide", "stats type=kernel; under=aten::bmm": "gpu.ids-collide", "stats type=cpu-op": "gpu.ids-collide",
		"launches": "gpu.ids-collide", "stats type=kernel": "", "breakdown": "",
	} {
		equal(t, question, captureWarnings(t, merged, question), want)
	}
}

func TestAFileThatMayBeARankIsAWarning(t *testing.T) {
	const zip, zstd = "PK\x03\x04 and the rest of an archive", "\x28\xb5\x2f\xfd and the rest of a stream"
	for _, c := range []struct{ name, content, warning, budget string }{
		{"rank1.pt.trace.json.zip", zip, "gpu.unread-file", "spec.expect-incomplete"},
		{"worker_7.json.zst", zstd, "gpu.unread-file", "spec.expect-incomplete"},
		{"traces.zip", zip, "gpu.unread-file", "spec.expect-incomplete"},
		{"rank1.json", zip, "", "spec.expect-incomplete"}, // It has the older warning of a file that was skipped.
		{"t.json.zip", zip, "", "passes"},                 // It has been unpacked beside itself.
		{"rank1.log", "the loss is 0.25 and falling", "", "passes"},
		{"rank1.log.zst", zstd, "", "passes"},
		{"checkpoint.zip", zip, "", "passes"},
		{"rank0.et.json", `{"schema":"1.0","nodes":[]}`, "", "passes"},
	} {
		dir := filepath.Dir(write(t, `"rank":0,`, gemm(1, 10)))
		if err := os.WriteFile(filepath.Join(dir, c.name), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		equal(t, c.name, captureWarnings(t, dir, "stats all-ranks"), c.warning)
		equal(t, c.name+" under a budget", budgetCode(t, dir, "stats all-ranks; expect=sum(self) < 1s"), c.budget)
		equal(t, c.name+" beside the rank that is asked for", captureWarnings(t, dir, "stats rank=0"), "")
	}
}

func TestEventsOfUnknownKindsAreNamedAsSuch(t *testing.T) {
	horovod := write(t, "", `{"name":"process_name","ph":"M","pid":1,"args":{"name":"allreduce.grad_0"}}`,
		`{"ph":"B","name":"NEGOTIATE_ALLREDUCE","ts":100,"pid":1}`, `{"ph":"E","ts":180,"pid":1}`,
		`{"ph":"B","name":"ALLREDUCE","ts":200,"pid":1}`, `{"ph":"E","ts":500,"pid":1}`)
	warnings := ask(t, horovod, "summary").Warnings
	if len(warnings) != 1 || warnings[0].Code != "gpu.unknown-events" || !strings.Contains(warnings[0].Message, "2 events of unknown kinds") {
		t.Errorf("the warnings are %v", warnings)
	}
	ask(t, horovod, "stats type=other; name=*ALLREDUCE").is("axes.name total_ns", "ALLREDUCE 300000", "NEGOTIATE_ALLREDUCE 80000")

	otherDevice := write(t, "", x("cpu_op", "aten::mm", 1, 10, 10, ""), x("hpu_op", "mme", 7, 30, 100, ""))
	for question, want := range map[string]string{"stats": "gpu.unknown-events", "stats type=kernel": "gpu.unknown-events", "stats type=cpu-op": ""} {
		equal(t, question, captureWarnings(t, otherDevice, question), want)
	}
}
