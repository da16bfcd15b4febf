package main

import (
	"encoding/json"
	"fmt"
)

// kernels is the answer on which all tools must agree before their times count: the calls and time of each kernel.
type kernels map[string]kernel

type kernel struct {
	Count int64 `json:"count"`
	Total int64 `json:"total_ns"`
}

func (k kernels) add(more kernels, times int64) {
	for name, m := range more {
		k[name] = kernel{k[name].Count + m.Count*times, k[name].Total + m.Total*times}
	}
}

// kernelQuery is the flags of stats that give kernels.
var kernelQuery = []string{"--type", "kernel", "--all-ranks", "--limit", "100000"}

// agree checks an envelope of stats. A tool that reads durations as floats may be a nanosecond off in each.
func (k kernels) agree(envelope []byte) error {
	var answer struct {
		Data struct {
			Rows []struct {
				Axes struct{ Name string }
				kernel
			}
		}
	}
	if err := json.Unmarshal(envelope, &answer); err != nil {
		return fmt.Errorf("reading the answer: %w", err)
	}
	if len(answer.Data.Rows) != len(k) {
		return fmt.Errorf("the answer has %d kernel names, and the trace %d", len(answer.Data.Rows), len(k))
	}
	for _, row := range answer.Data.Rows {
		want := k[row.Axes.Name]
		if row.Count != want.Count || max(row.Total-want.Total, want.Total-row.Total) > want.Count {
			return fmt.Errorf("the answer has %+v for %.60q, and the trace %+v", row.kernel, row.Axes.Name, want)
		}
	}
	return nil
}

func (k kernels) count() (calls int64) {
	for _, each := range k {
		calls += each.Count
	}
	return calls
}
