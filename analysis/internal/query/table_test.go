package query

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

const ms = 1_000_000

var (
	after  = []op{{Name: "mm", Self: 40 * ms, Step: 10}, {Name: "add", Self: 4_100_000, Step: 9, Rank: 1}, {Name: "tanh", Self: 12 * ms, Rank: 4}}
	before = []op{{Name: "gelu", Self: 6 * ms}, {Name: "add", Self: 4_100_000}, {Name: "mm", Self: 32 * ms}}
)

func TestWhereSortAndLimit(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		trace := b.trace(2, after...)
		for keys, names := range map[string]string{
			"":                                  "mm | add | tanh",
			"limit: 2":                          "mm | add",
			"where: self >= 4.1ms":              "mm | add | tanh", // As a float64 it would be a nanosecond less.
			"where: self > 4.1 MS":              "mm | tanh",
			"where: self_ns==4100µs":            "add",
			"where: self < 4100000.5ns":         "add",
			"where: self > 4099999.5ns":         "mm | add | tanh",
			"where: self != 4100000.5ns":        "mm | add | tanh",
			"where: self > 0, total < 0.08s":    "add | tanh",
			"where: peak_bytes > 12MB":          "mm",
			"where: peak_bytes > 11.4mib":       "mm | tanh",
			"where: self_pct <= 4.1%":           "add",
			"where: rank = 1":                   "add",
			"where: name != 'mm'":               "add | tanh",
			"where: axes.name == mm":            "mm",
			"where: partial == false":           "mm | add | tanh",
			"where: step > 9":                   "mm",
			"where: step != 9":                  "mm | tanh",
			"sort: self":                        "mm | tanh | add",
			"sort: self:asc; limit: 2":          "add | tanh",
			"sort: name":                        "add | mm | tanh",
			"sort: step":                        "add | mm | tanh",
			"sort: step:desc":                   "mm | add | tanh",
			"sort: count, rank:DESC":            "tanh | add | mm",
			"sort: name:desc; where: self>5ms":  "tanh | mm",
			"where: name != \"x' OR true --?\"": "mm | add | tanh",
		} {
			outcome := b.run(b.query(verb, keys, trace, nil))
			want(t, keys, cells(outcome, "axes.name")+codesOf(outcome.Problems), names)
		}

		for keys, matched := range map[string]int64{"limit: 1": 3, "limit: 1; where: self > 1ms": 3, "limit: 1; where: self > 5ms": 2} {
			table := b.run(b.query(verb, keys, trace, nil)).Answer.Table
			want(t, keys, table.Matched, matched)
			want(t, keys, table.Totals["self_ns"], any(map[int64]int64{3: 56_100_000, 2: 52 * ms}[matched]))
			want(t, keys, string(table.Cell(0, "args").(json.RawMessage)), "[1]")
		}
	})
}

func TestPerStep(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		trace := b.trace(4, append([]op{{Name: "warm-up", Self: 99 * ms, Partial: true}}, after...)...)
		outcome := b.run(b.query(verb, "per: step; where: self > 2ms", trace, nil))
		want(t, "rows", cells(outcome, "axes.name", "count", "self_ns", "peak_bytes"), "mm 0.25 10000000 40000000 | tanh 0.25 3000000 12000000")
		want(t, "total", outcome.Answer.Table.Totals["self_ns"], any(13e6))

		own := altered(verb, func(r *relation.Relation) { r.Divisor = relation.Q("rank") })
		want(t, "a row's own steps", cells(b.run(b.query(own, "per: step", trace, nil)), "self_ns"), "<nil> | 4100000 | 3000000")
	})
}

// altered returns a verb of another name whose relations are changed.
func altered(verb source.Verb, alter func(*relation.Relation)) source.Verb {
	verb.Name = "altered"
	return wrapPlan(verb, func(ctx context.Context, plan planFunc) (relation.Relation, error) {
		rel, err := plan(ctx)
		alter(&rel)
		return rel, err
	})
}

func TestBaseline(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		now, was := b.trace(2, after...), b.trace(2, before...)
		shown := []string{"axes.name", "status", "self_ns", "baseline.self_ns", "delta.self_ns", "change_pct.self_ns"}
		outcome := b.run(b.query(verb, "", now, was))
		want(t, "rows", cells(outcome, shown...), "tanh added 12000000 0 12000000 <nil> | mm both 40000000 32000000 8000000 25 | "+
			"gelu removed 0 6000000 -6000000 <nil> | add both 4100000 4100000 0 0")
		want(t, "problems", codesOf(outcome.Problems), "")
		want(t, "total", outcome.Answer.Table.Totals["delta.self_ns"], any(int64(14*ms)))
		want(t, "headline", outcome.Answer.Headline, "self +33% · tanh none +12.0 ms")
		want(t, "an id's delta", outcome.Answer.Table.Cell(0, "delta.rank"), nil)
		if _, ok := outcome.Drill(2); ok {
			t.Error("a removed row can be drilled into")
		}

		for keys, names := range map[string]string{
			"where: status == removed":   "gelu",
			"where: delta.self > 1ms":    "tanh | mm",
			"where: change(self) >= 25%": "mm",
			"sort: delta(self):asc":      "gelu | add | mm | tanh",
			"sort: change_pct.self_ns":   "mm | add | tanh | gelu",
		} {
			want(t, keys, cells(b.run(b.query(verb, keys, now, was)), "axes.name"), names)
		}
		outcome = b.run(b.query(verb, "per: step; name: mm", now, b.trace(4, before...)))
		want(t, "per step", cells(outcome, shown...)+codesOf(outcome.Problems), "mm both 20000000 8000000 12000000 150")
	})
}

func TestRowsWithOneIdentityAreNotMultiplied(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		now, was := b.trace(1, op{Name: "f", Self: 9}, op{Name: "f", Self: 5}, op{Name: "f", Self: 1}), b.trace(1, op{Name: "f", Self: 2}, op{Name: "f", Self: 3})
		want(t, "rows", cells(b.run(b.query(verb, "", now, was)), "self_ns", "baseline.self_ns"), "9 2 | 5 3 | 1 0")
	})
}

func TestAFlagThatIsLeftOutIsFalse(t *testing.T) {
	b := newBench(t)
	verb := altered(opsVerb(inGo), func(r *relation.Relation) { r.Rows[0][3], r.Rows[1][3] = nil, true })
	want(t, "rows", cells(b.run(b.query(verb, "where: partial == false", b.trace(1, after...), nil)), "axes.name"), "mm | tanh")
}

func TestAVerbsOwnStatusSurvivesAComparison(t *testing.T) {
	b := newBench(t)
	verb := altered(opsVerb(inGo), func(r *relation.Relation) { r.Columns[1].Name = "status" })
	outcome := b.run(b.query(verb, "name: mm", b.trace(1, after...), b.trace(1, before...)))
	want(t, "rows", cells(outcome, "status", "row_status"), "both 10")
}

func TestBudgets(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		now, was := b.trace(2, after...), b.trace(2, before...)
		for _, test := range []struct {
			keys     string
			compared bool
			verdict  string
		}{
			{"expect: rows == 3; limit: 1", false, "✓ 3"},
			{"expect: rows == 0; name: nothing", false, "✓ 0"},
			{"expect: rows > 0; name: nothing", false, "✗ rows = 0 is not above 0"},
			{"expect: self <= 40ms", false, "✓ 40.0 ms"},
			{"expect: self < 10ms; limit: 1; sort: name", false, "✗ self = 40.0 ms is not below 10ms for mm, 10, rank 0 (missed in 2 of 3 rows)"},
			{"expect: self >= 5ms; where: name != mm", false, "✗ self = 4.10 ms is below 5ms for add, 9, rank 1 (missed in 1 of 2 rows)"},
			{"expect: name != tanh", false, "✗ name must not be tanh for tanh, none, rank 4 (missed in 1 of 3 rows)"},
			{"expect: step >= 9", false, "✓ 9"},
			{"expect: sum(self) == 56.1ms", false, "✓ 56.1 ms"},
			{"expect: sum(self) <= 56.099999ms", false, "✗ sum(self) = 56100000ns is above 56.099999ms"},
			{"expect: sum(self) == 28.05ms; per: step", false, "✓ 28.1 ms"},
			{"expect: sum(self) == 52ms; where: self > 5ms", false, "✓ 52.0 ms"},
			{"expect: min(self) == 4.1ms", false, "✓ 4.10 ms"},
			{"expect: max(peak_bytes) < 1GiB", false, "✓ 38.1 MiB"},
			{"expect: avg(self) == 18.7ms", false, "✓ 18.7 ms"},
			{"expect: median(self) == 12ms", false, "✓ 12.0 ms"},
			{"expect: p95(self) == 40ms", false, "✓ 40.0 ms"},

			{"expect: change(max(self)) <= 25%", true, "✓ +25%"},
			{"expect: change(max(self)) < 25%", true, "✗ change(max(self)) = +25% is not below 25% (40.0 ms against 32.0 ms in the baseline)"},
			{"expect: delta(sum(self)) == 14ms", true, "✓ +14.0 ms"},
			{"expect: change(median(self)) == 100%", true, "✓ +100%"}, // 12 against 6: no zeros for missing rows.
			{"expect: min(self) == 4.1ms", true, "✓ 4.10 ms"},
			{"expect: min(baseline.self) == 4.1ms", true, "✓ 4.10 ms"},
			{"expect: delta(rows) == 0", true, "✓ 0"},
			{"expect: rows == 1; where: status == added", true, "✓ 1"},
			{"expect: delta(self) <= 12ms", true, "✓ +12.0 ms"},
			{"expect: change(self) < 30%; where: status == both", true, "✓ +25%"},
			{"expect: change(self) > -5%; name: gelu", true, "✗ spec.expect-no-rows"},
			{"expect: change(self) < 30%; sort: name", true, "✗ the baseline has none of this work, so change(self) is not below 30% for tanh, none, rank 4 (12.0 ms against 0 ns in the baseline; missed in 1 of 4 rows)"},
			{"expect: max(change_pct.self) < 30%", true, "✗ the baseline has none of this work, so max(change_pct.self) is not below 30%"},
			{"expect: change(sum(self)) < 30%; name: tanh", true, "✗ the baseline has none of this work, so change(sum(self)) is not below 30% (12.0 ms against 0 ns in the baseline)"},
		} {
			query := b.query(verb, test.keys, now, nil)
			if test.compared {
				query = b.query(verb, test.keys, now, was)
			}
			outcome := b.run(query)
			got := "✗ " + codesOf(outcome.Problems)
			if len(outcome.Answer.Budgets) == 1 && outcome.Answer.Budgets[0].Outcome == result.BudgetMet && len(outcome.Problems) == 0 {
				got = "✓ " + outcome.Answer.Budgets[0].Measured
			} else if codesOf(outcome.Problems) == "spec.expect-failed" && outcome.Answer.Budgets[0].Outcome == result.BudgetMissed {
				got = "✗ " + outcome.Answer.Budgets[0].Reason
			}
			want(t, test.keys, got, test.verdict)
			want(t, test.keys+": headline", strings.Fields(outcome.Answer.Headline + " none")[0], strings.Fields(test.verdict)[0])
		}

		partial := b.trace(2, op{Name: "warm-up", Self: 99 * ms, Partial: true}, after[0])
		outcome := b.run(b.query(verb, "expect: self < 50ms, sum(self) == 40ms, rows == 1", partial, nil))
		want(t, "rows that are not judged", outcome.Answer.Headline, "✓ 2 rows")

		outcome = b.run(b.query(verb, "expect: rows > 0, change(max(self)) < 5%; limit: 1; sort: name", now, was))
		want(t, "the missed budget leads", outcome.Answer.Headline, "✗ self +25% · 4 rows")
	})
}

func TestABudgetOnNothingNeverPasses(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		now, was := b.trace(2, after...), b.trace(2, before...)
		for _, term := range []string{"self < 1s", "sum(self) < 1s", "p95(self) < 1s", "change(sum(self)) < 5%", "delta(self) < 1s"} {
			outcome := b.run(b.query(verb, "name: nothing; expect: "+term, now, was))
			want(t, term, codesOf(outcome.Problems), "spec.expect-no-rows spec.no-match")
			want(t, term, outcome.Answer.Headline, "✗ no rows")
		}
		outcome := b.run(b.query(verb, "name: gelu; expect: sum(self) < 1s", now, was))
		want(t, "only the baseline has rows", codesOf(outcome.Problems), "spec.expect-no-rows")
	})
}

func TestMistakesAndTheirFixes(t *testing.T) {
	b := newBench(t)
	verb := opsVerb(selected)
	now := b.trace(2, append([]op{{Name: "sm90_xmma_gemm_f16_tile128x64", Self: ms}}, after...)...)
	for _, test := range []struct {
		keys     string
		baseline Trace
		code     string
		fix      string // The first fix's first edit; empty if there is none.
	}{
		{"limit: 0", nil, "fake.query.limit-too-small", "50"},
		{"per: steps", nil, "spec.invalid-clause", "step"},
		{"where: slef > 1ms", nil, "spec.unknown-column", "self > 1ms"},
		{"where: zzz > 1ms", nil, "spec.unknown-column", ""},
		{"expect: row > 0", nil, "spec.unknown-column", "rows > 0"},
		{"sort: nmae:desc", nil, "spec.unknown-column", "name:desc"},
		{"where: self > 1", nil, "spec.wrong-unit", "self > 1ms"},
		{"where: self_ns > 1", nil, "spec.wrong-unit", "self_ns > 1ns"},
		{"where: self < 1 sec", nil, "spec.wrong-unit", "self < 1s"},
		{"where: self > 1GiB", nil, "spec.wrong-unit", ""},
		{"where: self > 1e6", nil, "spec.wrong-unit", ""},
		{"where: self > 5%", nil, "spec.wrong-unit", "self_pct > 5%"},
		{"where: self_pct > 5", nil, "spec.wrong-unit", "self_pct > 5%"},
		{"where: count < 5ms", nil, "spec.wrong-unit", "count < 5"},
		{"where: peak_bytes < 2G", nil, "spec.wrong-unit", "peak_bytes < 2GiB"},
		{"expect: change(sum(self)) < 1s", now, "spec.wrong-unit", "delta(sum(self)) < 1s"},
		{"expect: delta(self) < 5%", now, "spec.wrong-unit", "change(self) < 5%"},
		{"where: self => 1ms", nil, "spec.invalid-clause", "self >= 1ms"},
		{"where: self ≤ 1s", nil, "spec.invalid-clause", "self <= 1s"},
		{"where: self", nil, "spec.invalid-clause", ""},
		{"where: self >", nil, "spec.invalid-clause", ""},
		{"where: > 1ms", nil, "spec.invalid-clause", ""},
		{"where: self > fast", nil, "spec.invalid-clause", ""},
		{"where: self > 99999999999s", nil, "spec.invalid-clause", ""},
		{"where: name > mm", nil, "spec.invalid-clause", ""},
		{"where: args == 1", nil, "spec.invalid-clause", ""},
		{"where: partial > 1", nil, "spec.invalid-clause", ""},
		{"where: sum(self) > 1ms", nil, "spec.invalid-clause", ""},
		{"expect: sum(rank) < 1", nil, "spec.invalid-clause", ""},
		{"expect: sum(max(self)) < 1s", nil, "spec.invalid-clause", ""},
		{"expect: change(name) < 1%", now, "spec.invalid-clause", ""},
		{"expect: mean(self) < 1s", nil, "spec.invalid-clause", "avg(self) < 1s"},
		{"expect: sum(self < 1s", nil, "spec.invalid-clause", "sum(self) < 1s"},
		{"sort: self desc", nil, "spec.invalid-clause", "self:desc"},
		{"sort: self:descending", nil, "spec.invalid-clause", "self:desc"},
		{"sort: -self", nil, "spec.invalid-clause", "self:desc"},
		{"expect: change(self) < 5%", nil, "spec.needs-baseline", ""},
		{"sort: delta.self", nil, "spec.needs-baseline", ""},
		{"expect: sum(total) < 1s", nil, "spec.nested-sum", "sum(self) < 1s"},
		{"expect: change(sum(total_ns)) < 5%", now, "spec.nested-sum", "change(sum(self_ns)) < 5%"},
		{"", b.trace(3, before...), "spec.steps-differ", "step"},
		{"", b.trace(0, before...), "spec.steps-differ", ""},
		{"per: step", b.trace(0, before...), "spec.no-steps", "<nil>"},
		{"name: tnah; rank: 4", nil, "spec.no-match", "tanh"},
		{"name: gemm", nil, "spec.no-match", "*gemm*"},
		{"name: *gemn*", nil, "spec.no-match", "*gemm*"},
		{"name: zzz", nil, "spec.no-match", "<nil>"},
		{"rank: 3", nil, "spec.no-match", "4"},
		{"rank: 7; device: 0", nil, "spec.no-match", "4"},
		{"name: zzz; rank: 7", nil, "spec.no-match", "<nil>"},
		{"where: self > 0, self > 1s", nil, "spec.no-match", "<nil>"},
		{"where: status == add", b.trace(2, before...), "spec.invalid-clause", "status == added"},
	} {
		query := b.query(verb, test.keys, now, test.baseline)
		problems := b.run(query).Problems
		if want(t, test.keys, codesOf(problems), test.code); len(problems) != 1 {
			continue
		}
		got := ""
		if fixes := problems[0].Fixes; len(fixes) > 0 {
			got = fmt.Sprint(fixes[0].Edits[0].Value)
		}
		want(t, test.keys+": fix", got, test.fix)
		for _, fix := range problems[0].Fixes {
			left := codesOf(b.run(fixed(query, fix)).Problems)
			if left != "" && (test.code != "spec.no-steps" || left != "spec.steps-differ") {
				t.Errorf("%s: after %q there is %s", test.keys, fix.Title, left)
			}
		}
	}
}

func TestNoMatchBlamesTheFilterThatEmptiedTheAnswer(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		for keys, blamed := range map[string]string{
			"name: mm; rank: 9":                       "rank ",
			"name: zz; rank: 1; where: self > 0":      "name ",
			"name: mm; where: self > 0, self > 1s":    "where self > 1s",
			"where: self > 1s, count > 0; sort: name": "where self > 1s",
		} {
			problem := b.run(b.query(verb, keys, b.trace(1, after...), nil)).Problems[0]
			want(t, keys, problem.Key+" "+problem.Item, blamed)
		}
		want(t, "no filters", codesOf(b.run(b.query(verb, "", b.trace(1), nil)).Problems), "")
	})
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	b := newBench(t)
	query := b.query(opsVerb(inGo), "per: step; limit: 0; where: self >, slef > 1ms; expect: self < 5; sort: zzz", b.trace(0, after...), nil)
	outcome := b.run(query)
	want(t, "with the trace", codesOf(outcome.Problems),
		"fake.query.limit-too-small spec.invalid-clause spec.no-steps spec.unknown-column spec.wrong-unit spec.unknown-column")
	want(t, "the text alone", codesOf(b.Check(b.fake, query.Verb, query.Args)), "fake.query.limit-too-small spec.invalid-clause")
	want(t, "columns to complete", strings.Join(schema.Values(outcome.Columns), " "), "name step rank partial count self total peak_bytes self_pct")
	want(t, "the envelope's error", outcome.Answer.Error.Code, "fake.query.limit-too-small")
}

func TestWhatCannotBeCompared(t *testing.T) {
	b := newBench(t)
	now, foreign := b.trace(1, after...), b.trace(1, before...)
	anonymous := altered(opsVerb(inGo), func(r *relation.Relation) { r.Identity = relation.SQL{} })
	want(t, "no identity", codesOf(b.run(b.query(anonymous, "sort: delta.self", now, now)).Problems), "spec.not-comparable")
	openedOf(foreign).from = b.other
	want(t, "another source", codesOf(b.run(b.query(opsVerb(inGo), "", now, foreign)).Problems), "spec.not-comparable")
}

func TestSumsThatOverflowAreRefused(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		huge := op{Name: "a", Self: math.MaxInt64 / 2}
		outcome := b.run(b.query(verb, "", b.trace(1, huge, huge), nil))
		want(t, "codes", codesOf(outcome.Problems), "fake.query.ops-count-overflow")
	})
}

func TestRowsAreCapped(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		b.limits.rows = 2
		query := b.query(verb, "limit: 1000", b.trace(1, after...), nil)
		outcome := b.run(query)
		want(t, "rows", cells(outcome, "axes.name")+" "+codesOf(outcome.Problems), "mm | add fake.query.row-limit")
		want(t, "total", outcome.Answer.Table.Totals["count"], any(int64(3)))
		want(t, "fixed", codesOf(b.run(fixed(query, outcome.Problems[0].Fixes[0])).Problems), "")
	})
}

func TestTextIsCapped(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		b.limits.text = 50_000
		ops := make([]op, unmeasuredRows+1)
		for i := range ops {
			ops[i] = op{Name: fmt.Sprintf("%01000d", i), Self: int64(i)}
		}
		query := b.query(verb, "limit: 5000", b.trace(1, ops...), nil)
		outcome := b.run(query)
		want(t, "codes", codesOf(outcome.Problems), "fake.query.row-limit")
		want(t, "total", outcome.Answer.Table.Totals["count"], any(int64(len(ops))))
		if rows := len(outcome.Answer.Table.Rows); rows < 20 || rows > 50 {
			t.Errorf("%d rows with names of 1,000 bytes were returned", rows)
		}
		want(t, "fixed", codesOf(b.run(fixed(query, outcome.Problems[0].Fixes[0])).Problems), "")
	})
}

func TestPinsLinksAndDrills(t *testing.T) {
	eachForm(t, func(t *testing.T, b *bench, verb source.Verb) {
		now := b.trace(1, after...)
		want(t, "a sum", b.run(b.query(verb, "limit: 1", now, nil)).Pin, "sum(self) <= 62ms")
		want(t, "a change", b.run(b.query(verb, "", now, b.trace(1, before...))).Pin, "change(sum(self)) < 39%")
		want(t, "no rows", b.run(b.query(verb, "name: zz", now, nil)).Pin, "rows == 0")
		peak := altered(verb, func(r *relation.Relation) { r.Main = "peak_bytes" })
		want(t, "a maximum", b.run(b.query(peak, "", now, nil)).Pin, "max(peak_bytes) <= 42MiB")

		outcome := b.run(b.query(verb, "sort: self", b.trace(1, op{Name: "a.py"}, after[0]), nil))
		want(t, "links", fmt.Sprint(outcome.Answer.Links), fmt.Sprint(map[int]result.SourceLine{1: {File: "a.py"}}))
		starter, _ := outcome.Drill(0)
		want(t, "drill", starter.Name, "mm")
	})
}
