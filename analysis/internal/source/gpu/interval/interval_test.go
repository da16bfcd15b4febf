package interval

import (
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

func TestUnionLengthCountsEachInstantOnce(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var intervals []Interval
		covered := map[int64]bool{}
		for range rapid.IntRange(0, 12).Draw(t, "intervals") {
			start := rapid.Int64Range(-20, 20).Draw(t, "start")
			end := start + rapid.Int64Range(0, 10).Draw(t, "length")
			intervals = append(intervals, Interval{start, end})
			for instant := start; instant < end; instant++ {
				covered[instant] = true
			}
		}
		if got := UnionLength(intervals); got != int64(len(covered)) {
			t.Errorf("got %d, want %d", got, len(covered))
		}
	})
}
