package kineto

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/pytorch/kineto/scan"
)

// Meta is what a trace file holds, in brief. Its times are the file's own, without BaseTime.
type Meta struct {
	Rank          *int64
	WorldSize     int64
	Worker        string
	BaseTime      int64
	SchemaVersion string
	CUDAVersion   string
	CUPTIVersion  string
	CaptureFlags  map[string]json.RawMessage
	TopLevelKeys  []string

	Timed      bool // It has an event that is the program's time. Start and End span those.
	Start, End int64

	Steps   []StepSpan
	Threads []Thread
	Streams []Stream
	Units   []Unit // The devices that did work.
	Pools   []Pool

	HasLaunches, HasPythonStack, HasFlows, HasShapes bool

	Survey  Survey
	Repairs []Repair
}

// A StepSpan is a numbered step event.
type StepSpan struct {
	Number     int64
	Rank       *int64
	Start, End int64
}

// A Thread is where events ran, as they name it.
type Thread struct {
	PID, TID, Worker string
	Rank             *int64
}

// A Stream is a rank, device and stream that device work names, packed.
type Stream struct{ Rank, Device, Stream int64 }

// A Unit is one device of one process.
type Unit struct {
	Rank, Device *int64
	Process      string // Tells apart the processes of a merged file.
}

// A Pool is the memory of one device.
type Pool struct {
	Unit
	DeviceType int32 // 0 is the host.
	Relative   bool  // The file has no totals, so they are counted from the start of the recording.
	Addressed  bool  // Frees can be matched with allocations.
}

// A Survey counts what the file's entries have.
type Survey struct {
	Raw, Events, Markers        int64
	Phases, Categories, ArgKeys map[string]int64
	Types                       [NoEvent]int64
	Coverage                    map[string]int64 // The events that have each typed argument.
}

// A Repair is one kind of damage that was mended or stepped over.
type Repair struct {
	What string
	scan.Tally
}

func (m *Meta) repaired(what string, tally scan.Tally) {
	if tally.Count > 0 {
		m.Repairs = append(m.Repairs, Repair{what, tally})
	}
}

func (m *Meta) rank() optional {
	if m.Rank == nil {
		return optional{}
	}
	return optional{*m.Rank, true}
}

var rankInName = regexp.MustCompile(`rank[_=.-]*(\d{1,18})`)

// describe fills in what the top-level keys and the file's name say.
func (m *Meta) describe(found *scan.Result, path string) {
	top, name := found.Properties, filepath.Base(path)
	job, _ := top["distributedInfo"].(map[string]any)
	rank := integer(job["rank"]).or(integer(top["rank"]))
	if match := rankInName.FindStringSubmatch(strings.ToLower(name)); match != nil {
		number, err := strconv.ParseInt(match[1], 10, 64)
		rank = rank.or(some(number, err == nil))
	}
	m.Rank, m.WorldSize = rank.pointer(), integer(job["world_size"]).value
	m.Worker = firstText(job["worker"], top["worker"], strings.TrimSuffix(name, filepath.Ext(name)))
	m.SchemaVersion = firstText(top["schemaVersion"], top["schema_version"])
	if base := integer(top["baseTimeNanoseconds"]).value; base > 0 && base < maxTime {
		m.BaseTime = base
	}

	m.TopLevelKeys, m.CaptureFlags = slices.Sorted(maps.Keys(top)), map[string]json.RawMessage{}
	for _, key := range m.TopLevelKeys {
		has := func(part string) bool { return strings.Contains(strings.ToLower(key), part) }
		if has("version") && has("cuda") && m.CUDAVersion == "" {
			m.CUDAVersion = firstText(top[key])
		}
		if has("version") && has("cupti") && m.CUPTIVersion == "" {
			m.CUPTIVersion = firstText(top[key])
		}
		if has("profile") || has("capture") || has("with_") {
			m.CaptureFlags[key], _ = json.Marshal(top[key]) // It was decoded from JSON.
		}
	}
	m.Survey.Phases, m.Survey.Categories, m.Survey.ArgKeys = found.Phases, found.Categories, found.ArgKeys
}

// integer reads a number, also a whole one in quotes: tools that rewrite a trace quote those that a float64 would round.
func integer(value any) optional {
	if quoted, ok := value.(string); ok {
		number, err := strconv.ParseInt(quoted, 10, 64)
		return some(number, err == nil)
	}
	number, ok := value.(json.Number)
	if !ok {
		return optional{}
	}
	return optional{scan.Integer([]byte(number)), true}
}

// firstText returns the first value that is a string, a number or a boolean, as it is printed.
func firstText(values ...any) string {
	for _, value := range values {
		switch value.(type) {
		case string, json.Number, bool:
			return fmt.Sprint(value)
		}
	}
	return ""
}
