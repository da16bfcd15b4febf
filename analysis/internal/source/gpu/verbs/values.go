package verbs

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Values implements source.Trace.
func (o Opened) Values(key string, args schema.Args) (choices []schema.Choice) {
	t := o.Trace
	numbers := func(values []int64) []schema.Choice {
		slices.Sort(values)
		for _, value := range slices.Compact(values) {
			choices = append(choices, schema.Choice{Value: label(value)})
		}
		return choices
	}
	switch key {
	case "name":
		q := &boundQuery{args: args, filter: trace.Filter{Types: trace.AllTypes}}
		if q.readTypes(); args.Has("aggregate") {
			q.filter.Types = analyze.SliceTypes
		}
		return nameChoices(t, q.filter.Types.Possible())
	case "name-regex":
		choices = o.Values("name", args)
		for i := range choices {
			choices[i].Value = regexp.QuoteMeta(choices[i].Value)
		}
	case "steps":
		return nameChoices(t, trace.EnclosingTypes)
	case "under", nvtxField.Name:
		choices = nameChoices(t, trace.EnclosingTypes)
		for i := range choices {
			choices[i].Value = strings.TrimPrefix(choices[i].Value, tables.ModulePrefix)
		}
	case "only":
		return onlyChoices(t)
	case "type":
		for _, choice := range typeField.Choices {
			if typ := typeNamed(choice.Value); typ != tables.NoEvent && t.Counts[typ] > 0 {
				choices = append(choices, schema.Choice{Value: choice.Value, Doc: human.Plural(t.Counts[typ], "event")})
			}
		}
	case "rank":
		return numbers(slices.Clone(t.Ranks))
	case processField.Name:
		return processChoices(t)
	case "step":
		return numbers(t.StepNumbers(trace.Filter{}))
	case "device", "stream":
		var ids []int64
		for _, s := range streamsOf(t, args, lineage(t, key)...) {
			if id := streamID(s, key); id.Present() {
				ids = append(ids, id.Value())
			}
		}
		return numbers(ids)
	case "interval":
		if t.Span != nil {
			return []schema.Choice{{Value: goodInterval(*t.Span), Doc: "At most a hundred buckets"}}
		}
	}
	return choices
}

// nameChoices lists the names of events of some types, by cost.
func nameChoices(t *trace.Trace, types trace.TypeSet) (choices []schema.Choice) {
	for _, n := range t.Names.List {
		if n.Types&types != 0 {
			choices = append(choices, schema.Choice{Value: n.Text, Doc: human.Join(human.Duration(n.Total), human.Plural(n.Count, "event"))})
		}
	}
	return choices
}
