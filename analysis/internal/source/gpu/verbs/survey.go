package verbs

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/internal/jsonout"
)

// A survey counts what the files' entries have.
type survey struct {
	entryCounts
	Files      []fileSurvey     `json:"files"`
	Phases     map[string]int64 `json:"phase_counts"`
	Categories map[string]int64 `json:"category_counts"`
	Types      map[string]int64 `json:"event_type_counts"`
	ArgKeys    map[string]int64 `json:"arg_key_counts"`
	Coverage   jsonout.Object   `json:"typed_arg_coverage"`
}

type entryCounts struct {
	Raw     int64 `json:"raw_event_count"`
	Parsed  int64 `json:"parsed_event_count"`
	Markers int64 `json:"flow_marker_count"`
	Skipped int64 `json:"skipped_event_count"`
}

type fileSurvey struct {
	Index int64 `json:"trace_index"`
	entryCounts
	Keys             []string `json:"top_level_keys"`
	DeviceProperties bool     `json:"has_device_properties"`
}

func newSurvey() *survey {
	s := &survey{Phases: map[string]int64{}, Categories: map[string]int64{}, Types: map[string]int64{}, ArgKeys: map[string]int64{}}
	for _, arg := range []string{"rank", "worker", "device_id", "stream_id", "external_id", "correlation_id", "step", "bytes", "shape"} {
		s.Coverage = append(s.Coverage, jsonout.Member{Name: arg, Value: int64(0)})
	}
	return s
}

func (s *survey) add(index int64, meta *tables.Meta) {
	of := &meta.Survey
	own := entryCounts{of.Raw, of.Events, of.Markers, of.Raw - of.Events - of.Markers}
	s.entryCounts = entryCounts{s.Raw + own.Raw, s.Parsed + own.Parsed, s.Markers + own.Markers, s.Skipped + own.Skipped}
	s.Files = append(s.Files, fileSurvey{index, own, append([]string{}, meta.TopLevelKeys...), meta.HasDeviceProperties})
	for _, pair := range [][2]map[string]int64{{s.Phases, of.Phases}, {s.Categories, of.Categories}, {s.ArgKeys, of.ArgKeys}} {
		for key, count := range pair[1] {
			pair[0][key] += count
		}
	}
	for typ, count := range of.Types {
		if count > 0 {
			s.Types[tables.Type(typ).String()] += count
		}
	}
	for i, arg := range s.Coverage {
		s.Coverage[i].Value = integer(arg.Value) + of.Coverage[arg.Name]
	}
}
