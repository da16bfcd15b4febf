package lsp

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestForTerminal(t *testing.T) {
	got := forTerminal(`**a\_b\_c \_\_d\_\_**

| name | total | |
|:--|--:|:--|
| [f\_g \[1\]](file:///m.py#L3) | 12 ms | ` + "`██`" + ` |
| a\|b ` + "\\`\\`\\`" + ` \*\* | 1 µs |  |

2 of 9 rows`)
	want := `**a_b_c \_\_d\_\_**

` + "````text" + `
name        total
f_g [1]     12 ms  ██
a|b ` + "```" + ` **   1 µs
` + "````" + `

2 of 9 rows`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
