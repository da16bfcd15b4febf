package candle

import (
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
)

// Values needs no verb to tell what a key is about, since no two verbs filter different things by one key.
func (t *trace) Values(key string, args schema.Args) []schema.Choice {
	weights := map[string]float64{}
	describe := human.Duration[float64]
	count := func(noun string) func(float64) string {
		return func(n float64) string { return human.Plural(n, noun) }
	}
	switch key {
	case keyName, keyUnder:
		for _, n := range t.nodes() {
			if n.Kind != evidence.TensorNode && (key == keyName || len(n.Children) > 0) {
				weights[n.Name] += float64(n.Total)
			}
		}
	case keyLabel:
		describe = count("record")
		if args.Bool(keyStats) {
			for _, stats := range t.Stats {
				weights[stats.Label]++
			}
		} else if t.Graph != nil {
			for _, tensor := range t.Graph.Tensors {
				weights[tensorName(tensor)]++
			}
		}
	case keyParameter, keyFamily:
		describe = count("gradient")
		for _, row := range t.gradientRows() {
			weights[map[string]string{keyParameter: row.Key, keyFamily: row.family.Name}[key]]++
		}
	}
	delete(weights, "")
	var choices []schema.Choice
	for _, value := range heaviestFirst(weights) {
		choices = append(choices, schema.Choice{Value: value, Doc: describe(weights[value])})
	}
	return choices
}

func heaviestFirst[N uint64 | float64](weights map[string]N) []string {
	return slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
}

func (t *trace) Starters() []source.Starter {
	var starters []source.Starter
	offer := func(answerable bool, name, comment, verb string, args schema.Args) {
		if answerable {
			starters = append(starters, source.Starter{Name: name, Comment: comment, Verb: verb, Args: args})
		}
	}
	hasSpans := len(t.nodes()) > 0
	offer(true, "overview", "The wall time of the measured region, and whether the capture is sound.", summaryVerb.Name, nil)
	offer(t.trouble() != "" && len(t.Packet.Health.Issues) > 0, "issues", "What is wrong with the capture.", evidenceVerb.Name, schema.Args{keySection: []string{"health"}})
	offer(hasSpans, "hot-spans", "The spans and operations with the most host time of their own.", spansVerb.Name, schema.Args{"limit": int64(10)})
	offer(hasSpans, "flame", "Host time by call path.", treeVerb.Name, nil)
	offer(t.Packet.PeakLiveBytes() != nil, "peak-memory", "Which spans allocated what is live at the peak.", memoryVerb.Name, schema.Args{keyGroupBy: "span"})
	offer(len(t.gradientRows()) > 0, "gradients", "Each parameter's gradient, those at fault first.", gradientsVerb.Name, nil)
	offer(len(t.Stats) > 0, "values", "Losses and other recorded statistics.", tensorsVerb.Name, schema.Args{keyStats: true})
	offer(t.Packet.GPU.Status == "available", "gpu", "Kernels and phases, from Nsight Systems.", evidenceVerb.Name, schema.Args{keySection: []string{"gpu"}})
	return starters
}
