package nsys

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// describe fills in what the export says of itself, and what was found in reading it.
func (r *reader) describe(path string) error {
	meta := r.builder.Meta()
	meta.Worker, meta.CaptureFlags = stem(filepath.Base(path)), map[string]json.RawMessage{}

	var name, value string
	var countsFromEpoch bool
	for _, table := range []string{"EXPORT_META_DATA", "META_DATA_EXPORT"} { // The older name, and the newer.
		err := r.db.scan(table, []column{text("name", &name), text("value", &value)}, func() error {
			switch name {
			case "EXPORT_SCHEMA_VERSION":
				meta.SchemaVersion = value
			case "EXPORT_PRODUCT_VERSION":
				meta.CaptureFlags["exporter_version"], _ = json.Marshal(value) // Any string can be written.
			case "EXPORT_PARAM_TIME_NORMALIZE":
				countsFromEpoch = value == "true"
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	var start int64
	err := r.db.scan("TARGET_INFO_SESSION_START_TIME", []column{optional("utcEpochNs", &start)}, func() error {
		if !countsFromEpoch && start > 0 && start < ingest.MaxTime {
			meta.BaseTime = start
		}
		return nil
	})

	for _, table := range r.db.refused {
		meta.Lost(table+" is a view or a virtual table, which is never run, so it was left out and totals may be too low",
			tables.Tally{Count: 1, First: tables.NoOffset})
	}
	if share := float64(r.graphTime) / float64(r.workTime); share >= 0.01 {
		meta.Caveats = append(meta.Caveats, tables.Caveat{
			Code:    codeWholeGraphs.Name,
			Message: fmt.Sprintf("%s of the device's work is CUDA graphs that were traced as a whole, so each replay counts as one kernel", human.Percent(100*share)),
			Hint:    "capture with nsys profile --cuda-graph-trace=node to see the kernels inside them",
		})
	}
	return err
}

// stem returns a file's name or path without the extensions of an export or a report.
func stem(path string) string {
	path = strings.TrimSuffix(path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path))
}
