package gpu

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/internal/testenv"
)

func launchCall(id, start int) string {
	return x("cuda_runtime", "cudaLaunchKernel", 1, start, 5, fmt.Sprint(`"correlation":`, id))
}

func kernelOn(stream, id int, name string, start, duration int) string {
	return x("kernel", name, stream, start, duration, fmt.Sprintf(`"correlation":%d,"device":0,"stream":%d`, id, stream))
}

// Two streams' kernels end almost together, and the host waits for one of them. Only the record can say for which.
func TestASyncRecordSaysWhatTheHostWaitedFor(t *testing.T) {
	events := []string{
		launchCall(1, 0), kernelOn(7, 1, "awaited", 5, 990),
		x("cuda_runtime", "cudaEventRecord", 1, 5, 5, `"correlation":2`),
		launchCall(3, 10), kernelOn(8, 3, "bystander", 15, 983),
		x("cuda_runtime", "cudaEventSynchronize", 1, 15, 985, `"correlation":4`),
		x("cpu_op", "aten::stack", 1, 1000, 1000, ""),
	}
	record := x("cuda_sync", "Event Sync", 7, 15, 985, `"correlation":4,"device":0,"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":2`)
	recorded, inferred := write(t, "", append(events, record)...), write(t, "", events...)
	const onDevice = "critical-path group-by=kind,name; where=kind == compute"
	ask(t, recorded, onDevice).is("axes.name path_ns", "awaited 990000")
	ask(t, inferred, onDevice).is("axes.name path_ns", "bystander 983000")
	ask(t, recorded, "what-if name=bystander; scale=0").is("gain_ns", "0")
	ask(t, recorded, "what-if name=awaited; scale=0.5").is("gain_ns", "495000")
}

// The consumer began when the host launched it, so its timing does not show that it also had to wait for the producer.
func TestAStreamWaitHoldsEvenIfItDidNotBind(t *testing.T) {
	events := []string{
		launchCall(1, 0), kernelOn(7, 1, "producer", 5, 100),
		x("cuda_runtime", "cudaEventRecord", 1, 5, 5, `"correlation":2`),
		launchCall(3, 10), kernelOn(9, 3, "unrelated", 15, 100),
		x("cuda_runtime", "cudaStreamWaitEvent", 1, 15, 5, `"correlation":4`),
		launchCall(5, 195), kernelOn(8, 5, "consumer", 200, 800),
		x("cuda_sync", "Stream Wait Event", 8, 15, 5, `"correlation":4,"device":0,"stream":8,"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":2`),
	}
	path := write(t, "", events...)
	// The producer would end at 505 µs. The consumer follows after the default queue gap of 1 µs.
	ask(t, path, "what-if name=producer; scale=5").is("predicted_ns", "1306000")
	ask(t, path, "what-if name=unrelated; scale=5").is("predicted_ns", "1000000")
}

func TestEachRankOfOneFileHasItsOwnGraph(t *testing.T) {
	path := shared(t, "nsight") + "/two-gpus-nccl.sqlite.gz"
	both := ask(t, path, "what-if whole-host; scale=1")
	both.is("rank gain_ns", "0 0", "1 0")
	equal(t, "the path of rank 1", ask(t, path, "critical-path rank=1").sum("path_ns"), integer(both.Cell(1, "measured_ns")))
}

func TestFramesCanStandInForSteps(t *testing.T) {
	s := &script{}
	s.spend("cpu_op", "aten::empty", 50_000) // This start-up is in no step.
	for range 2 {
		s.frame("serve.py(7): run_batch", func() {
			s.now += 4000
			s.operator("aten::mm", "", "gemm", 5995)
			s.synchronize("cudaDeviceSynchronize")
		})
	}
	ref := query.TraceRef{Patterns: []string{write(t, "", s.events...)}, Steps: "*: run_batch"}
	askOf(t, ref, "critical-path group-by=step").is("axes.step path_ns", "0 10000000", "1 10000000")
	near(t, "the gain", askOf(t, ref, "advise per=step").figures("finding", "gain_ns")["host-section"], 4e6, 1e4)
}

// Whatever the clocks did, the path tiles the windows, a replay without a change gives back the measured time,
// and no gain is below nothing or above everything.
func TestAnyEventsMakeASoundGraph(t *testing.T) {
	calls := []string{"cudaLaunchKernel", "cudaMemcpy", "cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaStreamWaitEvent", "cudaFree"}
	testenv.Property(t, func(r *rapid.T) {
		number := func(most int) int { return rapid.IntRange(0, most).Draw(r, "number") }
		events := []string{x("cpu_op", "aten::mm", 1, number(50), 1+number(50), "")}
		for step := range number(3) {
			events = append(events, x("user_annotation", fmt.Sprint("ProfilerStep#", step), 1, 100*step, 1+number(120), ""))
		}
		for id := range number(12) {
			events = append(events, x("cuda_runtime", calls[number(len(calls)-1)], 1+number(1), number(300), number(80), fmt.Sprint(`"correlation":`, id)))
			for range number(2) {
				events = append(events, kernelOn(7+number(2), id, "kernel", number(300), number(80)))
			}
		}
		path := write(t, "", events...)
		unchanged := ask(r, path, "what-if whole-host; scale=1")
		measured := integer(unchanged.Cell(0, "measured_ns"))
		equal(r, "the replay without a change", integer(unchanged.Cell(0, "predicted_ns")), measured)
		equal(r, "the path", ask(r, path, "critical-path").sum("path_ns"), measured)
		for _, gain := range ask(r, path, "advise").figures("finding", "gain_pct") {
			near(r, "a gain", gain, 50, 50)
		}
	})
}
