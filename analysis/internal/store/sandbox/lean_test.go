package sandbox

import (
	"testing"

	"veloq-lsp/analysis/internal/relation"
)

func TestALeanViewServesOnlyStatementsThatCannotTell(t *testing.T) {
	query := Query{
		Tables: map[string]relation.SQL{"v": relation.Q("SELECT 'whole' AS form, 7 AS costly, 1 AS last")},
		Lean:   map[string]LeanView{"v": {Select: relation.Q("SELECT 'lean' AS form, 1 AS last"), LeftOut: []string{"costly"}}},
		Limit:  1,
	}
	s := testStore(t)
	for text, want := range map[string]string{
		"SELECT form, count(*) FROM v GROUP BY 1":                      "lean",
		"SELECT w.form FROM v w":                                       "lean",
		"SELECT form FROM v WHERE COSTLY = 7":                          "whole",
		"FROM v":                                                       "whole",
		"SELECT form, COLUMNS('co.*') FROM v":                          "whole",
		"SELECT form, #2 FROM v":                                       "whole",
		"SELECT form, w FROM v w":                                      "whole",
		"SELECT a FROM v w(a, b)":                                      "whole",
		"SELECT a.form FROM v a JOIN v b USING (costly)":               "whole",
		"SELECT form FROM v NATURAL JOIN (SELECT 1 AS last)":           "whole",
		"SELECT form FROM v PIVOT (count(last) FOR last IN (1) ) AS p": "whole",
	} {
		query.Text = text
		if _, rows, err := Run(t.Context(), s, query); err != nil || len(rows) != 1 || rows[0][0] != want {
			t.Errorf("%s: got %v and %v, want the %s view", text, rows, err, want)
		}
	}
}
