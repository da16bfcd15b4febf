package pytorch

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var summaryColumns = []store.Column{
	keyColumn,
	store.Col("trace_index", result.ID, "The file's place in the trace.").Detailed(),
	store.Col("path", result.Text, "The file."),
	rankColumn,
	store.Col("worker", result.Text, "The worker's name, or else the file's.").Detailed(),
	store.Col("event_count", result.Number, "Its events, of type `other` too.").Summed(),
	store.Col("schema_version", result.Text, "The file's `schemaVersion`.").Detailed(),
	store.Col("base_time_ns", result.ID, "The file's `baseTimeNanoseconds`. It is added to the times only if the trace has several files.").Detailed(),
}

func summaryVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "summary", Doc: "Says what each file of the trace holds."},
		shapes: [][]store.Column{summaryColumns},
		plan: func(_ context.Context, q *question) (store.Relation, error) {
			t := q.trace
			relation := store.Relation{Columns: summaryColumns, Identity: store.Ident("trace_index"), Auxiliary: t.summary(), Steps: q.stepsInScope()}
			for _, f := range t.files {
				relation.Rows = append(relation.Rows, []any{
					"trace|" + f.Label, f.index, f.Label, pointed(f.Rank), orNil(f.Worker), f.Survey.Events, orNil(f.SchemaVersion), orNil(f.BaseTime),
				})
			}
			return relation, nil
		},
		headline: func(q *question, _ *result.Table) string {
			return human.Join(q.trace.Headline(), human.Duration(q.timelineSpan().length()))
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

func (t *trace) summary() summary {
	s := summary{ArtifactDir: t.files[0].entry.Dir(), Survey: newSurvey(), Capabilities: capabilities{
		Traces: len(t.files), Ranks: len(t.ranks), Events: t.eventCount(),
		Runtime: t.counts[kineto.Runtime] > 0, Driver: t.counts[kineto.Driver] > 0, DeviceWork: t.hasDeviceWork(),
		Memory: t.counts[kineto.Memory] > 0, Python: t.counts[kineto.Python] > 0, PythonStack: t.hasStacks(),
		Comm:  slices.ContainsFunc(t.names.list, func(n *name) bool { return n.comm && n.count > 0 }),
		Steps: len(t.steps) > 0 || t.counts[kineto.Step] > 0, Flows: t.has(func(f *file) bool { return f.HasFlows }),
	}}
	if len(t.files) > 1 {
		s.ArtifactDir = t.store.CacheDir()
	}
	if t.span != nil {
		s.TimeRange = &timeRange{t.span.start, t.span.end, t.span.length()}
	}
	workers, devices, cuda, cupti := map[string]bool{}, map[int64]bool{}, map[string]bool{}, map[string]bool{}
	for _, f := range t.files {
		s.CaptureFlags = append(s.CaptureFlags, captureFlags{f.index, f.CaptureFlags})
		s.Survey.add(f.index, f.Meta)
		workers[f.Worker], cuda[f.CUDAVersion], cupti[f.CUPTIVersion] = true, true, true
		for _, thread := range f.Threads {
			workers[thread.Worker] = true
		}
		for _, stream := range f.Streams {
			devices[stream.Device] = true
		}
	}
	c := &s.Capabilities
	c.Workers, c.Devices, c.CUDAVersions, c.CUPTIVersions = len(members(workers)), members(devices), members(cuda), members(cupti)
	for i, packed := range c.Devices {
		c.Devices[i] = integer(unpack(packed))
	}
	return s
}

// members lists a set in order, without the zero value.
func members[T cmp.Ordered](set map[T]bool) []T {
	var zero T
	delete(set, zero)
	return append([]T{}, slices.Sorted(maps.Keys(set))...)
}
