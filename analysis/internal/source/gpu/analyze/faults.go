package analyze

import (
	"context"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Fault is how much of what a query looks at is affected by one fault of the capture.
type Fault struct {
	Count       int64 // The events that have it.
	Part, Whole int64 // The amount that is affected, and the amount that there is.
}

// Percent returns the share that is affected.
func (f Fault) Percent() float64 { return 100 * float64(f.Part) / float64(max(f.Whole, 1)) }

// LostKernels counts the launch calls whose kernel the profiler dropped, among all that launched something.
// It applies those parts of the filter that a call shares with its work, since nothing else is known of a lost kernel.
func LostKernels(ctx context.Context, t *trace.Trace, filter trace.Filter) (Fault, error) {
	filter = inContext(filter)
	filter.Types, filter.Device, filter.Stream = trace.TypesOf(tables.Runtime, tables.Driver), 0, 0
	lost := relation.Q("flags & ? != 0", tables.LostWorkFlag)
	return measureFault(ctx, t, filter, func(f tables.Faults) int64 { return f.LostWork },
		relation.Q("count_if(?), count_if(?), count_if(gpu > 0 OR ?)", lost, lost, lost))
}

// CollidingWork measures the device time whose launch call is a guess. It applies the filter's scope and window.
func CollidingWork(ctx context.Context, t *trace.Trace, filter trace.Filter) (Fault, error) {
	filter = inScope(filter)
	colliding := relation.Q("flags & ? != 0", tables.CollidingFlag)
	return measureFault(ctx, t, filter, func(f tables.Faults) int64 { return f.CollidingWork },
		relation.Q("count_if(?), sum(CASE WHEN ? THEN duration END), sum(duration)", colliding, colliding))
}

// EarlyWork measures by how much device work starts before its own launch call, against all the time between calls and work.
// It applies the filter's scope and window.
func EarlyWork(ctx context.Context, t *trace.Trace, filter trace.Filter) (Fault, error) {
	launched := relation.Q("parent >= 0 AND flags & ? = 0", tables.UntimedFlag)
	early := relation.Q("? AND since_anchor_start < 0", launched)
	return measureFault(ctx, t, inScope(filter), func(f tables.Faults) int64 { return f.EarlyWork },
		relation.Q("count_if(?), sum(CASE WHEN ? THEN -since_anchor_start END), sum(CASE WHEN ? THEN abs(since_anchor_start) END)", early, early, launched))
}

// inContext leaves a filter what it says of the place of events, and not of the events themselves.
func inContext(filter trace.Filter) trace.Filter {
	filter.Name, filter.Durations, filter.OnlyComm = nil, nil, false
	filter.Only = filter.Only.On("rank", "run", "step", "phase", "annotation", "module", "module-class")
	return filter
}

// inScope returns the filter for all device work in another's scope and window.
func inScope(filter trace.Filter) trace.Filter {
	filter = inContext(filter)
	filter.Types, filter.Under, filter.Only = trace.DeviceTypes, nil, filter.Only.On("rank", "run", "step")
	return filter
}

// measureFault selects the three figures of a Fault. It reads no table unless a file's meta counts some of that fault.
func measureFault(ctx context.Context, t *trace.Trace, filter trace.Filter, counted func(tables.Faults) int64, figures relation.SQL) (fault Fault, err error) {
	if !slices.ContainsFunc(t.FilesOf(filter), func(f *trace.File) bool { return counted(f.Faults) > 0 }) {
		return fault, nil
	}
	selection, err := t.Select(filter)
	if err != nil {
		return fault, err
	}
	err = t.Store.Scan(ctx, relation.Q("SELECT ? ?", figures, selection), []any{&fault.Count, &fault.Part, &fault.Whole}, func() error { return nil })
	return fault, err
}
