package result

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoFormulaWhereSemicolonsSeparate(t *testing.T) {
	table := &Table{
		Columns: []Column{{Name: "name", Type: Text}, {Name: "shape", Type: JSON}},
		Rows:    [][]any{{"x;=1+1", json.RawMessage(`["y; @SUM(1)"]`)}, {"a;b", nil}},
	}
	var out strings.Builder
	if err := WriteCSV(&out, []Answer{{TracePath: "t;-2", Table: table}}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"# trace=t;'-2\n", `x;'=1+1,"[""y\u003b @SUM(1)""]"`, "\na;b,"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
