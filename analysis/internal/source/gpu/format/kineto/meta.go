package kineto

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// describe fills in what the top-level keys and the file's name say.
func describe(m *tables.Meta, found *scan.Result, path string) {
	top, name := found.Properties, filepath.Base(path)
	job, _ := top["distributedInfo"].(map[string]any)
	rank := cmp.Or(integer(job["rank"]), integer(top["rank"]), ingest.RankInName(path))
	m.Rank, m.WorldSize = rank, integer(job["world_size"]).Value()
	m.Worker = firstText(job["worker"], top["worker"], strings.TrimSuffix(name, filepath.Ext(name)))
	m.SchemaVersion = firstText(top["schemaVersion"], top["schema_version"])
	if base := integer(top["baseTimeNanoseconds"]).Value(); base > 0 && base < ingest.MaxTime {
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
	_, m.HasDeviceProperties = top["deviceProperties"]
	m.Hardware = readHardware(top)
	for kind, tally := range found.Repairs {
		if repair := scan.Repair(kind); repair.LosesEvents() {
			m.Lost(repair.String(), tally)
		} else {
			m.Repaired(repair.String(), tally)
		}
	}
	m.Survey.Phases, m.Survey.Categories, m.Survey.ArgKeys = found.Phases, found.Categories, found.ArgKeys
}

// readHardware reads the list of devices, in its present spelling or that of 2021.
func readHardware(top map[string]any) (devices []tables.Hardware) {
	listed, ok := top["deviceProperties"].([]any)
	if !ok {
		listed, _ = top["computeProperties"].([]any)
	}
	for _, item := range listed {
		device, ok := item.(map[string]any)
		if !ok {
			continue
		}
		number := func(key, olderKey string) int64 {
			return cmp.Or(integer(device[key]), integer(device[olderKey])).Value()
		}
		devices = append(devices, tables.Hardware{
			ID: integer(device["id"]).Value(), Name: firstText(device["name"]),
			Major: number("computeMajor", "major"), Minor: number("computeMinor", "minor"), Multiprocessors: number("numSms", "multiProcessorCount"),
			Memory: integer(device["totalGlobalMem"]).Value(), WarpSize: integer(device["warpSize"]).Value(),
		})
	}
	return devices
}

// integer reads a number, also a whole one in quotes: tools that rewrite a trace quote those that a float64 would round.
func integer(value any) tables.Packed {
	if quoted, ok := value.(string); ok {
		number, err := strconv.ParseInt(quoted, 10, 64)
		return tables.PackIf(number, err == nil)
	}
	number, ok := value.(json.Number)
	if !ok {
		return 0
	}
	return tables.Pack(scan.Integer([]byte(number)))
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
