package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/result"
)

// smallModel has 4 layers with 4 KV heads of 128, so a token takes 8 KiB. Its weights take 159 MiB.
const smallModel = `{"model_type": "qwen3", "head_dim": 128, "hidden_size": 1024, "intermediate_size": 4096, "max_position_embeddings": 100000,
	"num_attention_heads": 8, "num_hidden_layers": 4, "num_key_value_heads": 4, "vocab_size": 10000}`

// hintOn returns the hints of the first line that holds a text.
func hintOn(outcome documenttest.Outcome, text string) (labels string) {
	start := strings.Index(outcome.File.Text, text)
	for _, hint := range outcome.Hints {
		if hint.Offset == start+strings.Index(outcome.File.Text[start:], "\n") {
			labels += hint.Label
		}
	}
	return labels
}

func answerNamed(t *testing.T, outcome documenttest.Outcome, name string) result.Answer {
	t.Helper()
	i := slices.IndexFunc(outcome.Answers, func(a result.Answer) bool { return a.Name == name })
	if i < 0 {
		t.Fatalf("there is no answer %s", name)
	}
	return outcome.Answers[i]
}

func TestEveryFixForDoesNotFitLeavesAPlanThatFits(t *testing.T) {
	sliding := replaced(t, smallModel, `"qwen3"`, `"mistral", "sliding_window": 4096`)
	const fewer, shorter, asInt8, asFP8, spread = "Lower the ceiling", "Shorten the context", "Keep the KV cache as int8", "Keep the KV cache as fp8", "Spread the model"
	for _, test := range []struct {
		name, config string
		choices      Choices
		line         string // That of the diagnostic.
		titles       []string
	}{
		{"too many sequences", smallModel, Choices{Memory: "1GiB", Sequences: 16}, "  sequences:", []string{fewer, shorter, asInt8, asFP8, spread + " over 2 "}},
		{"far too many", smallModel, Choices{Memory: "1GiB", Sequences: 5000}, "  sequences:", []string{fewer, asInt8 + ", for", asFP8 + ", for", spread + " over 2 devices, for"}},
		{"no whole sequence", smallModel, Choices{Memory: "512MiB", Context: 100_000, Sequences: 2}, "  sequences:", []string{shorter, shorter, spread + " over 4 "}},
		{"not the weights", smallModel, Choices{Memory: "150MiB", Sequences: 1}, "  memory:", []string{spread + " over 4 "}},
		{"already fp8", smallModel, Choices{Memory: "1GiB", Sequences: 30, KVType: "fp8"}, "  sequences:", []string{fewer, shorter, spread}},
		{"sliding windows", sliding, Choices{Memory: "1GiB", Sequences: 30}, "  sequences:", []string{fewer, shorter, asInt8, asFP8, spread}},
		{"nothing helps", smallModel, Choices{Memory: "2MiB", Sequences: 1}, "  memory:", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			outcome, _ := evaluated(t, manifestFile(starterText(t, test.config, test.choices)))
			if len(outcome.Diagnostics) != 1 {
				t.Fatal(outcome.Diagnostics)
			}
			d, text := outcome.Diagnostics[0], outcome.File.Text
			if !strings.HasSuffix(text[:d.Span.Start], test.line+" ") {
				t.Errorf("%s is not on the line %q", d.Code, test.line)
			}
			var titles []string
			for _, fix := range d.Fixes {
				titles = append(titles, fix.Title)
				if m := planOf(t, outcome.Apply(t, fix.Edits)).Memory; m.FullLoad > m.Usable {
					t.Errorf("%q leaves %d bytes in %d", fix.Title, m.FullLoad, m.Usable)
				}
			}
			if !slices.EqualFunc(titles, test.titles, strings.HasPrefix) {
				t.Errorf("the fixes are %q, want %q", titles, test.titles)
			}
		})
	}
}

func TestTheVerdictIsOnEachLineThatOneEdits(t *testing.T) {
	own, err := os.ReadFile("testdata/own-catalog.veloq-plan.yaml")
	if err != nil {
		t.Fatal(err)
	}
	starter := starterText(t, smallModel, Choices{Memory: "1GiB", Sequences: 4})
	vars := []string{"  memory:", "  context:", "  sequences:", "  tp:", "  kv_type:", "  reserve:"}
	for _, test := range []struct {
		text, mark string
		lines      []string
	}{
		{starter, "✓", vars},
		{replaced(t, starter, "memory: 1GiB", "memory: assumed(1GiB)"), "?", vars},
		{replaced(t, starter, "memory: 1GiB", "memory: 0.4GB"), "!", vars},
		{replaced(t, starter, "memory: 1GiB", "memory: 0.1GB"), "✗", vars},
		{string(own), "✓", []string{"total_memory_bytes:", "reserve_bytes:", "  context:"}},
		{replaced(t, string(own), "24GiB", "1100MiB"), "✗", []string{"total_memory_bytes:", "reserve_bytes:", "  context:"}},
	} {
		outcome, _ := evaluated(t, manifestFile(test.text))
		for _, line := range test.lines {
			if hint := hintOn(outcome, line); !strings.HasPrefix(hint, test.mark) || strings.HasSuffix(hint, "…") {
				t.Errorf("%q has the hint %q, want a whole one with %s", line, hint, test.mark)
			}
		}
		for _, name := range []string{"fit", "memory"} {
			if headline := answerNamed(t, outcome, name).Headline; !strings.HasPrefix(headline, test.mark) {
				t.Errorf("%s has the headline %q, want %s", name, headline, test.mark)
			}
		}
		if line := strings.Index(test.text, test.lines[0]) + len(test.lines[0]) + 1; test.mark == "✗" && outcome.Diagnostics[0].Span.Start != line {
			t.Errorf("%v is not on the line of the memory", outcome.Diagnostics)
		}
	}
}

func TestCapacity(t *testing.T) {
	text := starterText(t, smallModel, Choices{Memory: "1GiB", Sequences: 4})
	outcome, plan := evaluated(t, manifestFile(text))
	// Of the usable 921.6 MiB, the weights take 159.1, the scratch of the MLP 48 and three activations 12. A token takes 8 KiB and its id.
	const room = (921.6 - 159.1 - 48 - 12) * (1 << 20) / (8192 + 4)
	m := plan.Memory
	for name, got := range map[string]uint64{"tokens in all": m.FittingTokens, "longest sequence": *m.LongestSequence} {
		if got := float64(got); got > room || got < 0.99*room {
			t.Errorf("%s: got %.0f, want just under %.0f", name, got, room)
		}
	}
	if longest := planOf(t, replaced(t, text, "context: 8192", fmt.Sprint("context: ", *m.LongestSequence))).Memory; longest.FittingSequences != 1 {
		t.Errorf("%d of the longest sequences fit", longest.FittingSequences)
	}
	var rows []string
	for _, row := range answerNamed(t, outcome, "fit").Table.Rows {
		rows = append(rows, fmt.Sprint(row[0], ":", row[1]))
	}
	if got, want := strings.Join(rows, " "), "1024:87 2048:43 4096:21 8192:10 16384:5 32768:2 65536:1 100000:0"; got != want {
		t.Errorf("the sequences by context are %s, want %s", got, want)
	}
	if report := string(plan.Report().Memory); !strings.Contains(report, `"kv_bytes_per_token":8192,`) {
		t.Error("the report lacks the KV bytes of a token")
	}
	beyond, plan := evaluated(t, manifestFile(replaced(t, text, "memory: 1GiB", "memory: 8GiB", "context: 8192", "context: 100001")))
	if hint := hintOn(beyond, "  context:"); !strings.Contains(hint, "model allows 100,000") || *plan.Memory.LongestSequence != 100_000 {
		t.Errorf("a context beyond the model's has the hint %q, and the longest sequence is %d", hint, *plan.Memory.LongestSequence)
	}
	// The model's own limit ends the search.
	if _, plan := evaluated(t, manifestFile(replaced(t, text, "memory: 1GiB", "memory: 8GiB"))); *plan.Memory.LongestSequence != 100_000 {
		t.Errorf("the longest sequence is %d", *plan.Memory.LongestSequence)
	}
}
