package synthetic

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	process        = 4100
	mainThread     = 4100
	autogradThread = 4180
	computeStream  = 7
	commStream     = 20
)

// A rank is one process of the job: a host clock, and a device that runs behind it.
type rank struct {
	text   bytes.Buffer
	random *rand.Rand
	device int

	now, stepStart int64
	thread         int
	free           map[int]int64 // When each stream has finished its work.
	ids, allocated int64
}

// A launch is a launch call whose work has not been written yet.
type launch struct{ external, correlation, ready int64 }

func newRank(index, ranks int, random *rand.Rand) *rank {
	r := &rank{random: random, device: index % 8, now: 5_000_000 * millisecond, thread: mainThread, free: map[int]int64{}, allocated: 3072 * mebibyte}
	fmt.Fprintf(&r.text, `{"schemaVersion":1,"traceName":"synthetic: simulated, not measured","record_shapes":1,"profile_memory":1,`+
		`"distributedInfo":{"backend":"nccl","rank":%d,"world_size":%d},"traceEvents":[`+"\n", index, ranks)
	return r
}

// about returns a time within 5% of ns.
func (r *rank) about(ns int64) int64 { return ns - ns/20 + r.random.Int64N(ns/10+1) }

func (r *rank) id() int64 {
	r.ids++
	return r.ids
}

func (r *rank) event(category, name string, pid, tid int, start, end int64, args string) {
	fmt.Fprintf(&r.text, `{"ph":"X","cat":%q,"name":%q,"pid":%d,"tid":%d,"ts":%d.%03d,"dur":%d.%03d,"args":{%s}},`+"\n",
		category, name, pid, tid, start/1000, start%1000, (end-start)/1000, (end-start)%1000, args)
}

// host writes a host event around what inside does.
func (r *rank) host(category, name, args string, inside func(external int64)) {
	start, external := r.now, r.id()
	r.now += r.about(12 * microsecond)
	inside(external)
	r.now += r.about(6 * microsecond)
	r.event(category, name, process, r.thread, start, r.now, fmt.Sprintf(`"External id":%d%s`, external, args))
}

func (r *rank) call(name string, external int64) launch {
	start, correlation := r.now, 1_000_000+r.id()
	r.now += r.about(7 * microsecond)
	r.event("cuda_runtime", name, process, r.thread, start, r.now, fmt.Sprintf(`"External id":%d,"correlation":%d`, external, correlation))
	return launch{external, correlation, r.now + r.about(4*microsecond)}
}

func (r *rank) run(l launch, category, name string, stream int, duration int64, args string) {
	start := max(l.ready, r.free[stream])
	r.event(category, name, r.device, stream, start, start+duration,
		fmt.Sprintf(`"External id":%d,"device":%d,"stream":%d,"correlation":%d%s`, l.external, r.device, stream, l.correlation, args))
	r.free[stream] = start + duration + r.about(2*microsecond)
}

func (r *rank) kernel(external int64, name string, duration int64) {
	r.run(r.call("cudaLaunchKernel", external), "kernel", name, computeStream, r.about(duration), "")
}

func (r *rank) allocate(address, size int64) {
	r.allocated += size
	fmt.Fprintf(&r.text, `{"ph":"i","cat":"cpu_instant_event","name":"[memory]","pid":%d,"tid":%d,"ts":%d.%03d,"args":{"Device Type":1,`+
		`"Device Id":%d,"Addr":%d,"Bytes":%d,"Total Allocated":%d,"Total Reserved":%d}},`+"\n",
		process, r.thread, r.now/1000, r.now%1000, r.device, address<<32, size, r.allocated, 8192*mebibyte)
}

// beginStep simulates a step up to the end of its backward pass, and returns the launch of each layer's all-reduce.
func (r *rank) beginStep(layers int, slow bool) (buckets []launch) {
	r.stepStart = r.now
	r.host("user_annotation", "load_batch", "", func(int64) {
		if r.now += r.about(2 * millisecond); slow {
			r.now += r.about(9 * millisecond)
		}
		r.host("cpu_op", "aten::copy_", `,"Input Dims":[[8,1024],[8,1024],[]]`, func(external int64) {
			r.run(r.call("cudaMemcpyAsync", external), "gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", computeStream, r.about(240*microsecond), `,"bytes":4194304`)
		})
	})
	sequence := r.ids
	r.host("user_annotation", "forward", "", func(int64) {
		for _, op := range slices.Repeat(layer, layers) {
			sequence++
			r.host("cpu_op", op.name, fmt.Sprintf(`,"Sequence number":%d,"Fwd thread id":0,"Input Dims":%s`, sequence, op.dims), func(external int64) {
				r.allocate(sequence, op.output)
				r.kernel(external, op.kernel, op.time)
			})
		}
	})
	r.host("user_annotation", "backward", "", func(int64) {
		r.thread = autogradThread
		for range layers {
			for _, op := range slices.Backward(layer) {
				r.host("cpu_op", "autograd::engine::evaluate_function: "+op.backward, fmt.Sprintf(`,"Sequence number":%d,"Fwd thread id":1`, sequence), func(int64) {
					r.host("cpu_op", op.backward, "", func(external int64) { r.kernel(external, op.backwardKernel, 2*op.time) })
					r.allocate(sequence, -op.output)
				})
				sequence--
			}
			r.host("cpu_op", "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad", "", func(int64) {
				r.host("cpu_op", "c10d::allreduce_", "", func(external int64) {
					bucket := r.call("cudaLaunchKernelExC", external)
					bucket.ready = max(bucket.ready, r.free[computeStream])
					buckets = append(buckets, bucket)
				})
			})
		}
		r.thread = mainThread
	})
	return buckets
}

// endStep simulates the optimizer, which waits for the gradients, and the host's wait for the loss.
func (r *rank) endStep(number int) {
	r.free[computeStream] = max(r.free[computeStream], r.free[commStream])
	r.host("user_annotation", "Optimizer.step#AdamW.step", "", func(int64) {
		r.host("cpu_op", "aten::_fused_adamw_", "", func(external int64) {
			r.kernel(external, "void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<float, 4> >(float*)", 1800*microsecond)
		})
	})
	r.host("cpu_op", "aten::item", "", func(external int64) {
		start := r.now
		r.now = max(r.now, r.free[computeStream])
		r.event("cuda_runtime", "cudaStreamSynchronize", process, r.thread, start, r.now, fmt.Sprintf(`"External id":%d,"correlation":%d`, external, 1_000_000+r.id()))
	})
	r.event("user_annotation", fmt.Sprint("ProfilerStep#", number), process, mainThread, r.stepStart, r.now, fmt.Sprintf(`"External id":%d`, r.id()))
	r.now += r.about(20 * microsecond)
}
