package gpu

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"veloq-lsp/analysis/internal/human"
)

// This file checks replay against a simulated machine: one host thread, a compute stream and a communication stream.
// A prediction from the machine's trace is compared with a second simulation in which the change was really made.

// What the simulated machine's parts cost, in nanoseconds.
const (
	launchCost, launchLatency = 4_000, 3_000
	gapBetweenKernels         = 1_000
	callCost, wakeUpCost      = 2_000, 4_000
	queueLength               = 1022

	computeStream, commStream = 7, 20
)

// An instruction is one thing that a simulated program does.
type instruction struct {
	do           string // load, compute, reduce, join or item.
	kernel       string
	host, device int64
}

// A variant says how a simulation differs from the program as it is. Each factor is 1 unless it is set.
type variant struct {
	factors   map[string]float64 // By kernel name, or for "host" or "load".
	unblocked bool
}

func (v variant) scaled(what string, time int64) int64 {
	if factor, ok := v.factors[what]; ok {
		return int64(factor * float64(time))
	}
	return time
}

// randomStep returns a step that may be bound by the host, by the device, by communication or by its loader.
func randomStep(random *rand.Rand) []instruction {
	between := func(low, high float64) int64 { return int64(low * math.Pow(high/low, random.Float64())) }
	hostScale, deviceScale, commScale := float64(between(5e3, 6e4)), float64(between(5e3, 3e5)), float64(between(1e5, 5e6))
	syncs := 3 * random.IntN(3)
	kernels := int(between(40, 700))
	step := []instruction{{do: "load", host: between(5e4, 2e7)}}
	for range kernels {
		name := []string{"gemm", "relu"}[random.IntN(2)]
		step = append(step, instruction{"compute", name, between(hostScale/2, hostScale*2), between(deviceScale/2, deviceScale*2)})
		if random.IntN(kernels) < 4 {
			step = append(step, instruction{"reduce", "ncclKernel_AllReduce", between(hostScale, hostScale*2), between(commScale/2, commScale*2)})
		}
		if random.IntN(kernels) < syncs {
			step = append(step, instruction{do: "item"})
		}
	}
	return append(step, instruction{do: "join"}, instruction{"compute", "adam", int64(hostScale), int64(deviceScale)})
}

type machine struct {
	variant
	now      int64
	busy     map[int]int64 // By stream: when all that it was given, waits included, is over.
	ends     []int64       // Of all kernels, sorted.
	events   []string
	launches int
}

func (m *machine) record(category, name string, thread int, start, end int64, args string) {
	micro := func(ns int64) string { return fmt.Sprintf("%d.%03d", ns/1000, ns%1000) }
	m.events = append(m.events, x(category, name, thread, micro(start), micro(end-start), args))
}

func (m *machine) work(time int64) { m.now += m.scaled("host", time) }

// within records a host event around what a function does.
func (m *machine) within(category, name, args string, do func()) {
	start := m.now
	do()
	m.record(category, name, 1, start, m.now, args)
}

func (m *machine) launch(stream int, in instruction) {
	m.launches++
	correlation := fmt.Sprintf(`"correlation":%d`, m.launches)
	m.within("cuda_runtime", "cudaLaunchKernel", correlation, func() {
		if waitFor := len(m.ends) - queueLength; waitFor >= 0 {
			m.now = max(m.now, m.ends[waitFor])
		}
		m.work(launchCost)
	})
	start := max(m.now+launchLatency, m.busy[stream]+gapBetweenKernels)
	m.busy[stream] = start + m.scaled(in.kernel, in.device)
	at, _ := slices.BinarySearch(m.ends, m.busy[stream])
	m.ends = slices.Insert(m.ends, at, m.busy[stream])
	m.record("kernel", in.kernel, stream, start, m.busy[stream], fmt.Sprintf(`%s,"device":0,"stream":%d`, correlation, stream))
}

func (m *machine) waitForStream(waiting, other int) {
	m.within("cuda_runtime", "cudaStreamWaitEvent", "", func() { m.work(callCost) })
	m.busy[waiting] = max(m.busy[waiting], m.busy[other])
}

func (m *machine) run(in instruction) {
	switch in.do {
	case "load":
		m.within("user_annotation", "enumerate(DataLoader)#next", "", func() { m.work(m.scaled("load", in.host)) })
	case "compute":
		m.within("cpu_op", "aten::"+in.kernel, "", func() {
			m.work(in.host)
			m.launch(computeStream, in)
		})
	case "reduce":
		m.work(in.host)
		m.waitForStream(commStream, computeStream)
		m.launch(commStream, in)
	case "join":
		m.waitForStream(computeStream, commStream)
	case "item":
		m.within("cuda_runtime", "cudaStreamSynchronize", "", func() {
			if m.work(callCost); !m.unblocked {
				m.now = max(m.now, m.busy[computeStream]+wakeUpCost)
			}
		})
	}
}

// simulate runs some steps, and returns the time until all of them are over, and their events.
func simulate(step []instruction, v variant) (int64, []string) {
	const steps = 4
	m := &machine{variant: v, busy: map[int]int64{}}
	for number := range steps {
		m.within("user_annotation", fmt.Sprint("ProfilerStep#", number), "", func() {
			for _, in := range step {
				m.run(in)
			}
		})
	}
	return max(m.now, slices.Max(m.ends)), m.events
}

func TestReplayPredictsASimulatedMachine(t *testing.T) {
	const programs = 40
	compute := func(factor float64) map[string]float64 {
		return map[string]float64{"gemm": factor, "relu": factor, "adam": factor}
	}
	changes := map[string]variant{
		"type=kernel; only=class!=comm; scale=0.5": {factors: compute(0.5)},
		"type=kernel; only=class!=comm; scale=2":   {factors: compute(2)},
		"type=kernel; name=gemm; scale=0.25":       {factors: map[string]float64{"gemm": 0.25}},
		"type=kernel; is-comm; scale=0":            {factors: map[string]float64{"ncclKernel_AllReduce": 0}},
		"whole-host; scale=0.5":                    {factors: map[string]float64{"host": 0.5}},
		"findings=input-bound":                     {factors: map[string]float64{"load": 0}},
		"unblock":                                  {unblocked: true},
	}
	random := rand.New(rand.NewPCG(13, 2))
	misses, moved := map[string][]float64{}, map[string]int{}
	for range programs {
		step := randomStep(random)
		measured, events := simulate(step, variant{})
		path := write(t, "", events...)
		equal(t, "the critical path", ask(t, path, "critical-path").sum("path_ns"), measured)
		for keys, change := range changes {
			truth, _ := simulate(step, change)
			// A program without communication or without a wait has nothing to change, and gets no row.
			predicted := cmp.Or(human.Float(ask(t, path, "what-if "+keys).Cell(0, "predicted_ns")), float64(measured))
			misses[keys] = append(misses[keys], 100*math.Abs(predicted/float64(truth)-1))
			if math.Abs(float64(truth)/float64(measured)-1) > 0.05 {
				moved[keys]++
			}
		}
	}
	for keys, errors := range misses {
		slices.Sort(errors)
		ninth := errors[programs*9/10-1]
		t.Logf("%-42s 9 in 10 within %.3f%%, the worst %.2f%%; it moves %d programs by over 5%%", keys, ninth, errors[programs-1], moved[keys])
		if ninth > 1 || moved[keys] < 3 {
			t.Errorf("%s: 9 predictions in 10 are only within %.2f%%, or the change moves too few programs (%d)", keys, ninth, moved[keys])
		}
	}
}
