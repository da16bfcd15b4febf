package spread

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOf(t *testing.T) {
	for _, c := range []struct {
		values []float64
		want   Spread
	}{
		{[]float64{7}, Spread{}},
		{[]float64{50, 51, 10, 52, 53, 54, 99, 55, 56}, Spread{Least: 2, Median: 4, Most: 6, Outliers: []int{6, 2}}},
		{[]float64{50, 50, 50, 50, 50, 50, 50, 50, 50.5}, Spread{Median: 4, Most: 8}},
		{[]float64{10, 90, 10, 90, 10, 90, 10, 90}, Spread{Median: 6, Most: 7}}, // Two stages of a pipeline have no outliers.
	} {
		if diff := cmp.Diff(c.want, Of(c.values, 1)); diff != "" {
			t.Errorf("%v: %s", c.values, diff)
		}
	}
}
