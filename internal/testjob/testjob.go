// Package testjob writes small profiler traces for tests. Their layout is so plain that every figure follows from their description.
package testjob

import (
	"fmt"
	"strings"
)

// Period is the length of each step, in microseconds. It has room for MaxKernels kernels of up to MaxMicros each.
const (
	Period     = 2000
	MaxKernels = 6
	MaxMicros  = 250
)

// NoRank is the Rank of a file that states none.
const NoRank = -1

// A File is one cycle of one rank. Each of its steps runs the same kernels, one after the other, and waits for the host before each.
type File struct {
	Rank      int
	Start     int64 // In microseconds.
	FirstStep int
	Steps     int
	EmptyLast bool // One more step follows, which holds nothing.
	Kernels   []Kernel
}

// A Kernel is launched by an operator of its own, in an annotation named after its place in the step.
type Kernel struct {
	Name       string
	Micros     int
	Unlaunched bool // Its launch call is not recorded.
}

// AllReduce is the name of a kernel that is launched as a collective.
const AllReduce = "ncclDevKernel_AllReduce_Sum_f32"

// Text returns the file as the profiler writes it, with an event on each line.
func (f File) Text() string {
	var events []string
	add := func(category, name string, pid int, start int64, duration int, args string) {
		events = append(events, fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"pid":%d,"tid":7,"ts":%d,"dur":%d,"args":{%s}}`, category, name, pid, start, duration, args))
	}
	const host, device = 100, 0
	id := 0
	for step := range f.Steps {
		start := f.Start + int64(step*Period)
		add("user_annotation", fmt.Sprint("ProfilerStep#", f.FirstStep+step), host, start, Period, "")
		for i, k := range f.Kernels {
			id++
			at, operator, args := start+int64(10+300*i), "aten::mm", `"Input Dims":[[64,64],[64,64]],"Input type":["float","float"]`
			if k.Name == AllReduce {
				operator, args = "record_param_comms", `"Collective name":"allreduce","dtype":"Float","In msg nelems":1024,"Out msg nelems":1024`
			}
			add("user_annotation", fmt.Sprint("layer", i), host, at-2, 24, "")
			add("cpu_op", operator, host, at, 20, fmt.Sprintf(`"External id":%d,%s`, id, args))
			if !k.Unlaunched {
				add("cuda_runtime", "cudaLaunchKernel", host, at+5, 10, fmt.Sprintf(`"External id":%d,"correlation":%d`, id, 1000+id))
			}
			add("kernel", k.Name, device, at+20, k.Micros, fmt.Sprintf(`"correlation":%d,"device":0,"stream":7`, 1000+id))
		}
	}
	if f.EmptyLast {
		add("user_annotation", fmt.Sprint("ProfilerStep#", f.FirstStep+f.Steps), host, f.Start+int64(f.Steps*Period), 40, "")
	}
	var rank string
	if f.Rank != NoRank {
		rank = fmt.Sprintf(`"distributedInfo":{"rank":%d},`, f.Rank)
	}
	return "{" + rank + `"traceEvents":[` + "\n" + strings.Join(events, ",\n") + "\n]}"
}

// Of returns four steps of rank 0 with these kernels.
func Of(kernels ...Kernel) File { return File{Start: 1_000_000, Steps: 4, Kernels: kernels} }

// OfRank returns the file as another rank's.
func (f File) OfRank(rank int) File { f.Rank = rank; return f }
