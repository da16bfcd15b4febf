package ingest

import (
	"cmp"
	"context"
	"errors"
	"math"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A Summarizer is a Format that can give a file's kernels far sooner than all its events, because it can skip the rest.
type Summarizer interface {
	// Summarize feeds a file's kernels to a summary, and tells it the times of the other events.
	// It returns ErrNoSummary if Read would warn of something, or would hardly be slower.
	Summarize(ctx context.Context, input Input, into *Summary) error
}

// ErrNoSummary says that a file must be read whole.
var ErrNoSummary = errors.New("the file must be read whole")

// A Summary collects the durations of a file's kernels by name. Its cache entry has only the meta, the names and the sums,
// which is all that a list of the kernels by name needs.
type Summary struct {
	// Meta is for the format to fill in the ranks. The summary adds the times and the counts.
	Meta tables.Meta

	byName map[string]*Durations
	names  []string // In the order in which they were met.
	room   int64    // The bytes that may be used.
}

// Durations are those of the kernels of one name.
type Durations struct{ aggregate nameAggregate }

// Kernels returns the durations of a name, for Add.
func (s *Summary) Kernels(name string) *Durations {
	if s.byName[name] == nil {
		s.byName[name], s.names = &Durations{}, append(s.names, name)
	}
	return s.byName[name]
}

// Add adds a kernel.
func (s *Summary) Add(to *Durations, start, duration int64) error {
	n := &to.aggregate
	n.durations = append(n.durations, duration)
	n.add(&n.Total, duration)
	const bytesPerKernel = 32 // Its duration, and the garbage of a list that grows.
	if s.Meta.Survey.Events++; n.overflows || s.Meta.Survey.Events*bytesPerKernel > s.room {
		return ErrNoSummary
	}
	return s.Cover(start, duration)
}

// Cover extends the file's time to that of an event. It fails for a time that a Builder would repair.
func (s *Summary) Cover(start, duration int64) error {
	if duration < 0 || duration > maxDuration || !startIsInRange(start) || start == 0 && duration == 0 {
		return ErrNoSummary
	}
	s.Meta.Start, s.Meta.End = min(s.Meta.Start, start), max(s.Meta.End, start+duration)
	return nil
}

// BuildSummary is Build for a Summary.
func BuildSummary(ctx context.Context, format Format, input Input, memory int64) error {
	summarizer, ok := format.(Summarizer)
	if !ok {
		return ErrNoSummary
	}
	s := &Summary{byName: map[string]*Durations{}, room: cmp.Or(memory, math.MaxInt64)}
	s.Meta = tables.Meta{Format: format.Name(), Timed: true, Start: math.MaxInt64, End: math.MinInt64}
	if err := summarizer.Summarize(ctx, input, s); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	const mostNames = 100_000
	if len(s.names) == 0 || len(s.names) > mostNames {
		return ErrNoSummary
	}
	s.Meta.Survey.Types[tables.Kernel] = s.Meta.Survey.Events

	var names []tables.NameRow
	var sums []tables.SumRow
	for _, name := range s.names {
		n := &s.byName[name].aggregate
		n.Name, n.Type, n.Count, n.Self, n.GPU = tables.TextID(name), int32(tables.Kernel), int64(len(n.durations)), n.Total, n.Total
		n.finish()
		sums = append(sums, n.SumRow)
		names = append(names, tables.NameRow{ID: n.Name, Text: name, Type: n.Type, Count: n.Count, Total: n.Total})
	}
	return errors.Join(
		tables.Write(ctx, input.Dir, tables.NamesFile, each(names)),
		tables.Write(ctx, input.Dir, tables.SumsFile, each(sums)),
		tables.WriteMeta(input.Dir, &s.Meta),
	)
}

// CheckRoom is Builder.CheckRoom for a summary.
func (s *Summary) CheckRoom(bytes int64) error {
	if bytes > s.room {
		return ErrNoSummary
	}
	return nil
}
