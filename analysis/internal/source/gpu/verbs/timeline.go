package verbs

import (
	"context"
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

const maxBuckets = 500_000

var timelineFields = relation.Fields[analyze.Bucket]{
	relation.Of(keyColumn, func(r analyze.Bucket) any { return fmt.Sprintf("bucket|%d..%d", r.Start, r.End) }),
	relation.Of(startColumn, func(r analyze.Bucket) any { return r.Start }),
	relation.Of(relation.Col("end_ns", result.Timestamp, "When the bucket ends.").Detailed(),
		func(r analyze.Bucket) any { return r.End }),
	relation.Of(relation.Col("cpu_busy_ns", result.Duration, "The time in which the host was in an operator or a runtime call, on any thread. Several ranks are summed.").Summed(),
		func(r analyze.Bucket) any { return r.CPUBusy }),
	relation.Of(relation.Col("gpu_busy_ns", result.Duration, "The time in which the device worked, on any stream. Several devices are summed.").Summed(),
		func(r analyze.Bucket) any { return r.GPUBusy }),
	relation.Of(relation.Col("comm_busy_ns", result.Duration, "The time in which the device communicated, or without one the host.").Summed(),
		func(r analyze.Bucket) any { return r.CommBusy }),
	relation.Of(relation.Col("cpu_ns", result.Duration, "The time of host events in the bucket. A sum: nested events all count.").Summed().Detailed(),
		func(r analyze.Bucket) any { return r.CPU }),
	relation.Of(relation.Col("gpu_ns", result.Duration, "The time of device work in it, summed over streams.").Summed().Detailed(),
		func(r analyze.Bucket) any { return r.GPU }),
	relation.Of(relation.Col("comm_ns", result.Duration, "The part of both that is communication.").Summed().Detailed(),
		func(r analyze.Bucket) any { return r.Comm }),
	relation.Of(relation.Col("event_count", result.Number, "The events that overlap it.").Summed(),
		func(r analyze.Bucket) any { return r.Count }),
	relation.Of(relation.Col("by_type_ns", result.JSON, "The time of each type of event.").Detailed(), timeByType),
	relation.Of(identityColumn, func(r analyze.Bucket) any { return label(r.Index) }),
}

func timeByType(bucket analyze.Bucket) any {
	times := map[string]int64{}
	for typ, time := range bucket.ByType {
		times[typ.String()] = time
	}
	return jsonCell(times)
}

func timelineVerb() verb {
	width := schema.Field{Name: "interval", Required: true, Doc: "The width of a bucket: any duration.", Choices: []schema.Choice{
		{Value: "10ms"}, {Value: "1ms"}, {Value: "100ms"},
	}}
	return verb{
		Verb: source.Verb{
			Name: "timeline", Doc: "Sums events over time, in buckets.", Limit: 1000,
			Fields: append([]schema.Field{width}, eventFields...),
		},
		shapes: [][]relation.Column{timelineFields.Columns()},
		check:  checkTimeline, plan: planTimeline,
		headline: func(q *boundQuery, table *result.Table) string {
			main := q.timelineMain()
			if int64(len(table.Rows)) < table.Matched { // The peak may be among the buckets that the limit has cut.
				return human.Join(human.Plural(table.Matched, "bucket"), strings.TrimSuffix(main, "_busy_ns")+" "+q.time(total(table, main)))
			}
			peak := largest(table, main)
			at := human.Duration(integer(table.Cell(peak, "start_ns")) - q.trace.Origin())
			return human.Join(human.Plural(table.Matched, "bucket"), fmt.Sprintf("peak %s at %s", human.Duration(human.Float(table.Cell(peak, main))), at))
		},
		drill: func(q *boundQuery, table *result.Table, row int) (source.Starter, bool) {
			args := q.carriedFilters()
			if q.filter.Types == trace.AllTypes && !q.filter.OnlyComm && q.filter.Name == nil && q.trace.Has(trace.Operators) {
				q.showWork(args)
			}
			from := literal(integer(table.Cell(row, "start_ns")) - q.trace.Origin())
			args["from"], args["to"] = from, literal(integer(table.Cell(row, "end_ns"))-q.trace.Origin())
			return source.Starter{Name: "from-" + from, Verb: "stats", Args: args}, true
		},
	}
}

// goodInterval gives about a hundred buckets.
func goodInterval(span interval.Interval) string {
	if span.Length() == 0 {
		return "1ms"
	}
	return literal(roundUp(span.Length() / 100))
}

func checkTimeline(q *boundQuery) {
	written := q.args.Text("interval")
	width, err := source.ParseDuration(written)
	q.checkEvents(nil)
	good := goodInterval(q.span())
	var problem source.Problem
	switch {
	case !q.args.Has("interval"):
		return
	case err != nil:
		problem = source.NewProblem(codeBadInterval, "interval", "`interval` %q is not a duration: %v", written, err).WithCause(err)
		if width, err := source.ParseDuration(mendUnit(written)); err == nil && width > 0 && q.span().Length()/width < maxBuckets {
			good = mendUnit(written)
		}
	case width <= 0:
		problem = source.NewProblem(codeSmallInterval, "interval", "`interval` %q is not more than 0 ns", written)
	case q.span().Length()/width >= maxBuckets:
		problem = source.NewProblem(codeManyBuckets, "interval", "`interval` %q makes %s buckets, and a timeline may have %s",
			written, human.Count(q.span().Length()/width), human.Count(maxBuckets))
	default:
		return
	}
	q.report(problem.WithHint("use a width such as %s", good).WithFix("Use "+good, source.Set("interval", good)))
}

func (q *boundQuery) timelineMain() string {
	if q.trace.Has(trace.DeviceWork) && q.filter.Types.Possible()&trace.DeviceTypes != 0 {
		return "gpu_busy_ns"
	}
	return "cpu_busy_ns"
}

func planTimeline(ctx context.Context, q *boundQuery) (relation.Relation, error) {
	width, _ := source.ParseDuration(q.args.Text("interval")) // The check has passed it.
	buckets, err := analyze.Timeline(ctx, q.trace, q.filter, width)
	echo := q.auxiliary()
	echo.Interval = width
	rel := answer(q, timelineFields, buckets, q.timelineMain())
	rel.Auxiliary = echo
	rel.Chart = result.Chart{Kind: result.Series, Labels: []string{"start_ns", "end_ns"}, Values: []string{"gpu_busy_ns", "cpu_busy_ns", "comm_busy_ns"}}
	return rel, err
}
