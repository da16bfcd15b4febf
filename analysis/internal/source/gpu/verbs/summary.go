package verbs

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

var summaryFields = relation.Fields[*trace.File]{
	relation.Of(keyColumn, func(r *trace.File) any { return "trace|" + r.Label }),
	relation.Of(relation.Col("trace_index", result.ID, "The file's place in the trace.").Detailed(),
		func(r *trace.File) any { return r.Index }),
	relation.Of(relation.Col("path", result.Text, "The file."),
		func(r *trace.File) any { return r.Label }),
	relation.Of(rankColumn, func(r *trace.File) any { return r.Rank.Cell() }),
	relation.Of(relation.Col("device_name", result.Text, "The device that did its work."),
		func(r *trace.File) any { return orNil(strings.Join(deviceNames([]*trace.File{r}), "")) }),
	relation.Of(relation.Col("worker", result.Text, "The worker's name, or else the file's.").Detailed(),
		func(r *trace.File) any { return orNil(r.Worker) }),
	relation.Of(relation.Col("event_count", result.Number, "Its events, of type `other` too.").Summed(),
		func(r *trace.File) any { return r.Survey.Events }),
	relation.Of(relation.Col("schema_version", result.Text, "The file's `schemaVersion`.").Detailed(),
		func(r *trace.File) any { return orNil(r.SchemaVersion) }),
	relation.Of(relation.Col("base_time_ns", result.ID, "The file's `baseTimeNanoseconds`. It is added to the times only if the trace has several files.").Detailed(),
		func(r *trace.File) any { return orNil(r.BaseTime) }),
}

func summaryVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "summary", Doc: "Says what each file of the trace holds."},
		shapes: [][]relation.Column{summaryFields.Columns()},
		plan: func(_ context.Context, q *boundQuery) (relation.Relation, error) {
			rel := answer(q, summaryFields, q.trace.Files, "")
			rel.Identity, rel.Auxiliary = relation.Ident("trace_index"), summarize(q.trace)
			return rel, nil
		},
		headline: func(q *boundQuery, _ *result.Table) string {
			return human.Join(Opened{q.trace}.Headline(), human.Duration(q.span().Length()))
		},
	}
}

type summary struct {
	TimeRange    *timeRange     `json:"time_range_ns,omitempty"`
	Capabilities capabilities   `json:"capabilities"`
	ArtifactDir  string         `json:"artifact_dir"`
	CaptureFlags []captureFlags `json:"capture_flags"`
	Survey       *survey        `json:"schema_survey"`
}

type timeRange struct {
	Start    int64 `json:"start_ns"`
	End      int64 `json:"end_ns"`
	Duration int64 `json:"duration_ns"`
}

type captureFlags struct {
	Index int64                      `json:"trace_index"`
	Flags map[string]json.RawMessage `json:"flags"`
}

type capabilities struct {
	Traces        int      `json:"trace_count"`
	Ranks         int      `json:"rank_count"`
	Workers       int      `json:"worker_count"`
	Events        int64    `json:"event_count"`
	Devices       []int64  `json:"active_devices"`
	Runtime       bool     `json:"has_cuda_runtime"`
	Driver        bool     `json:"has_cuda_driver"`
	DeviceWork    bool     `json:"has_gpu_activity"`
	Memory        bool     `json:"has_memory_events"`
	Python        bool     `json:"has_python_events"`
	PythonStack   bool     `json:"has_python_stack"`
	Comm          bool     `json:"has_comm_events"`
	Steps         bool     `json:"has_steps"`
	Flows         bool     `json:"has_flows"`
	CUDAVersions  []string `json:"cuda_versions"`
	CUPTIVersions []string `json:"cupti_versions"`
}

func summarize(t *trace.Trace) summary {
	s := summary{ArtifactDir: t.Files[0].Entry.DirWith(), Survey: newSurvey(), Capabilities: capabilities{
		Traces: len(t.Files), Ranks: len(t.Ranks), Events: t.EventCount(),
		Runtime: t.Counts[tables.Runtime] > 0, Driver: t.Counts[tables.Driver] > 0, DeviceWork: t.Has(trace.DeviceWork),
		Memory: t.Counts[tables.Memory] > 0, Python: t.Counts[tables.Python] > 0, PythonStack: t.Has(trace.Stacks),
		Comm:  t.HasComm(),
		Steps: len(t.Steps) > 0 || t.Counts[tables.Step] > 0, Flows: t.Has(trace.Flows),
	}}
	if len(t.Files) > 1 {
		s.ArtifactDir = t.Store.Cache.Dir()
	}
	if t.Span != nil {
		s.TimeRange = &timeRange{t.Span.Start, t.Span.End, t.Span.Length()}
	}
	workers, devices, cuda, cupti := map[string]bool{}, map[tables.Packed]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range t.Files {
		s.CaptureFlags = append(s.CaptureFlags, captureFlags{f.Index, f.CaptureFlags})
		s.Survey.add(f.Index, f.Meta)
		workers[f.Worker], cuda[f.CUDAVersion], cupti[f.CUPTIVersion] = true, true, true
		for _, thread := range f.Threads {
			workers[thread.Worker] = true
		}
		for _, stream := range f.Streams {
			devices[stream.Device] = true
		}
	}
	c := &s.Capabilities
	c.Workers, c.Devices, c.CUDAVersions, c.CUPTIVersions = len(members(workers)), []int64{}, members(cuda), members(cupti)
	for _, device := range members(devices) {
		c.Devices = append(c.Devices, device.Value())
	}
	return s
}

// members lists a set in order, without the zero value.
func members[T cmp.Ordered](set map[T]bool) []T {
	var zero T
	delete(set, zero)
	return append([]T{}, slices.Sorted(maps.Keys(set))...)
}
