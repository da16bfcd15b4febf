package gpu

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/internal/testenv"
)

// A referenceSum is a row of NVIDIA's own reports, or of an independent script.
type referenceSum struct {
	Name         string
	Count, Bytes int64
	Total        int64 `json:"total_ns"`
	Kernels      int64 `json:"kernel_ns"`
	GPU          int64 `json:"gpu_ns"`
	AnyThread    int64 `json:"gpu_ns_any_thread"`
}

type referenceSpan struct {
	Span int64 `json:"span_ns"`
	Idle int64 `json:"idle_ns"`
}

// referenceAnswers are those of one real export.
type referenceAnswers struct {
	Schema string
	Start  int64 `json:"utc_epoch_ns"`
	Nsys   struct {
		Kernels, API referenceSum
		TopKernels   []referenceSum `json:"top_kernels"`
		NVTX         struct {
			referenceSum
			ByName []referenceSum `json:"by_name"`
		}
	}
	Python struct {
		Memcpy, Memset, Graphs referenceSum
		API                    struct {
			Runtime, Driver int64
			Twins           int64 `json:"backtrace_twins"`
		}
		Devices []struct {
			referenceSpan
			Device     int64
			WithGraphs *referenceSpan `json:"with_graphs"`
		}
		Unlaunched            int64 `json:"work_without_launch"`
		Projection, Operators []referenceSum
	}
}

func realExport(t testing.TB, name string) string {
	return testenv.Shared(t, "traces", "nsight", name+".sqlite.gz")
}

// eachRealExport runs a test for each of the eight real exports.
func eachRealExport(t *testing.T, test func(t *testing.T, path string, want referenceAnswers)) {
	listed := testenv.Shared(t, "traces", "nsight", "expected.json")
	var reference struct{ Files map[string]referenceAnswers }
	if text, err := os.ReadFile(listed); err != nil || json.Unmarshal(text, &reference) != nil || len(reference.Files) < 8 {
		t.Fatalf("%s cannot be read: %v", listed, err)
	}
	for name, want := range reference.Files {
		t.Run(name, func(t *testing.T) { test(t, filepath.Join(filepath.Dir(listed), name), want) })
	}
}

// sumsByName returns the rows of stats for some types of event.
func sumsByName(t *testing.T, path, types string) (rows map[string]referenceSum, all referenceSum) {
	rows = map[string]referenceSum{}
	got := ask(t, path, "stats all-ranks; limit=100000; type="+types)
	for row := range got.Rows {
		name := label(got.Cell(row, "axes.name"))
		rows[name] = referenceSum{Name: name, Count: integer(got.Cell(row, "count")), Total: integer(got.Cell(row, "total_ns")), GPU: integer(got.Cell(row, "gpu_ns"))}
		all.Count, all.Total = all.Count+rows[name].Count, all.Total+rows[name].Total
	}
	return rows, all
}

func (s referenceSum) countAndTime() [2]int64 { return [2]int64{s.Count, s.Total} }

func TestRealExportsDeviceWork(t *testing.T) {
	eachRealExport(t, func(t *testing.T, path string, want referenceAnswers) {
		kernels, all := sumsByName(t, path, "kernel")
		graphs := want.Python.Graphs
		equal(t, "kernels and whole graphs", all.countAndTime(), [2]int64{want.Nsys.Kernels.Count + graphs.Count, want.Nsys.Kernels.Total + graphs.Total})
		for _, kernel := range want.Nsys.TopKernels {
			equal(t, kernel.Name, kernels[kernel.Name].countAndTime(), kernel.countAndTime())
		}
		for typ, sum := range map[string]referenceSum{"memcpy": want.Python.Memcpy, "memset": want.Python.Memset} {
			ask(t, path, "sql sql=SELECT count(*) AS n, coalesce(sum(duration_ns), 0)::BIGINT AS ns, coalesce(sum(bytes), 0)::BIGINT AS size FROM events WHERE type = '"+typ+"'").
				is("n ns size", fmt.Sprint(sum.Count, sum.Total, sum.Bytes))
		}
		var devices []string
		for _, device := range want.Python.Devices {
			if device.WithGraphs != nil {
				device.referenceSpan = *device.WithGraphs
			}
			devices = append(devices, fmt.Sprint(device.Device, device.Span, device.Idle))
		}
		ask(t, path, "breakdown").is("device span_ns idle_ns", devices...)
		ask(t, path, "sql sql=SELECT count(*) AS n FROM events WHERE type IN ('kernel', 'memcpy', 'memset') AND parent_id IS NULL").
			is("n", fmt.Sprint(want.Python.Unlaunched))
	})
}

func TestRealExportsHostEvents(t *testing.T) {
	arguments := regexp.MustCompile(`, (seq|op_id) = \d+`)
	eachRealExport(t, func(t *testing.T, path string, want referenceAnswers) {
		_, runtime := sumsByName(t, path, "runtime")
		_, driver := sumsByName(t, path, "driver")
		equal(t, "runtime and driver calls", [2]int64{runtime.Count, driver.Count}, [2]int64{want.Python.API.Runtime, want.Python.API.Driver})
		if want.Python.API.Twins == 0 { // NVIDIA counts a call again for its backtrace.
			equal(t, "time of calls", runtime.Total+driver.Total, want.Nsys.API.Total)
		}

		ranges, all := sumsByName(t, path, "annotation,cpu-op,step")
		equal(t, "ranges", all.countAndTime(), want.Nsys.NVTX.countAndTime())
		for _, named := range want.Nsys.NVTX.ByName {
			// NVIDIA has a row for each distinct text, so only the names without arguments can be compared.
			if _, name, _ := strings.Cut(named.Name, ":"); !arguments.MatchString(name) && !strings.HasPrefix(name, "aten::") && !strings.Contains(name, "autograd::") {
				equal(t, named.Name, ranges[name].countAndTime(), named.countAndTime())
			}
		}
		for _, operator := range want.Python.Operators {
			equal(t, operator.Name, ranges[operator.Name].countAndTime(), operator.countAndTime())
		}
		// The backward pass runs on a thread of its own, and still counts under the ranges that wait for it.
		waitsForBackward := regexp.MustCompile(`^(Epoch \d+|Train|Batch \d+|Backward pass)$`).MatchString
		for _, operator := range want.Python.Operators {
			if !waitsForBackward(operator.Name) {
				equal(t, "device time of "+operator.Name, ranges[operator.Name].GPU, operator.GPU)
			}
		}
		for _, projected := range want.Python.Projection {
			if _, name, _ := strings.Cut(projected.Name, ":"); waitsForBackward(name) {
				equal(t, "device time under "+name, ranges[name].GPU, projected.AnyThread)
			} else if !arguments.MatchString(name) {
				equal(t, "device time under "+name, ranges[name].GPU, projected.GPU)
			}
		}
	})
}

func TestRealExportsDescribeThemselves(t *testing.T) {
	eachRealExport(t, func(t *testing.T, path string, want referenceAnswers) {
		got := run(t, at(path), "summary", schema.Args{}).Answer.Table
		equal(t, "base time", integer(got.Cell(0, "base_time_ns")), want.Start)
		schemaVersion, _ := got.Cell(0, "schema_version").(string)
		equal(t, "schema", schemaVersion, want.Schema)
	})
}
