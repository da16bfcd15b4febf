package gpu

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/testenv"
)

// A referenceCollective is a row of traces/efficiency.json.
type referenceCollective struct {
	Kind      string
	Count     int64
	Bytes     int64
	GroupSize *int64  `json:"group_size"`
	Time      int64   `json:"gpu_ns"`
	Algorithm float64 `json:"algbw_gb_s"`
	Bus       float64 `json:"busbw_gb_s"`
}

func TestCollectivesHaveTheReferenceSizesAndBandwidths(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(testenv.Shared(t, "traces"), "efficiency.json"))
	var reference struct {
		Traces map[string]struct{ Collectives []referenceCollective }
	}
	if err != nil || json.Unmarshal(text, &reference) != nil {
		t.Fatal("cannot read the reference: ", err)
	}
	checked := 0
	for name, want := range reference.Traces {
		if len(want.Collectives) == 0 {
			continue
		}
		got := ask(t, filepath.Join(testenv.Shared(t, "traces"), "public", name), "collectives group-by=kind")
		for _, w := range want.Collectives {
			checked++
			row := slices.Index(got.lines("axes.kind"), w.Kind)
			if row < 0 {
				t.Fatalf("%s has no %s", name, w.Kind)
			}
			what := name + " " + w.Kind
			equal(t, what+": count, bytes and time", []int64{integer(got.Cell(row, "count")), integer(got.Cell(row, "bytes")), integer(got.Cell(row, "kernel_ns"))},
				[]int64{w.Count, w.Bytes, w.Time})
			if size := got.Cell(row, "group_size"); (size == nil) != (w.GroupSize == nil) || size != nil && size != *w.GroupSize {
				t.Errorf("%s: the group size is %v", what, size)
			}
			algorithm, _ := got.Cell(row, "algbw_gbps").(float64)
			bus, _ := got.Cell(row, "busbw_gbps").(float64)
			// The reference gives no rate where some calls lack kernels.
			if w.Algorithm != 0 && math.Abs(algorithm-w.Algorithm) > 0.00051 || math.Abs(bus-w.Bus) > 0.00051 {
				t.Errorf("%s: the bandwidths are %v and %v, want %v and %v", what, algorithm, bus, w.Algorithm, w.Bus)
			}
		}
	}
	if checked < 30 {
		t.Errorf("only %d rows were checked", checked)
	}
}

func TestEachCallIsOneCollective(t *testing.T) {
	ddp := ask(t, shared(t, "public/a100-ddp-nccl"), "collectives per=step")
	equal(t, "headline", ddp.Headline, "21 collectives · kernels 15.6 ms/step")
	equal(t, "ties", slices.Compact(ddp.lines("confidence rank")), []string{"link 0"})

	// Gloo's annotation runs on another thread than its operator, and its own time is that of the exchange.
	gloo := ask(t, shared(t, "captured/ddp-straggler"), "collectives all-ranks; group-by=rank,kind")
	gloo.is("axes.rank axes.kind count kernel_ns", "0 all_reduce 8 none", "1 all_reduce 8 none")

	// HCCL's annotations outlast their operators, and the forward pass runs inside one of them.
	mtia := shared(t, "public/mtia-training")
	ask(t, mtia, "collectives group-by=kind; sort=kind").is("axes.kind count kernel_ns", "all_gather 96 none", "all_reduce 1 none", "all_to_all 1 none", "barrier 48 none")
	equal(t, "annotations", ask(t, mtia, "stats type=comm; name=hccl:*").sum("count"), 98)
	ask(t, mtia, "breakdown").is("comm_ns", "0")
}

// launched writes a launch call at a time on thread 1, and its kernel.
func launched(name string, id, at, start, duration int, args string) string {
	return x("cuda_runtime", "cudaLaunchKernel", 1, at, 2, fmt.Sprintf(`"correlation":%d`, id)) + ",\n" +
		x("kernel", name, 7, start, duration, strings.TrimSuffix(fmt.Sprintf(`"correlation":%d,"device":0,"stream":7,%s`, id, args), ","))
}

func TestACallIsReadFromAllItsLayers(t *testing.T) {
	path := write(t, "",
		// A gather that packs its input, and then waits.
		x("cpu_op", "c10d::_allgather_base_", 1, 100, 90, `"Input Dims":[[4000],[1000],[]],"Input type":["c10::Half","c10::Half",""]`),
		x("cpu_op", "aten::copy_", 1, 102, 8, ""), launched("vendor_kernel_17", 1, 104, 200, 5, ""),
		x("cpu_op", "record_param_comms", 1, 120, 30, ""), x("user_annotation", "xccl:_all_gather_base", 1, 125, 20, ""),
		launched("vendor_kernel_1", 2, 130, 210, 3, ""), launched("vendor_kernel_2", 3, 135, 220, 5, ""), launched("cast_kernel", 4, 140, 230, 7, ""),
		x("cpu_op", "record_param_comms", 1, 160, 10, ""),
		// A wait on its own, a call that states its arguments, and a kernel of a graph.
		x("cpu_op", "record_param_comms", 1, 300, 10, `"Collective name":"wait"`),
		x("cpu_op", "record_param_comms", 1, 400, 20, `"Collective name":"allreduce","In msg nelems":1000,"dtype":"Long","Group size":4,"Process Group Ranks":"[0, 2, 4, 6]"`),
		launched("ncclDevKernel_SendRecv", 5, 405, 500, 2, ""),
		x("kernel", "ncclDevKernel_SendRecv", 7, 600, 1, `"device":0`),
		x("kernel", "my_exchange", 7, 700, 9, `"device":0`))
	ask(t, path, "collectives").is("collective_kind confidence kernel_ns bytes group_size group algbw_gbps busbw_gbps",
		"all_gather link 8000 8000 4 none 1 0.75", "all_reduce link 2000 8000 4 [0, 2, 4, 6] 4 6", "unknown kernel-only 1000 none none none none none")
	ask(t, path, "search type=kernel; is-comm").is("name", "vendor_kernel_1", "vendor_kernel_2", "ncclDevKernel_SendRecv", "ncclDevKernel_SendRecv")

	ref := at(path)
	ref.Classes = []source.Class{{Name: "comm", Globs: []string{"my_*"}}}
	askOf(t, ref, "collectives group-by=size").is("axes.size count kernel_ns algbw_gbps best_algbw_gbps", "8000 2 10000 1.6 4", "none 2 10000 none none")
	refuses(t, path, "collectives group-by=name", "pytorch.query.unknown-group-by")

	grouped := try(t, at(path), "collectives group-by=kind,size,group,rank")
	for row := range 2 {
		closer, _ := grouped.Drill(row)
		calls := run(t, at(path), closer.Verb, closer.Args)
		equal(t, "the time of the calls of "+closer.Name, calls.Answer.Table.Totals["kernel_ns"], grouped.Answer.Table.Cell(row, "kernel_ns"))
		events, _ := calls.Drill(0)
		equal(t, "the events of a call", run(t, at(path), events.Verb, events.Args).Answer.Table.Matched, int64(3-row))
	}
}

func TestACopyThatCarriesACollectivesArgumentsIsCommunication(t *testing.T) {
	path := write(t, "", x("gpu_memcpy", "Memcpy DtoD", 7, 100, 30, `"device":0,"Collective name":"allgather"`), x("gpu_memcpy", "Memcpy DtoD", 7, 130, 20, `"device":0`))
	ask(t, path, "breakdown").is("exposed_comm_ns exposed_memory_ns", "30000 20000")
}
