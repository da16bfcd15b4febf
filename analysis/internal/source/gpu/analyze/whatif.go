package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// An Experiment is a change whose effect on the steps is to be predicted.
type Experiment struct {
	// These apply to the events that pass the filter.
	Scale   *float64 // Multiplies their time.
	Unblock bool     // Those that are calls no longer wait for the device.

	// WholeHost makes Scale apply to all of the host's time, between events too, rather than to the filter's events.
	WholeHost bool
	// Also, if it is not nil, returns a change to make together with these.
	Also func(dependency.Scope) (dependency.Change, error)
}

// A Prediction is the outcome of an experiment on one rank of one file.
type Prediction struct {
	File                *trace.File
	Rank                tables.Packed
	Steps               int64
	Measured, Predicted int64 // The sums of the windows.
	Stall, Comm         int64 // The parts of the measured critical path that are not explained, and that are communication.

	Changed bool // The experiment found something to change.
	// These count the events that pass the filter. Those of threads outside the lane cannot be changed.
	SelectedEvents, OutsideEvents int64
	SelectedWork                  int64 // The part of SelectedEvents that is device work.
}

// Add adds the figures of another prediction.
func (p *Prediction) Add(other Prediction) {
	p.Steps, p.Measured, p.Predicted = p.Steps+other.Steps, p.Measured+other.Measured, p.Predicted+other.Predicted
	p.Stall, p.Comm, p.Changed = p.Stall+other.Stall, p.Comm+other.Comm, p.Changed || other.Changed
	p.SelectedEvents, p.OutsideEvents = p.SelectedEvents+other.SelectedEvents, p.OutsideEvents+other.OutsideEvents
	p.SelectedWork += other.SelectedWork
}

// WhatIf replays an experiment on the filter's ranks and steps.
func WhatIf(ctx context.Context, t *trace.Trace, filter trace.Filter, experiment Experiment) ([]Prediction, error) {
	var selected map[int64]dependency.Marks
	if experiment.Unblock || experiment.Scale != nil && !experiment.WholeHost {
		var err error
		if selected, err = selectEvents(ctx, t, filter); err != nil {
			return nil, err
		}
	}
	return dependency.Map(ctx, t, filter, func(scope dependency.Scope) (Prediction, error) {
		p := Prediction{File: scope.File, Rank: scope.Rank, Steps: scope.Steps(), Measured: dependency.Length(scope.Chosen)}
		change := experiment.changeOf(scope, selected[scope.File.Index], &p)
		if experiment.Also != nil {
			more, err := experiment.Also(scope)
			if err != nil {
				return p, err
			}
			change = change.With(more)
		}
		p.Changed, p.Predicted = !change.Empty(), scope.Predict(change, scope.Chosen)
		p.Stall, p.Comm = scope.DeviceTimeOnPath(scope.Chosen, dependency.Stall), scope.DeviceTimeOnPath(scope.Chosen, dependency.Comm)
		return p, nil
	})
}

// changeOf returns the change to the selected events of a rank, and counts them.
func (x Experiment) changeOf(scope dependency.Scope, selected dependency.Marks, p *Prediction) (change dependency.Change) {
	var work, host []dependency.Event
	for event := range selected.All() {
		switch {
		case !scope.Has(event):
		case scope.Type(event).OnDevice():
			work = append(work, event)
		case scope.OnLaneThread(event):
			host = append(host, event)
		default:
			p.OutsideEvents++
		}
	}
	p.SelectedEvents, p.SelectedWork = int64(len(host)+len(work)), int64(len(work))
	switch {
	case x.Scale == nil:
	case x.WholeHost:
		change = dependency.ScaleHost(interval.Set{scope.LaneSpan()}, *x.Scale)
	default:
		change = dependency.ScaleWork(work, *x.Scale).With(dependency.ScaleHost(scope.Time(host), *x.Scale))
	}
	for _, wait := range scope.Waits() {
		// No change to a program makes room in a full queue.
		if x.Unblock && wait.Reason != dependency.QueueFull && selected.Has(wait.Call) {
			change.Unblocked = append(change.Unblocked, wait.Call)
		}
	}
	return change
}

// selectEvents returns the events that pass a filter, by the index of their file.
// DuckDB hands them over as words of 64 bits, since millions of rows would take longer than the replay.
func selectEvents(ctx context.Context, t *trace.Trace, filter trace.Filter) (map[int64]dependency.Marks, error) {
	filter.InSteps = false // It chooses the windows. An event that spans steps has none, and may still be changed.
	selection, err := t.Select(filter)
	if err != nil {
		return nil, err
	}
	selected := map[int64]dependency.Marks{}
	var file, index, low, high int64
	bit := relation.Q("1::BIGINT << (event & 31)")
	return selected, t.Store.Scan(ctx,
		relation.Q("SELECT file, event >> 6, bit_or(?) FILTER (event & 32 = 0), bit_or(?) FILTER (event & 32 != 0) ? GROUP BY ALL", bit, bit, selection),
		[]any{&file, &index, &low, &high}, func() error {
			if selected[file] == nil {
				selected[file] = dependency.NewMarks(dependency.Event(t.Files[file].Survey.Events))
			}
			selected[file][index] = uint64(high)<<32 | uint64(low)
			return nil
		})
}
