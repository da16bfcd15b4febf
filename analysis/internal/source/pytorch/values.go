package pytorch

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
)

// Values implements source.Trace.
func (t *trace) Values(key string, args schema.Args) (choices []schema.Choice) {
	numbers := func(values []int64) []schema.Choice {
		slices.Sort(values)
		for _, value := range slices.Compact(values) {
			choices = append(choices, schema.Choice{Value: label(value)})
		}
		return choices
	}
	switch key {
	case "name":
		q := &question{args: args, types: allTypes}
		if q.readTypes(); args.Has("aggregate") {
			q.types = sliceTypes
		}
		return t.nameChoices(q.types.possible())
	case "name-regex":
		choices = t.Values("name", args)
		for i := range choices {
			choices[i].Value = regexp.QuoteMeta(choices[i].Value)
		}
	case "steps":
		return t.nameChoices(enclosingTypes)
	case "under":
		choices = t.nameChoices(enclosingTypes)
		for i := range choices {
			choices[i].Value = strings.TrimPrefix(choices[i].Value, modulePrefix)
		}
	case "type":
		for _, choice := range typeField.Choices {
			if typ := typeNamed(choice.Value); typ != kineto.NoEvent && t.counts[typ] > 0 {
				choices = append(choices, schema.Choice{Value: choice.Value, Doc: human.Plural(t.counts[typ], "event")})
			}
		}
	case "rank":
		return numbers(slices.Clone(t.ranks))
	case "step":
		return numbers(stepNumbers(t.steps))
	case "device", "stream":
		var ids []int64
		for _, s := range t.streams(args, t.lineage(key)...) {
			if id := streamID(s, key); id != 0 {
				ids = append(ids, integer(unpack(id)))
			}
		}
		return numbers(ids)
	case "interval":
		if t.span != nil {
			return []schema.Choice{{Value: goodInterval(*t.span), Doc: "At most a hundred buckets"}}
		}
	}
	return choices
}

// nameChoices lists the names of events of some types, by cost.
func (t *trace) nameChoices(types typeSet) (choices []schema.Choice) {
	for _, n := range t.names.list {
		if n.types&types != 0 {
			choices = append(choices, schema.Choice{Value: n.text, Doc: human.Join(human.Duration(n.total), human.Plural(n.count, "event"))})
		}
	}
	return choices
}
