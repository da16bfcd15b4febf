package pytorch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var timelineColumns = []store.Column{
	keyColumn, startColumn,
	store.Col("end_ns", result.Timestamp, "When the bucket ends.").Detailed(),
	store.Col("cpu_ns", result.Duration, "The time of host events in the bucket. A sum: nested events all count.").Summed(),
	store.Col("gpu_ns", result.Duration, "The time of device work in it, summed over streams.").Summed(),
	store.Col("comm_ns", result.Duration, "The part of both that is communication.").Summed(),
	store.Col("event_count", result.Number, "The events that overlap it.").Summed(),
	store.Col("by_type_ns", result.JSON, "The time of each type of event.").Detailed(),
	identityColumn,
}

const maxBuckets = 500_000

func timelineVerb() verb {
	interval := schema.Field{Name: "interval", Required: true, Doc: "The width of a bucket: any duration.", Choices: []schema.Choice{
		{Value: "10ms"}, {Value: "1ms"}, {Value: "100ms"},
	}}
	return verb{
		Verb: source.Verb{
			Name: "timeline", Doc: "Sums events over time, in buckets.", Limit: 1000,
			Fields: append([]schema.Field{interval}, eventFields...), BeforeOpening: []string{codeBadInterval.Name},
		},
		shapes: [][]store.Column{timelineColumns},
		check:  checkTimeline, plan: planTimeline,
		headline: func(q *question, table *result.Table) string {
			main := q.timelineMain()
			if int64(len(table.Rows)) < table.Matched { // The peak may be among the buckets that the limit has cut.
				return human.Join(human.Plural(table.Matched, "bucket"), strings.TrimSuffix(main, "_ns")+" "+q.time(total(table, main)))
			}
			peak := largest(table, main)
			at := human.Duration(integer(table.Cell(peak, "start_ns")) - q.trace.origin())
			return human.Join(human.Plural(table.Matched, "bucket"), fmt.Sprintf("peak %s at %s", human.Duration(human.Float(table.Cell(peak, main))), at))
		},
		drill: func(q *question, table *result.Table, row int) (source.Starter, bool) {
			args := q.carried("type", "name", "name-regex", "under", "duration", "is-comm", "rank", "all-ranks", "device", "stream", "step")
			from := literal(integer(table.Cell(row, "start_ns")) - q.trace.origin())
			args["from"], args["to"] = from, literal(integer(table.Cell(row, "end_ns"))-q.trace.origin())
			return source.Starter{Name: "from-" + from, Verb: "stats", Args: args}, true
		},
	}
}

// timelineSpan is the part of the trace that the window admits.
func (q *question) timelineSpan() interval {
	if q.trace == nil || q.trace.span == nil {
		return interval{}
	}
	span := *q.trace.span
	if q.window != nil {
		span.start = min(max(span.start, q.window.start), span.end)
		span.end = max(min(span.end, q.window.end), span.start)
	}
	return span
}

// goodInterval gives about a hundred buckets.
func goodInterval(span interval) string {
	if span.length() == 0 {
		return "1ms"
	}
	return literal(roundUp(span.length() / 100))
}

func checkTimeline(q *question) {
	written := q.args.Text("interval")
	width, err := source.ParseDuration(written)
	q.checkEvents(nil)
	good := goodInterval(q.timelineSpan())
	var problem source.Problem
	switch {
	case !q.args.Has("interval"):
		return
	case err != nil:
		problem = source.NewProblem(codeBadInterval, "interval", "`interval` %q is not a duration: %v", written, err).WithCause(err)
		if width, err := source.ParseDuration(mendUnit(written)); err == nil && width > 0 && q.timelineSpan().length()/width < maxBuckets {
			good = mendUnit(written)
		}
	case width <= 0:
		problem = source.NewProblem(codeSmallInterval, "interval", "`interval` %q is not more than 0 ns", written)
	case q.timelineSpan().length()/width >= maxBuckets:
		problem = source.NewProblem(codeManyBuckets, "interval", "`interval` %q makes %s buckets, and a timeline may have %s",
			written, human.Count(q.timelineSpan().length()/width), human.Count(maxBuckets))
	default:
		return
	}
	// VeloQ reports an unreadable interval first, and a small one just before the filters on names.
	at := slices.IndexFunc(q.problems, func(p source.Problem) bool { return err != nil || p.Key == "name" || p.Key == "name-regex" })
	if at < 0 {
		at = len(q.problems)
	}
	q.problems = slices.Insert(q.problems, at, problem.WithHint("use a width such as %s", good).WithFix("Use "+good, source.Set("interval", good)))
}

func (q *question) timelineMain() string {
	if q.trace.hasDeviceWork() && q.types.possible()&deviceTypes != 0 {
		return "gpu_ns"
	}
	return "cpu_ns"
}

// A load is an amount for each type of event, and last for communication.
type load [kineto.NoEvent + 1]int64

// A change is how a bucket differs from the one before. An event counts as filling every bucket
// from its first to its last, less what it misses of those two, so that a long one costs no more than a short one.
type change struct {
	begun, ended, missed load
}

func planTimeline(ctx context.Context, q *question) (store.Relation, error) {
	t, span := q.trace, q.timelineSpan()
	width, _ := source.ParseDuration(q.args.Text("interval"))
	selection, err := q.selection()
	if err != nil {
		return store.Relation{}, err
	}
	// One bucket that is wider than the trace holds the same as one that is as wide, and cannot overflow.
	step := min(width, span.end-t.origin()+1)
	changes := map[int64]*change{}
	err = t.store.Each(ctx, store.Q(`SELECT begins // ?, (ends - 1) // ?, type, comm, count(*), sum(begins % ?), sum(? - 1 - (ends - 1) % ?)
		FROM (SELECT greatest(start, ?) - ? AS begins, least(start + duration, ?) - ? AS ends, type, ? AS comm ?) WHERE ends > begins GROUP BY ALL`,
		step, step, step, step, step, span.start, t.origin(), span.end, t.origin(), t.isComm(), selection), func(row []any) error {
		for _, bucket := range row[:2] {
			if changes[integer(bucket)] == nil {
				changes[integer(bucket)] = &change{}
			}
		}
		first, last, kinds := changes[integer(row[0])], changes[integer(row[1])], []int64{integer(row[2])}
		if row[3] == true {
			kinds = append(kinds, int64(kineto.NoEvent))
		}
		for _, kind := range kinds {
			first.begun[kind] += integer(row[4])
			last.ended[kind] += integer(row[4])
			first.missed[kind] += integer(row[5])
			last.missed[kind] += integer(row[6])
		}
		return nil
	})

	echo := q.auxiliary()
	echo.Interval = width
	relation := store.Relation{
		Columns: timelineColumns, Main: q.timelineMain(), Identity: store.Ident(identityColumn.Name), Steps: q.stepsInScope(), Auxiliary: echo,
		Chart: result.Chart{Kind: result.Series, Labels: []string{"start_ns", "end_ns"}, Values: []string{"gpu_ns", "cpu_ns", "comm_ns"}},
	}
	var running load
	buckets := slices.Sorted(maps.Keys(changes))
	for i, bucket := range buckets {
		c := changes[bucket]
		for kind := range running {
			running[kind] += c.begun[kind]
		}
		relation.Rows = append(relation.Rows, bucketRow(t.origin(), bucket, width, step, running, c.missed))
		for kind := range running {
			running[kind] -= c.ended[kind]
		}
		for between := bucket + 1; running != (load{}) && between < buckets[i+1]; between++ {
			relation.Rows = append(relation.Rows, bucketRow(t.origin(), between, width, step, running, load{}))
		}
	}
	return relation, err
}

func bucketRow(origin, bucket, width, step int64, running, missed load) []any {
	var cpu, gpu, count int64
	byType := map[string]int64{}
	for typ := range kineto.NoEvent {
		if running[typ] == 0 {
			continue
		}
		time := running[typ]*step - missed[typ]
		if byType[typ.String()], count = time, count+running[typ]; typ.OnDevice() {
			gpu += time
		} else {
			cpu += time
		}
	}
	start := origin + bucket*step
	end := saturatingAdd(start, width)
	return []any{
		fmt.Sprintf("bucket|%d..%d", start, end), start, end, cpu, gpu, running[kineto.NoEvent]*step - missed[kineto.NoEvent],
		count, jsonCell(byType), label(bucket),
	}
}
