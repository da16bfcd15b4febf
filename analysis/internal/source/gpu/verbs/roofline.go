package verbs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/analyze/opmodel"
	"veloq-lsp/analysis/internal/source/gpu/analyze/peaks"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var codeBeatsPeak = Codes.Add(diagnostics.Warning, "gpu.above-peak", "Some operators seem faster than their device's peak.",
	"`roofline` counts the textbook algorithm. A Winograd convolution does fewer operations than that, and small tensors stay in the cache, "+
		"so a row can pass 100%. Such a row has no headroom to gain. If most rows do, the peaks are wrong for this device: state them with `peaks`.")

type rooflineRow struct {
	rowName
	*analyze.RooflineRow
	values []string // On each axis.
}

var boundNames = map[analyze.Bound]string{analyze.ComputeBound: "compute", analyze.MemoryBound: "memory", analyze.TooSmall: "too small"}

var rooflineFigures = relation.Fields[rooflineRow]{
	relation.Of(relation.Col("count", result.Number, "The number of calls.").Summed(),
		func(r rooflineRow) any { return r.Count }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "The device work that they launched.").Summed(),
		func(r rooflineRow) any { return r.Time }),
	relation.Of(relation.Col("cpu_ns", result.Duration, "In a trace without device work, their own durations.").Summed(),
		func(r rooflineRow) any { return r.Time }),
	relation.Of(relation.Col("flops", result.Number, "Their arithmetic, with a multiply-add as 2. Operators that are bound by memory have none.").Summed().Detailed(),
		func(r rooflineRow) any { return amountCell(r.FLOPs) }),
	relation.Of(relation.Col("bytes", result.Bytes, "The least memory traffic: each input read once, and each output written once.").Summed().Detailed(),
		func(r rooflineRow) any { return amountCell(r.Bytes) }),
	relation.Of(relation.Col("tflops", result.Number, "The rate of arithmetic, in 10¹² FLOPs a second.").Floating(),
		func(r rooflineRow) any { return ratioCell(r.Arithmetic, 1/analyze.FLOPsPerNanosecond) }),
	relation.Of(relation.Col("gbps", result.Number, "The rate of that traffic, in 10⁹ bytes a second.").Floating(),
		func(r rooflineRow) any { return ratioCell(r.Traffic, 1) }),
	relation.Of(relation.Col("intensity", result.Number, "FLOPs for each byte.").Floating().Detailed(),
		func(r rooflineRow) any { return ratioCell(r.Intensity, 1) }),
	relation.Of(relation.Col("bound", result.Text, "Which peak limits the calls: `compute` or `memory`, or `too small` for calls of under 10 µs.").OneOf(slices.Sorted(maps.Values(boundNames))...),
		func(r rooflineRow) any { return orNil(boundNames[r.Bound()]) }),
	relation.Of(relation.Col("efficiency_pct", result.Percent, "The least time that the peaks allow, as a share of the time taken."),
		func(r rooflineRow) any { return ratioCell(r.Efficiency, 100) }),
	relation.Of(relation.Col("headroom_ns", result.Duration, "The time taken less that least time. No real kernel reaches the peak, so this is an upper bound.").Summed(),
		rooflineRow.headroom),
	relation.Of(relation.Col("estimate", result.Boolean, "Present if the counts assume something that the trace did not record.").Detailed(),
		func(r rooflineRow) any { return orNil(r.Estimate) }),
	identityField[rooflineRow](),
}

func (r rooflineRow) headroom() any {
	if !r.Efficiency.Known() {
		return nil
	}
	return r.Headroom()
}

func amountCell(amount opmodel.Amount) any {
	if !amount.Known {
		return nil
	}
	return amount.Value
}

func ratioCell(ratio analyze.Ratio, factor float64) any {
	if !ratio.Known() {
		return nil
	}
	return ratio.Value() * factor
}

func rooflineFields(axes []trace.Axis) relation.Fields[rooflineRow] {
	return append(axisFields(axes, func(r rooflineRow) []string { return r.values }), rooflineFigures...)
}

func rooflineVerb() verb {
	groupBy := schema.Field{Name: "group-by", Kind: schema.List, Default: "op,shape", Doc: "The axes to group operators by."}
	groupBy.Choices = slices.DeleteFunc(axisChoices(), func(axis schema.Choice) bool { return parents[axis.Value] != "" })
	return verb{
		Verb: source.Verb{
			Name: "roofline", Doc: "Compares each operator's FLOPs and bytes with the peaks of its device.", Limit: 50,
			Fields: slices.Concat([]schema.Field{groupBy}, nameFields, []schema.Field{underField, onlyField}, windowFields, rankFields, []schema.Field{stepField}),
			Link:   linkFrame("axes.user-frame", "axes.python-context", "axes.python-path"),
		},
		shapes: [][]relation.Column{rooflineFields(nil).Columns()},
		check: func(q *boundQuery) {
			q.checkEvents(func() { q.checkAxes(groupBy) })
			if q.require(trace.Operators, "", "") && q.require(trace.Shapes, "", "") {
				for _, axis := range q.groupedAxes() {
					q.require(axis.Needs, "group-by", axis.Name)
				}
			}
		},
		plan: planRoofline, headline: rooflineHeadline, drill: drillRoofline,
	}
}

// A rooflineEcho is what a roofline says beside its rows.
type rooflineEcho struct {
	auxiliary
	Device      string      `json:"device,omitempty"`
	Peaks       peaks.Peaks `json:"peaks,omitempty"`
	Modelled    any         `json:"modelled_pct,omitempty"`    // The share of device time that has a model.
	Utilization any         `json:"utilization_pct,omitempty"` // The modelled arithmetic, as a share of what the peaks allow in the whole span.
}

func planRoofline(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	axes := q.groupedAxes()
	found, err := analyze.FindRoofline(ctx, q.trace, q.filter, axes)
	if err != nil {
		return relation.Relation{}, err
	}
	name, err := q.groupNamer("roofline", axes)
	if err != nil {
		return relation.Relation{}, err
	}
	rows := make([]rooflineRow, len(found.Rows))
	for i, row := range found.Rows {
		rows[i].RooflineRow = row
		rows[i].rowName, rows[i].values = name(row.Key)
	}

	fields, main := rooflineFields(axes).Without("cpu_ns"), "gpu_ns"
	if found.OnHost {
		fields, main = rooflineFields(axes).Without("gpu_ns"), "cpu_ns"
	}
	sortLargestFirst(rows, func(r rooflineRow) int64 { return r.Time })
	if slices.ContainsFunc(rows, func(r rooflineRow) bool { return r.Efficiency.Known() }) {
		main = "headroom_ns"
		slices.SortStableFunc(rows, func(a, b rooflineRow) int { return cmp.Compare(b.Headroom(), a.Headroom()) })
	}
	rel, echo := answer(q, fields, rows, main), q.rooflineEcho(found)
	rel.Auxiliary, rel.Warnings, rel.Remarks = echo, append(rel.Warnings, warnAbovePeak(found)...), echo.remarks(found)
	rel.Warnings = append(rel.Warnings, q.warnOfNoElementTypes()...)
	rel.Chart = result.Chart{Kind: result.Roofline, Values: []string{"intensity", "tflops", main}, Roof: roofOf(echo.Peaks)}
	return rel, nil
}

func (q *boundQuery) rooflineEcho(found analyze.Roofline) rooflineEcho {
	echo := rooflineEcho{auxiliary: q.auxiliary(), Modelled: percent(found.Modelled, found.DeviceTime)}
	echo.GroupBy = append([]string{}, q.args.List("group-by")...)
	files := q.trace.FilesOf(q.filter)
	names := deviceNames(files)
	if echo.Device = strings.Join(names, ", "); len(names) <= 1 && len(files) > 0 {
		echo.Peaks = analyze.DevicePeaks(q.trace, files[0])
	}
	if found.Span > 0 && found.AtPeak > 0 {
		echo.Utilization = 100 * found.AtPeak / float64(found.Span)
	}
	return echo
}

// remarks says in words what the echo holds.
func (echo rooflineEcho) remarks(found analyze.Roofline) (remarks []string) {
	var listed []string
	for _, key := range source.PeakKeys {
		if peak, ok := echo.Peaks[key.Value]; ok && key.Value != peaks.Bandwidth {
			listed = append(listed, fmt.Sprintf("%s %g", key.Value, peak))
		}
	}
	device := cmp.Or(echo.Device, "this device")
	switch {
	case len(listed) > 0:
		remarks = append(remarks, fmt.Sprintf("The peaks of %s are %s TFLOP/s, and %g GB/s.", device, strings.Join(listed, ", "), echo.Peaks[peaks.Bandwidth]))
	case found.OnHost:
		remarks = append(remarks, "The trace has no device work, so the rates are those of the host, and there are no peaks to compare with.")
	case found.AtPeak == 0:
		remarks = append(remarks, fmt.Sprintf("The peaks of %s are not known, so there are rates and no percentages. State them with `peaks`.", device))
	}
	if share, ok := echo.Modelled.(float64); ok {
		remarks = append(remarks, fmt.Sprintf("These operators have a model for %s of the device's time.", human.Percent(share)))
	}
	if share, ok := echo.Utilization.(float64); ok {
		remarks = append(remarks, fmt.Sprintf("Their arithmetic uses %s of the peak over the whole span, idle time included.", human.Percent(share)))
	}
	return remarks
}

// roofOf returns the lines of a roofline plot.
func roofOf(known peaks.Peaks) *result.Roof {
	roof := &result.Roof{Bandwidth: known[peaks.Bandwidth]}
	for _, key := range source.PeakKeys {
		if peak := known[key.Value]; peak > 0 && key.Value != peaks.Bandwidth {
			roof.Peaks = append(roof.Peaks, result.Peak{Name: key.Value, TFLOPs: peak})
		}
	}
	return roof
}

// warnAbovePeak warns of rows that beat their peak, if they hold a share of the time that matters.
func warnAbovePeak(found analyze.Roofline) []result.Note {
	var rows, time int64
	for _, row := range found.Rows {
		if row.Efficiency.Known() && row.Efficiency.Value() > 1 {
			rows, time = rows+1, time+row.Time
		}
	}
	if rows == 0 || time*100 < found.Modelled {
		return nil
	}
	return []result.Note{source.NewProblem(codeBeatsPeak, "", "the efficiency of %s, with %s of the modelled time, is over 100%%",
		human.Plural(rows, "row"), human.Percent(100*float64(time)/float64(found.Modelled))).
		WithHint("a Winograd convolution does fewer operations than are counted, and small tensors stay in the cache").Note}
}

// rooflineHeadline names the row with the most headroom, or without peaks the one with the most time.
func rooflineHeadline(q *boundQuery, table *result.Table) string {
	top := largest(table, table.Main)
	var name string
	if axes := q.groupedAxes(); len(axes) > 0 {
		name = text(table.Cell(top, "axes."+axes[0].Name))
	}
	switch {
	case table.Cell(top, "bound") == boundNames[analyze.TooSmall]:
		return q.finding("calls too small to fill the device", name, "")
	case table.Cell(top, "efficiency_pct") != nil:
		return q.finding("headroom ≤ "+q.time(total(table, "headroom_ns")), name, "at "+human.Percent(human.Float(table.Cell(top, "efficiency_pct"))))
	case table.Cell(top, "tflops") != nil:
		return q.finding("no peaks", name, human.Count(human.Float(table.Cell(top, "tflops")))+" TFLOP/s")
	}
	return q.finding("no peaks", name, q.time(human.Float(table.Cell(top, table.Main))))
}

// drillRoofline lists the device work under a row's operator.
func drillRoofline(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
	op, args := text(table.Cell(row, "axes.op")), q.carried("under", "only", "from", "to", "rank", "all-ranks", "step", "per")
	if op == "" {
		for _, axis := range q.groupedAxes() {
			narrow(q, args, axis.Name, text(table.Cell(row, "axes."+axis.Name)))
		}
		return source.Starter{Name: "its-operators", Verb: "roofline", Args: args}, len(q.groupedAxes()) > 0
	}
	args["under"], args["group-by"] = exactGlob(op), []string{"name", "shape"}
	if q.trace.Has(trace.DeviceWork) {
		args["type"] = []string{"kernel", "memcpy", "memset"}
	}
	return source.Starter{Name: slug(op), Verb: "stats", Args: args}, true
}
