// Package advise finds what to fix in a trace. Each rule is one file: it has a measure that detects a pattern,
// and a remedy whose gain is predicted by replaying the rank's own steps.
//
// What one file shows is a list of Reports, which are small plain values. Merge makes the advice of a whole trace from them.
package advise

import (
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Report is what the rules found on one rank of one file. It refers to nothing else, so it can be stored.
type Report struct {
	Rank     tables.Packed
	Steps    int64 // 0 for a trace without steps, which has one window.
	Length   int64 // The sum of the windows.
	Stall    int64 // The part of their critical path that the trace does not explain.
	Findings []Finding
	// Unanswered has, by the name of a rule that the file cannot answer, what it would need.
	Unanswered map[string]Need
}

// A Finding is a pattern that one rank shows.
type Finding struct {
	Rule    string
	Measure float64 // In the rule's unit.
	Seen    string  // What was seen, in whole sentences.
	Remedy  string

	Predicted  bool // There is a gain. Some findings have no remedy that can be replayed.
	Gain       int64
	Assumption string // What the gain takes for granted, as a clause that begins with "if".

	Place
	Evidence Query
}

// A Place says where most of a finding is.
type Place struct {
	Operator string // Or the annotation or call that stands for one. Empty if there is none.
	Function string // The frame of the user's own function. Empty without stacks.

	Example Example
}

// An Example is the largest single instance of a finding, to show on a timeline.
type Example struct {
	interval.Interval       // On the file's own clock. Empty if there is no example.
	Event             int32 // Its index in the file, or dependency.None if the example is only a stretch of time.
	Type              tables.Type
}

// A Query is a verb, and its keys with their values as a user would write them.
type Query struct {
	Verb string
	Keys map[string]string
}

// query returns a query of keys and values that alternate.
func query(verb string, keysAndValues ...string) Query {
	q := Query{Verb: verb, Keys: map[string]string{}}
	for i := 0; i < len(keysAndValues); i += 2 {
		q.Keys[keysAndValues[i]] = keysAndValues[i+1]
	}
	return q
}

// A Need is something that a rule needs a trace to have recorded.
type Need string

// The needs. The empty one is met by every trace.
const (
	NeedsKernels     Need = "kernels"
	NeedsOperators   Need = "operators"
	NeedsShapes      Need = "shapes"
	NeedsLaterSteps  Need = "later-steps"
	NeedsRanks       Need = "ranks"
	NeedsCapability  Need = "capability"
	NeedsMemoryKinds Need = "memory-kinds"
)
