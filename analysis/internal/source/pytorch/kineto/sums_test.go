package kineto

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSumsAreTheSameInSeveralTurns(t *testing.T) {
	r := &recording{}
	a, b := r.texts.intern("a"), r.texts.intern("b")
	for i := range int64(100) {
		r.events.add(event{name: a, typ: Operator, duration: 100 - i, self: 1})
		r.events.add(event{name: b, typ: Kernel, duration: 7, self: 7})
		r.events.add(event{name: b, typ: Other, duration: 9})
	}
	r.events.add(event{name: a, typ: Kernel, duration: 3, self: 3})
	want := []SumRow{
		{Name: TextID("a"), Type: int32(Operator), Count: 100, Total: 5050, Min: 1, Max: 100, Self: 100, P50: 50, P95: 95, P99: 99},
		{Name: TextID("b"), Type: int32(Kernel), Count: 100, Total: 700, Min: 7, Max: 7, Self: 700, GPU: 700, P50: 7, P95: 7, P99: 7},
		{Name: TextID("a"), Type: int32(Kernel), Count: 1, Total: 3, Min: 3, Max: 3, Self: 3, GPU: 3, P50: 3, P95: 3, P99: 3},
	}
	defer func(was int64) { heldDurations = was }(heldDurations)
	for _, heldDurations = range []int64{1, 101, 1000} {
		if diff := cmp.Diff(want, r.sumRows()); diff != "" {
			t.Errorf("holding %d: %s", heldDurations, diff)
		}
	}
}
