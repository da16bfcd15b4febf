package gpu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
)

// A script composes a trace of one host thread and one stream. Times are microseconds, and a launch call takes 5 of them.
type script struct {
	now, streamEnd, calls, frames int
	events                        []string
}

// within adds a host event around what a function adds.
func (s *script) within(category, name, args string, body func()) {
	start, at := s.now, len(s.events)
	s.events = append(s.events, "")
	body()
	s.events[at] = x(category, name, 1, start, s.now-start, args)
}

func (s *script) spend(category, name string, time int) {
	s.within(category, name, "", func() { s.now += time })
}

func (s *script) frame(name string, body func()) {
	s.frames++
	s.within("python_function", name, fmt.Sprintf(`"Python id":%d`, s.frames), body)
}

// queue adds a call, and the device work that it launches, which starts as soon as the call and the stream allow.
func (s *script) queue(call, category, name string, time int, args string) {
	s.calls++
	id := fmt.Sprintf(`"correlation":%d`, s.calls)
	s.within("cuda_runtime", call, id, func() { s.now += 5 })
	start := max(s.now, s.streamEnd)
	s.streamEnd = start + time
	s.events = append(s.events, x(category, name, 7, start, time, id+`,"device":0,"stream":7`+args))
}

func (s *script) launch(kernel string, time int) {
	s.queue("cudaLaunchKernel", "kernel", kernel, time, "")
}

// operator adds an operator with some input shapes that launches one kernel.
func (s *script) operator(name, shapes, kernel string, time int) {
	if shapes != "" {
		shapes = `"Input Dims":` + shapes
	}
	s.within("cpu_op", name, shapes, func() { s.launch(kernel, time) })
}

func (s *script) synchronize(call string) {
	s.within("cuda_runtime", call, "", func() { s.now = max(s.now, s.streamEnd) })
}

// composed writes a trace of some steps, each of which ends by waiting for the device.
func composed(t *testing.T, top string, steps int, body func(s *script, step int)) string {
	t.Helper()
	s := &script{now: 1000}
	for step := range steps {
		s.within("user_annotation", fmt.Sprint("ProfilerStep#", step), "", func() {
			body(s, step)
			s.synchronize("cudaDeviceSynchronize")
		})
	}
	return write(t, top, s.events...)
}

// onlyFinding checks that a trace has just one finding, with a gain that is given as a percentage.
func onlyFinding(t *testing.T, path, finding string, gain float64) answer {
	t.Helper()
	got := ask(t, path, "advise")
	got.is("finding", finding)
	near(t, "the gain", human.Float(got.Cell(0, "gain_pct")), gain, 0.3)
	checkRows(t, path, got)
	return got
}

func TestAllocatorChurn(t *testing.T) {
	allocating := func(in ...int) string {
		return composed(t, "", 4, func(s *script, step int) {
			if slices.Contains(in, step) {
				s.within("cpu_op", "aten::empty", "", func() { s.spend("cuda_runtime", "cudaMalloc", 2000) })
			}
			s.operator("aten::mm", "", "gemm", 9995)
		})
	}
	// Of the 48 ms, the three later allocations are 6.
	onlyFinding(t, allocating(0, 1, 2, 3), "allocator-churn", 12.5).mentions("allocator-churn", "location", "cudaMalloc")
	ask(t, allocating(0), "advise").is("finding")
}

func TestCompilationIsWarmUpOrARecompile(t *testing.T) {
	compiling := func(in int) answer {
		return onlyFinding(t, composed(t, "", 3, func(s *script, step int) {
			if step == in {
				s.spend("cpu_op", "_compile.compile_inner (dynamo_timed)", 90_000)
			}
			s.operator("aten::mm", "", "gemm", 9995)
		}), "warm-up", 75)
	}
	compiling(0).mentions("warm-up", "remedy", "later steps")
	again := compiling(2)
	again.mentions("warm-up", "seen", "1 recompile")
	again.mentions("warm-up", "remedy", "TORCH_LOGS=recompiles")
}

func TestACallThatIsSlowInEveryStepIsNoWarmUp(t *testing.T) {
	path := composed(t, "", 4, func(s *script, _ int) {
		s.spend("cuda_runtime", "cudaMemGetInfo", 10_000)
		s.operator("aten::mm", "", "gemm", 9995)
	})
	onlyFinding(t, path, "host-section", 50).mentions("host-section", "location", "cudaMemGetInfo")
}

func TestHostSectionNamesItsFunction(t *testing.T) {
	pausing := func(name string) string {
		return composed(t, "", 2, func(s *script, _ int) {
			s.frame("train.py(10): train_step", func() {
				s.frame("train.py(3): log_metrics", func() {
					s.now += 500
					s.frame(name, func() { s.now += 3500 })
				})
				s.operator("aten::mm", "", "gemm", 5995)
			})
		})
	}
	pause := onlyFinding(t, pausing("Python GC"), "host-section", 40)
	pause.mentions("host-section", "seen", "GC pause")
	pause.mentions("host-section", "remedy", "gc.freeze()")

	path := pausing("json/encoder.py(205): iterencode")
	got := onlyFinding(t, path, "host-section", 40)
	got.is("op user_frame", "json/encoder.py(205): iterencode train.py(3): log_metrics")
	equal(t, "the link", got.Links[0].Function, "log_metrics")
	// The critical path charges Python's own time to the function that was running, and not to the step around it.
	ask(t, path, "critical-path group-by=user-frame").is("axes.user-frame path_ns", "train.py(10): train_step 12000000", "train.py(3): log_metrics 8000000")
	ask(t, path, "what-if name=*: log_metrics; scale=0.5").is("measured_ns predicted_ns", "20000000 16000000")
}

func TestUnfusedAttention(t *testing.T) {
	attention := func(scores, weights string) string {
		return composed(t, "", 2, func(s *script, _ int) {
			s.operator("aten::mm", "", "gemm", 3995)
			s.operator("aten::bmm", scores, "gemm_scores", 2000)
			s.operator("aten::_softmax", weights, "softmax_warp_forward", 2000)
			s.operator("aten::bmm", strings.ReplaceAll(scores, "[32,128,64],[32,64,128]", "[32,128,128],[32,128,64]"), "gemm_values", 2000)
		})
	}
	const scores = "[[32,128,64],[32,64,128]]"
	// A third of the 6 ms stays, so 4 of the step's 10 go.
	onlyFinding(t, attention(scores, "[[4,8,128,128],[],[]]"), "unfused-attention", 40).mentions("unfused-attention", "remedy", "Use torch")
	ask(t, attention(scores, "[[4096,10],[],[]]"), "advise").is("finding") // That softmax is a classifier's.
	equal(t, "what it needs", ask(t, attention("", ""), "advise").unanswered()["unfused-attention"], "record_shapes=True")
	refuses(t, attention("", ""), "what-if findings=unfused-attention", "pytorch.query.shapes-missing")

	fallback := composed(t, "", 2, func(s *script, _ int) {
		s.operator("aten::mm", "", "gemm", 3995)
		s.within("cpu_op", "aten::_scaled_dot_product_attention_math", "", func() { s.operator("aten::bmm", "", "gemm_scores", 6000) })
	})
	onlyFinding(t, fallback, "unfused-attention", 40).mentions("unfused-attention", "remedy", "fell back")
}

func TestPageableCopy(t *testing.T) {
	copying := func(name string, bytes int) string {
		return composed(t, "", 2, func(s *script, _ int) {
			s.within("cpu_op", "aten::copy_", "", func() { s.queue("cudaMemcpyAsync", "gpu_memcpy", name, 2000, fmt.Sprint(`,"bytes":`, bytes)) })
			s.operator("aten::mm", "", "gemm", 7995)
		})
	}
	onlyFinding(t, copying("Memcpy HtoD (Pageable -> Device)", 8<<20), "pageable-copy", 20).mentions("pageable-copy", "seen", "8.00 MiB")
	ask(t, copying("Memcpy HtoD (Pageable -> Device)", 1<<20-1), "advise").is("finding")
	ask(t, copying("Memcpy HtoD (Pinned -> Device)", 8<<20), "advise").is("finding")
	equal(t, "ROCm cannot tell", ask(t, copying("Memcpy HtoD (Host -> Device)", 8<<20), "advise").unanswered()["pageable-copy"] != "", true)
}

func TestHostSync(t *testing.T) {
	// The host has 0.9 ms of work before each 0.9 ms kernel. With the wait they take turns, and without it they overlap.
	const pairs = 10
	path := composed(t, "", 2, func(s *script, _ int) {
		for range pairs {
			s.spend("cpu_op", "aten::stack", 895)
			s.operator("aten::mm", "", "gemm", 900)
			s.within("cpu_op", "aten::item", "", func() {
				s.within("cpu_op", "aten::_local_scalar_dense", "", func() { s.synchronize("cudaStreamSynchronize") })
			})
		}
		s.spend("cuda_runtime", "cudaDeviceSynchronize", 2)
	})
	got := ask(t, path, "advise")
	near(t, "the gain", got.figures("finding", "gain_pct")["host-sync"], 100*(pairs-1.0)/(2*pairs), 0.5)
	equal(t, "the operator", got.cell("host-sync", "op"), "aten::item")
}

func TestFP32NeedsADeviceWithTensorCores(t *testing.T) {
	on := func(device, kernel string) string {
		return composed(t, `"deviceProperties":[`+device+`],`, 2, func(s *script, _ int) { s.operator("aten::mm", "", kernel, 8995) })
	}
	const (
		h100   = `{"id":0,"name":"NVIDIA H100","computeMajor":9,"computeMinor":0,"warpSize":32}`
		v100   = `{"id":0,"name":"Tesla V100","computeMajor":7,"computeMinor":0,"warpSize":32}`
		p100   = `{"id":0,"name":"Tesla P100","computeMajor":6,"computeMinor":0,"warpSize":32}`
		mi300  = `{"id":0,"name":"AMD Instinct MI300X","computeMajor":9,"computeMinor":4,"warpSize":64}`
		cuda12 = "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas"
	)
	onlyFinding(t, on(h100, cuda12), "fp32-no-tensor-cores", 66.6).mentions("fp32-no-tensor-cores", "remedy", "set_float32_matmul_precision")
	if remedy := onlyFinding(t, on(v100, "sgemm_128"), "fp32-no-tensor-cores", 66.6).cell("fp32-no-tensor-cores", "remedy"); strings.Contains(remedy, "float32") {
		t.Errorf("a V100 has no TF32, but the remedy is %q", remedy)
	}
	ask(t, on(h100, "sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n_tilesize128x128x32_warpgroupsize1x1x1_execute_kernel__5x_cublas"), "advise").is("finding")
	ask(t, on(p100, "sgemm_128"), "advise").is("finding")
	ask(t, on(mi300, "sgemm_128"), "advise").is("finding")
	equal(t, "an unknown device cannot tell", ask(t, on("", "sgemm_128"), "advise").unanswered()["fp32-no-tensor-cores"] != "", true)
}

// loaderBound has steps of 4 ms of loading and 6 ms of one kernel, and then an empty one.
func loaderBound(t *testing.T) string {
	t.Helper()
	s := &script{now: 1000}
	for step := range 2 {
		s.within("user_annotation", fmt.Sprint("ProfilerStep#", step), "", func() {
			s.spend("user_annotation", "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", 4000)
			s.operator("aten::mm", "", "gemm", 5995)
			s.synchronize("cudaDeviceSynchronize")
		})
	}
	s.spend("user_annotation", "ProfilerStep#2", 500)
	return write(t, "", append(s.events, x("cpu_op", "aten::stack", 2, 1000, 9000, ""))...)
}

func TestReplayPerStep(t *testing.T) {
	path := loaderBound(t)
	equal(t, "every window", ask(t, path, "critical-path").sum("path_ns"), 20_500_000)
	ask(t, path, "critical-path per=step").is("axes.kind path_ns", "compute 5.995e+06", "host_other 4e+06", "runtime 5000")
	ask(t, path, "advise per=step").is("finding gain_ns gain_pct", "input-bound 4e+06 40")
	ask(t, path, "advise step=1").is("finding gain_ns gain_pct", "input-bound 4000000 40")
	equal(t, "the headline", ask(t, path, "what-if per=step; findings=input-bound").Headline, "10.0 → 6.00 ms/step · gain 40%")
	equal(t, "a slowdown", ask(t, path, "what-if per=step; name=enumerate*; scale=2").Headline, "10.0 → 14.0 ms/step · loss 40%")
	// Two changes to the same time do not count twice.
	ask(t, path, "what-if step=0; findings=input-bound; name=enumerate*; scale=0.5").is("predicted_ns", "6000000")
}

func TestCriticalPathByAxes(t *testing.T) {
	path := loaderBound(t)
	ask(t, path, "critical-path step=1; group-by=kind,op").
		is("axes.kind axes.op path_ns", "compute aten::mm 5995000", "host_other none 4000000", "runtime aten::mm 5000")
	ask(t, path, "critical-path group-by=step").is("axes.step path_ns", "0 10000000", "1 10000000", "2 500000")
	for _, name := range []string{"a100-alexnet-sync", "h100-qwen-stacks"} {
		path := shared(t, "public/"+name)
		for _, axes := range []string{"name", "class,phase", "kind,stream,device"} {
			equal(t, "the sum by "+axes, ask(t, path, "critical-path limit=100000; group-by="+axes).sum("path_ns"), ask(t, path, "critical-path").sum("path_ns"))
		}
	}
}

func TestReplayRefusesWhatItCannotAnswer(t *testing.T) {
	path := loaderBound(t)
	refuses(t, path, "what-if type=kernel", "gpu.change-missing")
	refuses(t, path, "what-if findings=input-bound; name=gemm", "gpu.change-missing")
	refuses(t, path, "what-if findings=input-bund", "gpu.unknown-finding")
	refuses(t, path, "what-if findings=profiler-overhead", "gpu.unknown-finding")
	for _, scale := range []string{"-1", "half", "NaN", "1e9", "50%"} {
		refuses(t, path, "what-if scale="+scale, "gpu.invalid-scale")
	}
	refuses(t, path, "critical-path group-by=user-frame", "pytorch.query.python-stack-missing")
	refuses(t, path, "advise step=9", "gpu.no-window")
	for keys, code := range map[string]string{
		"name=gemn; scale=0":         "spec.no-match",
		"name=aten::stack; scale=0":  "gpu.nothing-to-change", // It ran on another thread.
		"findings=layout-conversion": "gpu.nothing-to-change",
		"name=aten::mm; unblock":     "gpu.nothing-to-change",
	} {
		got := ask(t, path, "what-if "+keys)
		got.is("gain_ns")
		equal(t, keys, got.warningCodes(), []string{code})
	}

	hostOnly := write(t, "", x("cpu_op", "aten::mm", 1, 0, 10, ""))
	equal(t, "the note", ask(t, hostOnly, "advise").warningCodes(), []string{"gpu.advice-without-device-work"})
	refuses(t, hostOnly, "what-if type=kernel; scale=0.5", "pytorch.query.device-work-missing")
	refuses(t, hostOnly, "what-if findings=launch-bound", "pytorch.query.device-work-missing")
	for _, question := range []string{"advise", "critical-path", "what-if scale=0"} {
		refuses(t, write(t, "", x("kernel", "gemm", 7, 0, 10, "")), question, "pytorch.query.launches-missing")
		refuses(t, write(t, ""), question, "pytorch.query.operators-missing")
		if message := refuses(t, shared(t, "public/mtia-training"), question, "gpu.launches-incomplete").Message; !strings.Contains(message, "activities=") {
			t.Errorf("%q names no capture option", message)
		}
	}
}

func TestAnEmptyWindowIsNoCleanBill(t *testing.T) {
	// The second kernel has no launch call, so it is taken to be earlier work, and it ends after all else.
	path := write(t, "", launchCall(1, 0), kernelOn(7, 1, "gemm", 10, 10), kernelOn(8, 99, "earlier", 5, 100))
	got := ask(t, path, "advise")
	equal(t, "the headline", got.Headline, "incomplete trace · no findings")
	equal(t, "the warning", ask(t, path, "critical-path").warningCodes(), []string{"gpu.path-incomplete"})
}

func TestAFindingThatOnlyTheBaselineHasIsGone(t *testing.T) {
	fixed := composed(t, "", 2, func(s *script, _ int) { s.operator("aten::mm", "", "gemm", 5995) })
	got := ask(t, fixed, "advise per=step; expect=max(gain_pct) < 5%; baseline="+loaderBound(t))
	got.is("finding status", "input-bound removed")
	equal(t, "the headline ends with no findings", strings.HasSuffix(got.Headline, "no findings"), true)
}
