package trace

import "cmp"

// This file serves analyses that read a file's cached tables themselves, and so see its own times and indexes.

// Base returns what to add to one of the file's own times to get the time on the trace's clock.
func (f *File) Base() int64 { return f.base }

// CustomEvent returns the index of the event that stands in for a step, if the user named the steps.
func (s Step) CustomEvent() int32 { return int32(s.event) }

// Find returns the name with an id. An unknown id has an empty one.
func (n *Names) Find(id int64) *Name { return cmp.Or(n.byID[id], &Name{ID: id}) }
