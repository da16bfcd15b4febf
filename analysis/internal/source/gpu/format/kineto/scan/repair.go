package scan

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Repair is a kind of damage that reading mends or steps over.
type Repair uint8

// The repairs of a trace's text.
const (
	StrayQuote Repair = iota
	ControlByte
	NotUTF8
	StrayBackslash
	BareWord
	StrayComma
	MissingValue
	BrokenProperty
	BrokenEvent
	MissingTime
	CutShort
	repairCount
)

var repairTexts = [repairCount]string{
	StrayQuote:     "unescaped quotes in a string were read as text",
	ControlByte:    "raw control characters in a string were read as text",
	NotUTF8:        "bytes that are not UTF-8 were replaced by U+FFFD",
	StrayBackslash: "unescaped backslashes in a string were read as text",
	BareWord:       "a bare inf or nan was read as null",
	StrayComma:     "a stray or missing comma was passed over",
	MissingValue:   "a key without a value was read as null",
	BrokenProperty: "unreadable text outside traceEvents was dropped",
	BrokenEvent:    "an unreadable event was dropped, so totals may be too low",
	MissingTime:    "an event without a number in ts was dropped, so totals may be too low",
	CutShort:       "the file is cut short: all complete events were kept, but totals may be too low",
}

func (r Repair) String() string { return repairTexts[r] }

// LosesEvents reports whether the repair leaves out events that the program had.
func (r Repair) LosesEvents() bool { return r == BrokenEvent || r == MissingTime || r == CutShort }

// Repairs tallies each kind of Repair.
type Repairs [repairCount]tables.Tally

// repairSet is the repairs that one event or property needed.
type repairSet uint16

func (s *repairSet) add(r Repair) { *s |= 1 << r }

func (r *Repairs) note(set repairSet, offset int64) {
	for kind := 0; set != 0; kind, set = kind+1, set>>1 {
		if set&1 != 0 {
			r[kind].Add(tables.Tally{Count: 1, First: offset})
		}
	}
}
