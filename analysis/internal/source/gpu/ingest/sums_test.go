package ingest

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

func TestSumsAreTheSameInSeveralTurns(t *testing.T) {
	r := &recording{}
	a, b := r.texts.intern("a"), r.texts.intern("b")
	for i := range int64(100) {
		r.events.add(event{name: a, typ: tables.Operator, duration: 100 - i, self: 1})
		r.events.add(event{name: b, typ: tables.Kernel, duration: 7, self: 7})
		r.events.add(event{name: b, typ: tables.Other, duration: 9})
	}
	r.events.add(event{name: a, typ: tables.Kernel, duration: 3, self: 3})
	want := []tables.SumRow{
		{Name: tables.TextID("a"), Type: int32(tables.Operator), Count: 100, Total: 5050, Min: 1, Max: 100, Self: 100, P50: 50, P95: 95, P99: 99},
		{Name: tables.TextID("b"), Type: int32(tables.Kernel), Count: 100, Total: 700, Min: 7, Max: 7, Self: 700, GPU: 700, P50: 7, P95: 7, P99: 7},
		{Name: tables.TextID("a"), Type: int32(tables.Kernel), Count: 1, Total: 3, Min: 3, Max: 3, Self: 3, GPU: 3, P50: 3, P95: 3, P99: 3},
	}
	defer func(was int64) { maxHeldDurations = was }(maxHeldDurations)
	for _, maxHeldDurations = range []int64{1, 101, 1000} {
		if diff := cmp.Diff(want, r.sumRows()); diff != "" {
			t.Errorf("holding %d: %s", maxHeldDurations, diff)
		}
	}
}
