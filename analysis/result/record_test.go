package result

import (
	"slices"
	"testing"
)

func TestNestedObjectsAreShownAsATree(t *testing.T) {
	value := parseJSON([]byte(`[{"name": "a", "from": [{"name": "b", "from": [{"name": "c"}]}, {"name": "d"}]}, {"name": "e", "args": [{"n": 1}]}]`))
	var got []string
	for _, f := range (Answer{}).fields(0, "trace", value) {
		got = append(got, f.value)
	}
	if want := []string{"a", "└ b", "  └ c", "└ d", "e · args [n 1]"}; !slices.Equal(got, want) {
		t.Errorf("lines = %q, want %q", got, want)
	}
}
