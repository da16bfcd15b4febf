package verbs

import (
	"strings"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/diagnostics"
)

var windowFields = []schema.Field{
	{Name: "from", Doc: "The start of a window that events must overlap: a time from the trace's first event (`1.5ms`), " +
		"or after `@` a time on its clock. Needs `to`."},
	{Name: "to", Doc: "The end of the window, written like `from`."},
}

// A bound is one end of a window, as it is written.
type bound struct {
	time     int64
	absolute bool
}

func parseBound(text string) (b bound, err error) {
	text, b.absolute = strings.CutPrefix(strings.TrimSpace(text), "@")
	b.time, err = source.ParseDuration(text)
	return b, err
}

func (q *boundQuery) resolve(b bound) int64 {
	if b.absolute || q.trace == nil {
		return b.time
	}
	return interval.SaturatingAdd(q.trace.Origin(), b.time)
}

func (q *boundQuery) readWindow() {
	if q.args.Has("from") != q.args.Has("to") {
		q.reportMissingBound()
	}
	from, hasFrom := q.readBound("from", codeBadFrom)
	to, hasTo := q.readBound("to", codeBadTo)
	if !hasFrom || !hasTo || q.trace == nil && from.absolute != to.absolute {
		return
	}
	window := interval.Interval{Start: q.resolve(from), End: q.resolve(to)}
	if window.End > window.Start {
		q.filter.Window = &window
		return
	}
	problem := source.NewProblem(codeEmptyWindow, "to", "`to` (%s) is not after `from` (%s)", q.args.Text("to"), q.args.Text("from")).
		WithHint("a window runs from the earlier time to the later")
	if from.absolute != to.absolute {
		problem = problem.WithHint("on the trace's clock, `from` is %d ns and `to` is %d ns", window.Start, window.End)
	}
	if window.End < window.Start {
		problem = problem.WithFix("Swap from and to", source.Set("from", q.args["to"]), source.Set("to", q.args["from"]))
	}
	q.report(problem.WithFix("Remove the window", source.Remove("from"), source.Remove("to")))
}

func (q *boundQuery) readBound(key string, code diagnostics.Code) (bound, bool) {
	if !q.args.Has(key) {
		return bound{}, false
	}
	written := q.args.Text(key)
	b, err := parseBound(written)
	if err != nil {
		problem := source.NewProblem(code, key, "`%s` %q is not a time: %v", key, written, err).WithCause(err).
			WithHint("write a time from the trace's first event, such as 1.5ms, or @ and a time on its clock")
		if _, err := parseBound(mendUnit(written)); err == nil {
			problem = problem.WithFix("Use "+mendUnit(written), source.Set(key, mendUnit(written)))
		}
		q.report(problem)
	}
	return b, err == nil
}

func (q *boundQuery) reportMissingBound() {
	given, missing := "from", "to"
	if q.args.Has("to") {
		given, missing = missing, given
	}
	problem := source.NewProblem(codeMissingBound, given, "`%s` needs `%s`", given, missing).WithHint("give both ends of the window, or neither")
	problem.AwaitsTrace = q.trace == nil // The best fix needs to know where the trace ends.
	if b, err := parseBound(q.args.Text(given)); err == nil && q.trace != nil && q.trace.Span != nil {
		span := *q.trace.Span
		if end := roundUp(span.Length()); missing == "to" && q.resolve(b) < span.End {
			problem = problem.WithFix("Go on to the end of the trace", source.Set("to", literal(end)))
		} else if missing == "from" && q.resolve(b) > span.Start {
			problem = problem.WithFix("Begin at the start of the trace", source.Set("from", "0ms"))
		}
	}
	q.report(problem.WithFix("Remove "+given, source.Remove(given)))
}

// windowEcho is the window as an answer repeats it.
func (q *boundQuery) windowEcho() []int64 {
	if q.filter.Window == nil {
		return nil
	}
	return []int64{q.filter.Window.Start, q.filter.Window.End}
}

// span returns the part of the trace that the window admits. It is empty while only the text is checked.
func (q *boundQuery) span() interval.Interval {
	if q.trace == nil {
		return interval.Interval{}
	}
	return q.trace.SpanWithin(q.filter.Window)
}
