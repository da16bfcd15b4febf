package spelling

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"name", "name-regex", "group-by", "kernel", "rank", "all-ranks"}
	for word, want := range map[string]string{
		"nmae": "name", "Group_By": "group-by", "kernels": "kernel", "regex": "name-regex",
		"ranks": "rank", "banana": "", "": "",
	} {
		if got, ok := Nearest(word, candidates); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
