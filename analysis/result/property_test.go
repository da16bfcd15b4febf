package result

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

// The sql verb can return any table at all.
func TestAnyTableIsRendered(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "b_ns", "a.b", "axes.name", "delta.a", "change_pct.a", "status", "", "\x1b|"})
	cell := rapid.SampledFrom([]any{
		nil, true, "", "\x1b[2J\r\xff", strings.Repeat("漢/", 99), int64(0), int64(-7), int64(math.MaxInt64), int64(math.MinInt64),
		0.5, -1e300, math.MaxFloat64, math.NaN(), math.Inf(1), json.RawMessage(`[{"a": null}, 1, "` + strings.Repeat(`\u001b`, 99) + `"]`),
	})
	testenv.Property(t, func(t *rapid.T) {
		table := &Table{Main: name.Draw(t, "main"), Chart: Chart{
			Kind:   rapid.SampledFrom([]ChartKind{"", Stacked, Series, Flame, Capacity}).Draw(t, "chart"),
			Labels: rapid.SliceOfN(name, 0, 3).Draw(t, "labels"), Values: rapid.SliceOfN(name, 0, 3).Draw(t, "values"),
		}}
		for _, name := range rapid.SliceOfN(name, 0, 12).Draw(t, "columns") {
			typ := rapid.SampledFrom([]Type{Text, Boolean, JSON, ID, Number, Duration, Timestamp, Bytes, Percent}).Draw(t, "type")
			table.Columns = append(table.Columns, Column{Name: name, Type: typ})
		}
		table.Rows = rapid.SliceOfN(rapid.SliceOfN(cell, len(table.Columns), len(table.Columns)), 0, 4).Draw(t, "rows")
		answers := []Answer{{Table: table}}
		layout := Layout{Width: rapid.IntRange(0, 130).Draw(t, "width"), Rows: rapid.IntRange(0, 3).Draw(t, "shown")}

		var out, envelope strings.Builder
		err := errors.Join(WriteText(&out, answers, layout), WriteMarkdown(&out, answers, layout), WriteCSV(&out, answers), WriteEnvelope(&envelope, answers[0]))
		if err != nil || !json.Valid([]byte(envelope.String())) || strings.ContainsAny(out.String()+envelope.String(), "\x1b\r") {
			t.Fatalf("%v\n%q\n%q", err, &out, &envelope)
		}
	})
}
