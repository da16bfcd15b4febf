package trace

import (
	"cmp"
	"regexp"
	"strconv"

	"maps"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Inference servers have no ProfilerStep. They annotate each run of the model instead, with what its batch holds.

// A StepKind says what a server did in a step.
type StepKind int64

// The kinds. A step of a training job has none.
const (
	NoStepKind StepKind = iota
	Prefill
	Decode
	Mixed
	OtherStepKind // Such as checking speculated tokens.
)

var stepKinds = []string{NoStepKind: "", Prefill: "prefill", Decode: "decode", Mixed: "mixed", OtherStepKind: "other"}

// A batch is what a server's annotation says of a step.
type batch struct {
	kind   StepKind
	tokens tables.Packed
}

// A server is one way of annotating steps.
type server struct {
	glob    string
	pattern *regexp.Regexp
	read    func(match []string) batch
}

var servers = []server{
	{ // SGLang: step[EXTEND bs=15 toks=15360] and step[DECODE bs=32].
		glob: "step[*", pattern: regexp.MustCompile(`^step\[(\w+)(?: bs=(\d+))?(?: toks=(\d+))?`),
		read: func(match []string) batch {
			mode, sequences, tokens := match[1], parseCount(match[2]), parseCount(match[3])
			switch mode {
			case "DECODE": // Each sequence gets one token.
				return batch{Decode, cmp.Or(tokens, sequences)}
			case "EXTEND", "PREFILL", "SPLIT_PREFILL":
				return batch{Prefill, tokens}
			case "MIXED":
				return batch{Mixed, tokens}
			}
			return batch{OtherStepKind, tokens}
		},
	},
	{ // vLLM: execute_context_1(888)_generation_4(4), with the requests and the tokens of each part. Some versions add more figures.
		glob: "execute_*context_*_generation_*", pattern: regexp.MustCompile(`^execute_(?:\d+_)?context_\d+\((?:sq)?(\d+)[^)]*\)_generation_\d+\((?:sq)?(\d+)`),
		read: func(match []string) batch {
			context, generation := parseCount(match[1]).Value(), parseCount(match[2]).Value()
			b := batch{OtherStepKind, tables.Pack(context + generation)}
			switch {
			case context > 0 && generation > 0:
				b.kind = Mixed
			case context > 0:
				b.kind = Prefill
			case generation > 0:
				b.kind = Decode
			}
			return b
		},
	},
	{ // Older versions of vLLM count only requests.
		glob: "execute_new_*_cached_*", pattern: regexp.MustCompile(`^execute_new_\d+_cached_\d+`),
		read: func([]string) batch { return batch{kind: OtherStepKind} },
	},
}

func parseCount(digits string) tables.Packed {
	count, err := strconv.ParseInt(digits, 10, 32)
	return tables.PackIf(count, err == nil)
}

// batches returns the first server whose annotations the trace has, and what each of them says, by its name's id.
// It takes one server alone, since an instrumented one may annotate each step in two ways.
func (t *Trace) batches() (*server, map[int64]batch) {
	for i, s := range servers {
		found := map[int64]batch{}
		for _, n := range t.Names.List {
			if n.Types&TypesOf(tables.Annotation, tables.Operator) == 0 {
				continue
			}
			if match := s.pattern.FindStringSubmatch(n.Text); match != nil {
				found[n.ID] = s.read(match)
			}
		}
		if len(found) > 0 {
			return &servers[i], found
		}
	}
	return nil, nil
}

// ProposedSteps returns a glob on the events that should stand in for steps, for a trace that has none. It may be empty.
func (t *Trace) ProposedSteps() string {
	if t.Has(Steps) || t.HasCustomSteps() {
		return ""
	}
	if found, _ := t.batches(); found != nil {
		return found.glob
	}
	return t.numberedRanges()
}

// numberedRanges returns a glob on the annotations that a loop numbers, such as "Batch 7", if there are any.
func (t *Trace) numberedRanges() string {
	type family struct{ members, time int64 }
	families := map[string]family{}
	var best string
	for _, n := range t.Names.List {
		match := numberedRange.FindStringSubmatch(n.Text)
		if !n.Types.Has(tables.Annotation) || match == nil {
			continue
		}
		stem := match[1]
		families[stem] = family{families[stem].members + 1, families[stem].time + n.Total}
		// An epoch holds its batches, so of two loops the one with more rounds has the steps.
		if f, b := families[stem], families[best]; f.members > 1 && cmp.Or(cmp.Compare(f.members, b.members), cmp.Compare(f.time, b.time)) > 0 {
			best = stem
		}
	}
	if best == "" {
		return ""
	}
	return best + "*"
}

// numberedRange matches the words for a round of a loop. Other numbered ranges, such as "layer 3", are parts of a step.
var numberedRange = regexp.MustCompile(`(?i)^([^*?]*(?:step|batch|iter|iteration)[ _#:=-]*)\d+$`)

// StepBatches selects a row for each step that a server's annotation describes. Its columns are batch_file and batch_step,
// which are the file and the step_event of the step's events, batch_kind, and batch_tokens, which is NULL if they are not known.
func (t *Trace) StepBatches() relation.SQL {
	var names, kinds, tokens []int64
	_, byName := t.batches()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		names, kinds, tokens = append(names, name), append(kinds, int64(byName[name].kind)), append(tokens, int64(byName[name].tokens))
	}
	described := relation.Q("(SELECT unnest([?]::BIGINT[]) AS name, unnest([?]::BIGINT[]) AS kind, unnest([?]::BIGINT[]) AS tokens)", names, kinds, tokens)
	// The annotation is mostly the step itself, but a step of the profiler's may hold several.
	return relation.Q(`(SELECT file AS batch_file, step_event AS batch_step, CASE WHEN min(kind) = max(kind) THEN min(kind) ELSE ? END AS batch_kind,
			CASE WHEN bool_and(tokens != 0) THEN sum(?)::BIGINT END AS batch_tokens
		FROM ? JOIN ? USING (name) WHERE step_event >= 0 AND ? GROUP BY ALL)`,
		Mixed, tables.Unpacked("tokens"), t.Events(t.Files), described, EnclosingTypes.Test("type"))
}

// stepKindSQL is the expression for the kind of the step of an event e.
func (t *Trace) stepKindSQL() relation.SQL {
	return relation.Q("coalesce((SELECT batch_kind FROM ? WHERE batch_file = e.file AND batch_step = e.step_event), 0)", t.StepBatches())
}
