package query

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/testenv"
)

func drawOps(t *rapid.T, label string) []op {
	one := rapid.Custom(func(t *rapid.T) op {
		return op{Name: rapid.StringMatching(`[a-c'"?][a-c]?`).Draw(t, "name"), Self: rapid.Int64Range(0, 1e12).Draw(t, "self")}
	})
	return rapid.SliceOfNDistinct(one, 1, 8, func(o op) string { return o.Name }).Draw(t, label)
}

func drawVerb(t *rapid.T) source.Verb {
	return opsVerb(rapid.SampledFrom([]form{inGo, selected, finished}).Draw(t, "form"))
}

func TestATraceAgainstItselfHasNoChange(t *testing.T) {
	b := newBench(t)
	testenv.Property(t, func(t *rapid.T) {
		ops, steps := drawOps(t, "ops"), rapid.Int64Range(1, 7).Draw(t, "steps")
		shuffled := rapid.Permutation(ops).Draw(t, "shuffled")
		keys := rapid.SampledFrom([]string{"", "per: step; "}).Draw(t, "per") +
			"expect: status == both, delta(self) == 0, change(self) == 0, change(median(total)) == 0, change(sum(self)) == 0, change(avg(self)) == 0"
		outcome := b.run(b.query(drawVerb(t), keys, b.trace(steps, ops...), b.trace(steps, shuffled...)))
		if outcome.Answer.Headline != "✓ self 0% · "+human.Plural(len(ops), "row") {
			t.Fatalf("%s: %v", outcome.Answer.Headline, outcome.Problems)
		}
	})
}

func TestDeltasSumToTheWholeAndPinsHold(t *testing.T) {
	b := newBench(t)
	testenv.Property(t, func(t *rapid.T) {
		now, was, verb := drawOps(t, "now"), drawOps(t, "was"), drawVerb(t)
		var delta int64
		for i, o := range slices.Concat(now, was) {
			if i >= len(now) {
				o.Self = -o.Self
			}
			delta += o.Self
		}
		query := b.query(verb, "limit: 1", b.trace(1, now...), b.trace(1, was...))
		if got := b.run(query).Answer.Table.Totals["delta.self_ns"]; got != delta {
			t.Fatalf("the deltas sum to %v, want %d", got, delta)
		}
		if rapid.Bool().Draw(t, "alone") {
			query = b.query(verb, "limit: 1", query.Trace, nil)
		}
		pin := b.run(query).Pin
		if outcome := b.run(fixed(query, source.Fix{Edits: []source.KeyEdit{source.Set(clause.Expect, []string{pin})}})); len(outcome.Problems) > 0 {
			t.Fatalf("%s: %v", pin, outcome.Problems)
		}
	})
}

func TestWhereIsExact(t *testing.T) {
	b := newBench(t)
	testenv.Property(t, func(t *rapid.T) {
		// Beyond 2^53, where a float64 would take neighbours for equal.
		self := rapid.Int64Range(-1<<61, 1<<61).Draw(t, "self")
		tenths := rapid.Int64Range(-15, 15).Draw(t, "tenths of a nanosecond")
		operator := rapid.SampledFrom([]string{"<", "<=", ">", ">=", "==", "!="}).Draw(t, "operator")
		bound := new(big.Rat).Add(big.NewRat(self, 1e9), big.NewRat(tenths, 1e10))
		keys := fmt.Sprintf("expect: rows >= 0; where: self %s %ss", operator, bound.FloatString(10))
		meets := map[string]bool{"<": tenths > 0, "<=": tenths >= 0, ">": tenths < 0, ">=": tenths <= 0, "==": tenths == 0, "!=": tenths != 0}
		outcome := b.run(b.query(opsVerb(selected), keys, b.trace(1, op{Name: "a", Self: self}), nil))
		if got := cells(outcome, "axes.name"); (got == "a") != meets[operator] || len(outcome.Problems) > 0 {
			t.Fatalf("%d with %s gives %q", self, keys, got)
		}
	})
}

// FuzzClause checks that any item gets an answer or a diagnostic about itself: never a panic, and never an error from DuckDB.
func FuzzClause(f *testing.F) {
	for i, item := range []string{
		"self > 1.5 ms", "change(max(self)) < 5%", "name:desc", `"axes.name" == 'a'`, "delta(rows) != -.5", "-step", "min(step) ≥ 2",
		"peak_bytes<2G", `" > 1`, "max(change(count)) <= 0", "delta(max(rank)) > 1", "partial == TRUE", "name == \x00\xff", "step == 1",
	} {
		for key := range uint8(3) {
			f.Add(item, key, i%2 == 1)
		}
	}
	b := newBench(f)
	now, was := b.trace(2, after...), b.trace(2, before...)
	f.Fuzz(func(t *testing.T, item string, which uint8, compared bool) {
		if item = strings.TrimSpace(item); item == "" {
			return
		}
		key := []string{clause.Where, clause.Expect, clause.Sort}[which%3]
		query := Query{Source: b.fake, Verb: opsVerb(selected), Args: schema.Args{key: []string{item}}, Trace: now}
		if compared {
			query.Args[keyBaseline], query.Baseline = "before", was
		}
		outcome, err := b.Run(t.Context(), query)
		must(t, err)
		for _, problem := range outcome.Problems {
			if !strings.HasPrefix(problem.Code, "spec.") || problem.Key != key || problem.Item != item {
				t.Fatalf("%s: %q gives %+v", key, item, problem.Note)
			}
		}
	})
}

func FuzzLiteral(f *testing.F) {
	for _, text := range []string{"4.1ms", "-.5 US", "9223372036854775807ns", "9223372036.854775808s", "1..2s", "+", "0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ns, err := source.ParseDuration(text)
		literal := clause.ParseLiteral(text)
		exact, ok := literal.Value(result.Duration)
		if err != nil || !ok {
			return
		}
		// The standard library's reading of the digits is the reference.
		reference, _ := new(big.Rat).SetString(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), literal.Unit)))
		lost := new(big.Rat).Sub(exact, big.NewRat(ns, 1))
		if reference == nil || reference.Cmp(literal.Number) != 0 || lost.Sign() == -exact.Sign() && lost.Sign() != 0 || lost.Abs(lost).Cmp(big.NewRat(1, 1)) >= 0 {
			t.Fatalf("%q is %v, cut to %d; its digits are %v", text, exact, ns, reference)
		}
	})
}
