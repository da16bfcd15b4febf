package gpu

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query"
	"veloq-lsp/internal/testenv"
)

func TestRooflineOfThePublicTraces(t *testing.T) {
	var reference struct {
		Traces map[string]struct {
			Ops []struct {
				Op           string
				Shapes       json.RawMessage `json:"input_dims"`
				Count        int64
				FLOPs, Bytes *int64
				GPU          int64 `json:"gpu_ns"`
			}
		}
	}
	text, err := os.ReadFile(testenv.Shared(t, "traces", "efficiency.json"))
	if err != nil || json.Unmarshal(text, &reference) != nil {
		t.Fatalf("the reference cannot be read: %v", err)
	}
	known := func(value *int64) any {
		if value == nil {
			return nil
		}
		return *value
	}
	checked := 0
	for name, want := range reference.Traces {
		outcome := try(t, at(testenv.Shared(t, "traces", "public", name)), "roofline limit=10000").Answer
		var lines []string
		if outcome.Error == nil {
			lines = answer{outcome.Table, outcome, t}.lines("axes.op axes.shape count flops bytes gpu_ns")
		} else if !strings.HasSuffix(outcome.Error.Code, "-missing") {
			t.Errorf("%s: %+v", name, outcome.Error)
		}
		for _, op := range want.Ops {
			if op.FLOPs == nil { // What the trace does not determine may have a row, but no figure.
				prefix := op.Op + " " + strings.Join(strings.Fields(string(op.Shapes)), "") + " "
				if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) }); i >= 0 && !strings.Contains(lines[i], " none none ") {
					t.Errorf("%s: %s has figures", name, lines[i])
				}
				continue
			}
			shapes := strings.Join(strings.Fields(string(op.Shapes)), "")
			line := fmt.Sprint(op.Op, " ", shapes, " ", op.Count, " ", label(known(op.FLOPs)), " ", label(known(op.Bytes)), " ", op.GPU)
			if checked++; !slices.Contains(lines, line) {
				t.Errorf("%s lacks %s, and has %q", name, line, slices.DeleteFunc(slices.Clone(lines), func(l string) bool { return !strings.HasPrefix(l, op.Op+" "+shapes) }))
			}
		}
	}
	if checked < 600 {
		t.Errorf("only %d rows were checked", checked)
	}
}

const h100 = `"deviceProperties":[{"id":0,"name":"NVIDIA H100 80GB HBM3","totalGlobalMem":85000000000,"computeMajor":9,"computeMinor":0,"warpSize":32,"numSms":132}],`

// operator writes an operator that starts at a multiple of 10 ms, and launches one kernel that takes so many microseconds.
func operator(n int, name, args, kernel string, duration float64) []string {
	start := 10_000 * n
	return []string{
		x("cpu_op", name, 1, start, 20, args),
		x("cuda_runtime", "cudaLaunchKernel", 1, start+5, 5, fmt.Sprintf(`"correlation":%d`, n)),
		x("kernel", kernel, 7, start+20, duration, fmt.Sprintf(`"correlation":%d,"device":0,"stream":7,"grid":[4,2,1],"registers per thread":32`, n)),
	}
}

func nearCell(t *testing.T, what string, cell any, want float64) {
	t.Helper()
	if got := human.Float(cell); cell == nil || math.Abs(got-want) > want/1000 {
		t.Errorf("%s: got %v, want %v", what, cell, want)
	}
}

func rooflineTrace(t *testing.T, top string) string {
	const square = `"Input Dims":[[4096,4096],[4096,4096]],"Input type":["%[1]s","%[1]s"]`
	return write(t, top, slices.Concat(
		operator(1, "aten::mm", fmt.Sprintf(square, "c10::BFloat16"), "gemm", 277.935),
		operator(2, "aten::add", fmt.Sprintf(square, "float"), "add", 240.39),
		operator(3, "aten::bmm", `"Input Dims":[[1,4096,4096],[1,4096,4096]],"Input type":["float","float"]`, "sm90_xmma_gemm_tf32", 2779.35),
		operator(4, "aten::mv", `"Input Dims":[[8,8],[8]],"Input type":["float","float"]`, "gemv", 2),
		operator(5, "my::custom", `"Input Dims":[[8]],"Input type":["float"]`, "custom", 1000),
	)...)
}

// The square product has 137.4 GFLOP, which take 139 µs at 989 TFLOP/s and 278 µs at the 494.5 of tf32.
// The sum moves 201 MB, which take 60.1 µs at 3,350 GB/s.
func TestRooflineAgainstThePeaks(t *testing.T) {
	got := ask(t, rooflineTrace(t, h100), "roofline")
	got.is("axes.op flops bytes bound",
		"aten::bmm 137438953472 201326592 compute", "aten::add none 201326592 memory", "aten::mm 137438953472 100663296 compute", "aten::mv 128 320 too small")
	for row, want := range []float64{10, 25, 50} {
		nearCell(t, "efficiency", got.Cell(row, "efficiency_pct"), want)
	}
	nearCell(t, "headroom", got.Cell(2, "headroom_ns"), 138_968)
	nearCell(t, "rate", got.Cell(2, "tflops"), 494.5)
	if remarks := strings.Join(got.Remarks, " "); !strings.Contains(remarks, "H100 SXM") || !strings.Contains(remarks, "77%") {
		t.Errorf("the remarks name neither the device nor the share with a model: %s", remarks)
	}
}

func TestRooflineOfAnUnknownDevice(t *testing.T) {
	path := rooflineTrace(t, strings.Replace(h100, "H100 80GB HBM3", "Z900", 1))
	got := ask(t, path, "roofline name=aten::mm")
	got.is("bound efficiency_pct headroom_ns", "none none none")
	nearCell(t, "rate", got.Cell(0, "tflops"), 494.5)

	stated := askOf(t, query.TraceRef{Patterns: []string{path}, Peaks: map[string]float64{"bf16": 618.125, "gbps": 2000}}, "roofline name=aten::*mm; sort=op:desc")
	nearCell(t, "efficiency", stated.Cell(0, "efficiency_pct"), 80)
	equal(t, "a type whose peak is not stated", stated.Cell(1, "efficiency_pct"), nil)
}

func TestRooflineSaysWhatItLacks(t *testing.T) {
	if got := refuses(t, shared(t, "public/a100-ddp-nccl"), "roofline", "pytorch.query.shapes-missing"); !strings.Contains(got.Message, "record_shapes") {
		t.Errorf("the message names no option: %s", got.Message)
	}
	winograd := ask(t, shared(t, "public/v100-resnet50-2021"), "roofline")
	equal(t, "the warning", winograd.Warnings[0].Code, "gpu.above-peak")
	onHost := ask(t, write(t, "", x("cpu_op", "aten::mm", 1, 10, 2, `"Input Dims":[[100,100],[100,100]],"Input type":["float","float"]`)), "roofline")
	onHost.is("cpu_ns tflops efficiency_pct", "2000 1 none")
}

func TestEventsFull(t *testing.T) {
	path := rooflineTrace(t, h100)
	ask(t, path, "sql sql=SELECT name, dtype, flops, grid[2] AS y, registers FROM events_full WHERE op = 'aten::mm' AND type != 'runtime' ORDER BY id").
		is("name dtype flops y registers", "aten::mm bfloat16 137438953472 none none", "gemm bfloat16 none 2 32")
	ask(t, shared(t, "public/a100-ddp-nccl"), "sql sql=SELECT DISTINCT group_size FROM events_full WHERE type = 'kernel' AND is_comm").is("group_size", "2")
	refuses(t, path, "sql sql=SELECT flops FROM events", "pytorch.query.sql-invalid")
}
