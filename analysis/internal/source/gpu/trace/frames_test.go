package trace

import (
	"testing"

	"veloq-lsp/analysis/result"
)

func TestParseFrame(t *testing.T) {
	for name, want := range map[string]result.SourceLine{
		"pkg/model.py(23): forward":        {File: "pkg/model.py", Line: 23, Function: "forward"},
		`C:\Tools (x86)\a.py(7): <lambda>`: {File: `C:\Tools (x86)\a.py`, Line: 7, Function: "<lambda>"},
		"copy(2): old/a.py(7): f":          {File: "copy(2): old/a.py", Line: 7, Function: "f"},
		"a.py(7): f(x): y":                 {File: "a.py", Line: 7, Function: "f(x): y"},
		"<string>(2): __init__":            {},
		"(2): f":                           {},
		"a.py(): f":                        {},
		"a.py(-2): f":                      {},
		"a.py(1234567890): f":              {},
		"a.py(2): ":                        {},
		"2): f":                            {},
		"aten::mm":                         {},
	} {
		if got, ok := ParseFrame(name); got != want || ok != (want.File != "") {
			t.Errorf("%q: got %+v, %t; want %+v", name, got, ok, want)
		}
	}
}
