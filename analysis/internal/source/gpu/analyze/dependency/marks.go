package dependency

import (
	"iter"
	"math/bits"
)

// Marks are a set of one file's events, as a bit for each. Word i holds the events from 64*i, the lowest bit first.
type Marks []uint64

// NewMarks returns an empty set for a file with so many events.
func NewMarks(count Event) Marks { return make(Marks, count/64+1) }

// MarksOf returns the set of some events of a file that has so many.
func MarksOf(count Event, events []Event) Marks {
	marks := NewMarks(count)
	for _, event := range events {
		marks.Add(event)
	}
	return marks
}

// Add adds an event.
func (m Marks) Add(event Event) { m[event>>6] |= 1 << (event & 63) }

// Has reports whether an event is in the set.
func (m Marks) Has(event Event) bool {
	return int(event>>6) < len(m) && m[event>>6]&(1<<(event&63)) != 0
}

// All yields the events in order.
func (m Marks) All() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(Event(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
