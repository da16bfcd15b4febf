package presorted

import (
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

func TestSortIsAStableSort(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var list []int
		for _, run := range rapid.SliceOf(rapid.SliceOf(rapid.IntRange(0, 999))).Draw(t, "runs") {
			list = append(list, slices.Sorted(slices.Values(run))...)
		}
		byTens := func(a, b int) int { return a/10 - b/10 }
		want := slices.SortedStableFunc(slices.Values(list), byTens)
		if Sort(list, byTens); !slices.Equal(list, want) {
			t.Fatalf("got %v, want %v", list, want)
		}
	})
}

func TestAHintFindsWhatABinarySearchDoes(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var hint Hint
		for range 5 {
			n, first := rapid.IntRange(0, 200).Draw(t, "n"), rapid.IntRange(0, 210).Draw(t, "first")
			list := make([]bool, n)
			for i := first; i < n; i++ {
				list[i] = true
			}
			after := func(i int) bool { return list[i] }
			if got, want := hint.Search(n, after), sort.Search(n, after); got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
	})
}
