package analyze

import (
	"cmp"
	"context"
	"math"
	"reflect"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze/opmodel"
	"veloq-lsp/analysis/internal/source/gpu/analyze/peaks"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Roofline compares operators with the most that their device can do.
type Roofline struct {
	Rows []*RooflineRow // In no particular order.
	// OnHost says that the trace has no device work, so that times are the operators' own.
	OnHost bool
	// Modelled is the time of the calls whose FLOPs or bytes are known, and DeviceTime that of all device work in scope.
	Modelled, DeviceTime int64
	// AtPeak is the time that the rows' arithmetic would take at the peaks. Span is the time that the devices had for it,
	// or 0 if the filter takes only a part of their work.
	AtPeak float64
	Span   int64
}

// A RooflineRow sums up the carriers that agree on some axes. Its rates take only the calls that have a time.
type RooflineRow struct {
	Key          GroupKey
	Count, Time  int64
	FLOPs, Bytes opmodel.Amount // Of the calls for which each is known.
	Estimate     bool

	Arithmetic, Traffic Ratio // FLOPs, and bytes, to nanoseconds.
	Intensity           Ratio // FLOPs to bytes.
	// Efficiency is the least time that the peaks allow, to the time taken.
	Efficiency Ratio

	timedCalls   int64
	computeBound float64 // The part of that least time which arithmetic decides, and not memory.
}

// A Ratio is a quotient of two sums. It is not known while the second is 0.
type Ratio struct{ Of, To float64 }

func (r *Ratio) add(of, to float64) { r.Of, r.To = r.Of+of, r.To+to }

// Known reports whether the ratio has a value.
func (r Ratio) Known() bool { return r.To > 0 }

// Value returns the quotient.
func (r Ratio) Value() float64 { return r.Of / r.To }

// Headroom returns the time that the calls would save at the peaks. It is negative for calls that beat their model.
func (r *RooflineRow) Headroom() int64 { return int64(math.Round(r.Efficiency.To - r.Efficiency.Of)) }

// A Bound is what limits an operator's speed.
type Bound int

// The bounds.
const (
	UnknownBound Bound = iota
	ComputeBound
	MemoryBound
	TooSmall // The calls are so short that the fixed cost of a kernel limits them, and no peak.
)

// shortestBoundCall is the nanoseconds under which a call is TooSmall.
const shortestBoundCall = 10_000

// Bound says what limits the row's calls.
func (r *RooflineRow) Bound() Bound {
	switch {
	case !r.Efficiency.Known():
		return UnknownBound
	case r.Time < shortestBoundCall*r.timedCalls:
		return TooSmall
	case r.computeBound >= r.Efficiency.Of/2:
		return ComputeBound
	}
	return MemoryBound
}

// A callGroup is some calls that do the same work on the same device, and belong to one row.
type callGroup struct {
	key         GroupKey
	file        int64
	site        callSite
	call        operatorCall
	count, time int64 // The time is 0 for calls that launched nothing.
}

// A rooflineSum adds groups of calls to a roofline.
type rooflineSum struct {
	Roofline
	*carriers
	byKey       map[GroupKey]*RooflineRow
	peaks       map[int64]peaks.Peaks // By file.
	tensorCores callSites             // Their float32 runs as tf32.
	overBus     callSites             // They copy between host and device, where the bus is the limit and not the memory.
}

// FindRoofline sums up the carriers that pass the filter by some distinct axes.
func FindRoofline(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis) (Roofline, error) {
	c, err := findCarriers(ctx, t)
	if err != nil {
		return Roofline{}, err
	}
	s := &rooflineSum{carriers: c, byKey: map[GroupKey]*RooflineRow{}, peaks: map[int64]peaks.Peaks{}}
	s.OnHost = !t.Has(trace.DeviceWork)
	files := t.FilesOf(filter)
	for _, f := range files {
		s.peaks[f.Index] = DevicePeaks(t, f)
	}
	if s.tensorCores, err = c.sitesThatLaunch(ctx, files, "tf32", "tensorop"); err != nil {
		return Roofline{}, err
	}
	if s.overBus, err = c.sitesThatLaunch(ctx, files, "HtoD", "DtoH", "HostToDevice", "DeviceToHost"); err != nil {
		return Roofline{}, err
	}
	if err := s.addOperators(ctx, filter, axes); err != nil {
		return Roofline{}, err
	}
	if err := s.addReplayedOperators(ctx, filter, axes); err != nil {
		return Roofline{}, err
	}
	err = s.measureScope(ctx, filter)
	return s.Roofline, err
}

// selectGroups returns the FROM and WHERE clauses of some events, and the list of their numbers on the axes after a comma.
func (s *rooflineSum) selectGroups(ctx context.Context, filter trace.Filter, axes []trace.Axis, join relation.SQL) (numbers, selection relation.SQL, err error) {
	joins, err := s.trace.Joins(ctx, axes)
	if err != nil {
		return numbers, selection, err
	}
	for _, axis := range axes {
		numbers = relation.Q("?, ?", numbers, axis.Number(s.trace))
	}
	selection, err = s.trace.Select(filter, append(joins, join)...)
	return numbers, selection, err
}

func (g *callGroup) variables(axes []trace.Axis) []any {
	into := []any{&g.file, &g.site.path, &g.site.shape, &g.call.name, &g.call.signature, &g.call.gradients, &g.count, &g.time}
	for i := range axes {
		into = append(into, &g.key[i])
	}
	return into
}

func (s *rooflineSum) addOperators(ctx context.Context, filter trace.Filter, axes []trace.Axis) error {
	filter.Types = trace.TypesOf(tables.Operator)
	join, gradients := s.gradientsSQL(s.trace.FilesOf(filter))
	numbers, selection, err := s.selectGroups(ctx, filter, axes, join)
	if err != nil {
		return err
	}
	time := relation.Q("gpu")
	if s.OnHost {
		time = relation.Q("duration")
	}
	var group callGroup
	return s.trace.Store.Scan(ctx, relation.Q("SELECT file, path, shape, name, signature, ?, count(*), sum(?) ?, ? > 0 ? AND ? GROUP BY ALL",
		gradients, time, numbers, time, selection, s.isCarrierSQL()), group.variables(axes), func() error {
		s.add(group)
		return nil
	})
}

func (s *rooflineSum) add(g callGroup) {
	work := s.work(g.call)
	onlyMoves := opmodel.IsMemoryBound(s.trace.Names.Text(g.call.name))
	if onlyMoves && (g.time == 0 || s.overBus.has(g.site)) {
		return // It ran on the host's own tensors, or over the bus.
	}
	row := s.byKey[g.key]
	if row == nil {
		row = &RooflineRow{Key: g.key}
		s.byKey[g.key], s.Rows = row, append(s.Rows, row)
	}
	flops, bytes := work.FLOPs.Times(g.count), work.Bytes.Times(g.count)
	row.Count, row.Time, row.Estimate = row.Count+g.count, row.Time+g.time, row.Estimate || work.Estimate
	row.FLOPs, row.Bytes = sumKnown(row.FLOPs, flops), sumKnown(row.Bytes, bytes)
	if g.time == 0 || !flops.Known && !bytes.Known {
		return
	}
	s.Modelled += g.time
	row.timedCalls += g.count
	row.addRates(flops, bytes, float64(g.time))

	arithmetic, hasArithmetic := s.arithmeticTime(g, work.Type, flops)
	s.AtPeak += arithmetic
	// A floor that lacks one of its two terms could be far too low, and would promise headroom that is not there.
	if bandwidth := s.peaks[g.file][peaks.Bandwidth]; bytes.Known && bandwidth > 0 && (hasArithmetic || onlyMoves) {
		traffic := float64(bytes.Value) / bandwidth // GB/s is bytes per nanosecond.
		row.Efficiency.add(max(arithmetic, traffic), float64(g.time))
		if arithmetic > traffic {
			row.computeBound += arithmetic
		}
	}
}

func sumKnown(sum, more opmodel.Amount) opmodel.Amount {
	if sum.Known && more.Known {
		return sum.Plus(more)
	}
	return cmp.Or(sum, more)
}

func (r *RooflineRow) addRates(flops, bytes opmodel.Amount, time float64) {
	if flops.Known {
		r.Arithmetic.add(float64(flops.Value), time)
	}
	if bytes.Known {
		r.Traffic.add(float64(bytes.Value), time)
	}
	if flops.Known && bytes.Known {
		r.Intensity.add(float64(flops.Value), float64(bytes.Value))
	}
}

// FLOPsPerNanosecond is one TFLOP/s.
const FLOPsPerNanosecond = 1e3

// arithmeticTime returns the nanoseconds that a group's FLOPs take at the peak for their type, if both are known.
func (s *rooflineSum) arithmeticTime(g callGroup, typ tables.ElementType, flops opmodel.Amount) (float64, bool) {
	known := s.peaks[g.file]
	peak, reached := known[peaks.Precision(typ)], float64(flops.Value)/float64(g.time)/FLOPsPerNanosecond
	if typ == tables.Float32 && known[peaks.TF32] > 0 && (s.tensorCores.has(g.site) || reached > peak) {
		peak = known[peaks.TF32]
	}
	if !flops.Known || peak == 0 {
		return 0, false
	}
	return float64(flops.Value) / (peak * FLOPsPerNanosecond), true
}

// measureScope finds the device time and the span of the filter's ranks and steps.
func (s *rooflineSum) measureScope(ctx context.Context, filter trace.Filter) error {
	if s.OnHost {
		return nil
	}
	t, scope := s.trace, filter
	scope.Name, scope.Under, scope.Only, scope.Window = nil, nil, nil, nil
	err := t.Store.Scan(ctx, relation.Q("SELECT sum(duration) FROM ? WHERE ?", t.Events(t.FilesOf(scope)),
		relation.And(trace.DeviceTypes.Test("type"), scope.ScopeSQL(), filter.WindowSQL())), []any{&s.DeviceTime}, func() error { return nil })
	if err != nil || !reflect.DeepEqual(scope, filter) {
		return err
	}
	// The rows hold the work of every step, so the span must have the partial window too.
	windows, err := Breakdown(ctx, t, trace.Filter{Rank: filter.Rank, Step: filter.Step, Files: filter.Files})
	for _, w := range windows {
		if w.Step.Present() || !filter.InSteps {
			s.Span += w.Span
		}
	}
	return err
}
