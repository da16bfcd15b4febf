package plan

import (
	"fmt"
	"math"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
)

// This file words whether a plan fits. All of it needs a memory plan.

// mark returns ✗ if not even one token fits, ! if the full load does not, ? if it fits a device that is only assumed, and else ✓.
func (e *evaluation) mark() string {
	switch m := e.plan.Memory; {
	case m.Minimum() > m.Usable:
		return "✗"
	case m.FullLoad > m.Usable:
		return "!"
	case e.isDeviceAssumed():
		return "?"
	}
	return "✓"
}

// memoryVerdict holds the load that decides the mark against the usable memory.
func (e *evaluation) memoryVerdict() string {
	m := e.plan.Memory
	name, bytes, usable := "full load", m.FullLoad, human.Bytes(m.Usable)
	if m.Minimum() > m.Usable {
		name, bytes = "minimum", m.Minimum()
	}
	if e.isDeviceAssumed() {
		usable += ", assumed"
	}
	return fmt.Sprintf("%s %s %s of %s", e.mark(), name, human.Bytes(bytes), usable)
}

// shortVerdict leaves room in a hint for one more fact.
func (e *evaluation) shortVerdict() string {
	switch m := e.plan.Memory; {
	case m.FullLoad > m.Usable:
		return e.mark() + " does not fit"
	case e.isDeviceAssumed():
		return e.mark() + " device assumed"
	}
	return e.mark() + " fits"
}

func (e *evaluation) fitting() string {
	switch sequences := e.plan.Memory.FittingSequences; sequences {
	case 0:
		return "no full sequence fits"
	case 1:
		return "1 sequence fits"
	case math.MaxUint32:
		return "any number of sequences fits"
	default:
		return human.Count(int64(sequences)) + " sequences fit"
	}
}

// kvSize writes the bytes of KV cache for a token, or returns "" if the program has no such state.
func (e *evaluation) kvSize() string {
	if bytes := e.plan.Memory.KVBytesPerToken; bytes > 0 {
		return "KV " + human.Bytes(bytes) + " a token"
	}
	return ""
}

// longestSequence writes the longest context at which one sequence fits, or returns "" if that is unknown or there is none.
func (e *evaluation) longestSequence() string {
	longest := e.plan.Memory.LongestSequence
	if longest == nil || *longest == 0 {
		return ""
	}
	tokens := human.Count(float64(*longest))
	switch study := e.study; {
	case *longest == study.allowed && study.current > study.allowed:
		return "model allows " + tokens
	case *longest == study.limit && study.allowed == 0:
		return "longest at least " + tokens
	}
	return "longest " + tokens
}

// fitHeadline gives the whole answer: whether the sequences fit, what a token costs, and what else would fit.
func (e *evaluation) fitHeadline() string {
	m := e.plan.Memory
	load := fmt.Sprintf("%s of %s", human.Plural(int64(m.Sequences), "sequence"), human.Plural(float64(e.study.current), "token"))
	usable, outcome := "the usable "+human.Bytes(m.Usable), e.mark()+" fits"
	if m.FullLoad > m.Usable {
		outcome = e.mark() + " does not fit"
	}
	if e.isDeviceAssumed() {
		outcome += " an assumed device"
	}
	if m.Static > m.Usable {
		return human.Join(fmt.Sprintf("%s: the weights alone take %s of %s", outcome, human.Bytes(m.Static), usable), e.kvSize())
	}
	verdict := fmt.Sprintf("%s: %s would take %s of %s", outcome, load, human.Bytes(m.FullLoad), usable)
	if m.FullLoad > m.Usable {
		verdict = human.Join(verdict, e.fitting())
	}
	longest := e.longestSequence()
	if longest != "" {
		longest += " for one sequence"
	}
	return human.Join(verdict, e.kvSize(), human.Count(float64(m.FittingTokens))+" tokens in all", longest)
}

// fitTable lists how many sequences fit at each context.
func (c *contextStudy) fitTable() *result.Table {
	table := &result.Table{
		Columns: []result.Column{
			{Name: "context", Type: result.Number, Doc: "The tokens of each sequence."},
			{Name: "sequences", Type: result.Number, Doc: "The most sequences of that length that fit at once."},
			{Name: "tokens", Type: result.Number, Doc: "The tokens that fit in all: those sequences, and a shorter one beside them."},
			{Name: "sequence_bytes", Type: result.Bytes, Doc: "What one such sequence holds, such as its KV cache."},
		},
		Main:  "sequences",
		Chart: result.Chart{Kind: result.Stacked, Labels: []string{"context"}, Values: []string{"sequences"}},
	}
	for _, context := range c.contexts() {
		if m := c.at(context); m != nil {
			table.Rows = append(table.Rows, []any{cell(context), cell(m.FittingSequences), cell(m.FittingTokens), cell(m.Largest.Sequence)})
			table.Matched++
		}
	}
	return table
}

// compareWithServer holds the plan's static bytes against those that a running server reported, or returns "" without them.
func (e *evaluation) compareWithServer() string {
	reported, ok := e.number(serverVar)
	switch static := e.plan.Memory.Static; {
	case !ok:
		return ""
	case static == reported:
		return "✓ the plan has the same static bytes"
	case static > reported:
		return "! the plan has " + human.Bytes(static-reported) + " more"
	default:
		return "! the plan has " + human.Bytes(reported-static) + " less"
	}
}
