package verbs

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A capture can mislead in ways that leave its file intact. Each is a warning only for the queries whose figures it bears on,
// since a warning on every answer would teach people to ignore it.

var (
	codeLostKernels = Codes.Add(diagnostics.Warning, "gpu.kernels-lost", "The profiler dropped kernels, so device time is too low and idle time too high.",
		"The trace has their launch calls, but not the kernels. CUPTI drops records when its buffers are full, and those of kernels that "+
			"have not finished when the recording stops. Record fewer steps, and call `torch.cuda.synchronize()` before the profiler stops. "+
			"Launches during the capture of a graph run nothing, and do not count. A budget on these figures fails, unless its query says `allow-incomplete`.")
	codeCollidingIDs = Codes.Add(diagnostics.Warning, "gpu.ids-collide", "Several processes in one file use the same correlation ids, so kernels may be given to the wrong operator.",
		"Each process counts its ids for itself. This file was joined from several processes' traces, and nothing in it says to which of them "+
			"a kernel belongs. Totals by kernel name are right, but not those by operator, phase, module or launch call. "+
			"Name the folder of the original files instead, which are read as one trace.")
	codeClockBehind = Codes.Add(diagnostics.Warning, "gpu.device-clock-behind", "Device work starts before its own launch call, so the device's clock is behind the host's.",
		"The profiler converts the device's times to the host's clock, and some drivers and virtual machines get that wrong. Durations are right. "+
			"Launch delays, the causes of gaps and the critical path are not. Capture again with a current PyTorch and driver.")
	codeUnreadFile = Codes.Add(diagnostics.Warning, "gpu.unread-file", "A file in the trace's folder is named like a trace, but cannot be read as one.",
		"It may be a rank that the totals lack. Traces are read plain or as gzip, so unpack a zip, zstd, xz or bzip2 file. "+
			"If it is no part of the trace, move it, or name the traces with a glob.")
)

// noticeable is the share of a figure, as a percentage, from which a fault of the capture is worth a warning.
const noticeable = 1

// The verbs whose figures do not simply follow from the types of event that their query takes.
var (
	// These describe files, single events or memory.
	verbsWithoutTotals = []string{"summary", "prep", "schema", "inspect", "correlate", "memory"}
	// These sum the events of any type. All others are about device work.
	verbsOnAnyEvents = []string{"stats", "search", "timeline", "tree"}
	// These hold the times of the device against those of the host.
	verbsOnBothClocks = []string{"launches", "gaps", "critical-path", "what-if", adviseName, tracksName}
	// These need no launch calls, other than for steps.
	verbsOnWorkAlone = []string{"breakdown", "search", "timeline", "stats"}
)

// captureWarnings returns the warnings of those faults of the capture that bear on the query.
func (q *boundQuery) captureWarnings(ctx context.Context) (notes []result.Note, err error) {
	if slices.Contains(verbsWithoutTotals, q.verb) {
		return nil, nil
	}
	filter := q.filter
	if q.verb == "stragglers" { // One rank's figures come from the events of all.
		filter.Rank = 0
	}
	for _, check := range []struct {
		bears   bool
		measure func(context.Context, *trace.Trace, trace.Filter) (analyze.Fault, error)
		word    func(analyze.Fault) source.Problem
	}{
		{q.readsDeviceWork(), analyze.LostKernels, wordLostKernels},
		{q.readsLaunchContext(), analyze.CollidingWork, wordCollidingIDs},
		{slices.Contains(verbsOnBothClocks, q.verb), analyze.EarlyWork, q.wordClockBehind},
	} {
		if !check.bears {
			continue
		}
		fault, err := check.measure(ctx, q.trace, filter)
		if err != nil {
			return nil, err
		}
		if fault.Percent() >= noticeable {
			notes = append(notes, check.word(fault).Note)
		}
	}
	return slices.Concat(notes, q.unreadFiles(filter), q.unknownKinds()), nil
}

// mentions reports whether the text of any of some keys has any of some words in it.
func (q *boundQuery) mentions(keys []string, words ...string) bool {
	var text string
	for _, key := range keys {
		text += strings.Join(q.args.List(key), " ") + " " + q.args.Text(key) + " "
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(text), word) })
}

var clauseKeys = []string{"where", "sort", "expect"}

// readsDeviceWork reports whether the figures that were asked for are of device work.
// Rows of host events show the work under them too, but that is asked for only if a clause names it.
func (q *boundQuery) readsDeviceWork() bool {
	switch {
	case q.verb == "sql":
		return q.mentions([]string{"sql"}, "kernel", "device", "stream", "class")
	case slices.Contains(verbsOnAnyEvents, q.verb):
		return q.verb != "tree" && q.filter.Types.Possible()&trace.DeviceTypes != 0 || q.mentions(clauseKeys, "gpu")
	}
	return true
}

// readsLaunchContext reports whether the figures depend on which call launched each piece of device work.
func (q *boundQuery) readsLaunchContext() bool {
	if !slices.Contains(verbsOnWorkAlone, q.verb) {
		return q.readsDeviceWork()
	}
	if q.verb == "stats" && !q.filter.Types.Within(trace.DeviceTypes) && (!q.args.Has("expect") || q.mentions(clauseKeys, "gpu")) {
		return true
	}
	ofLaunch := func(axis trace.Axis) bool { return axis.Needs != 0 } // What only some captures record is recorded on the host.
	return q.readsDeviceWork() && (q.filter.Under != nil || q.verb == "stats" && slices.ContainsFunc(q.groupedAxes(), ofLaunch) ||
		slices.ContainsFunc(q.filter.Only, func(c trace.Condition) bool { return ofLaunch(c.Axis) }))
}

func wordLostKernels(fault analyze.Fault) source.Problem {
	return source.NewProblem(codeLostKernels, "", "the profiler dropped the kernels of %s of %s (%s), so device time is too low",
		human.Count(fault.Count), human.Plural(fault.Whole, "launch call"), human.Percent(fault.Percent())).
		WithHint("record fewer steps, and synchronize before the profiler stops").AsLostData()
}

func wordCollidingIDs(fault analyze.Fault) source.Problem {
	return source.NewProblem(codeCollidingIDs, "", "%s of the device time has correlation ids that several processes of one file share, so it may be given to the wrong operator",
		human.Percent(fault.Percent())).WithHint("name the folder of the ranks' own files, and not a file that was joined from them").AsLostData()
}

func (q *boundQuery) wordClockBehind(fault analyze.Fault) source.Problem {
	problem := source.NewProblem(codeClockBehind, "", "the device's clock is behind the host's: for %s, the launch call comes %s after the work on average",
		human.Plural(fault.Count, "device event"), human.Duration(fault.Part/fault.Count)).
		WithHint("durations are right, but launch delays and the causes of idle time are not")
	// The sums of these two verbs stay right, so only a budget on their delays or causes must fail.
	if (q.verb == "launches" || q.verb == "gaps") && !q.mentions(clauseKeys, "delay", "cause", "host") {
		return problem
	}
	return problem.AsLostData()
}

// unreadFiles warns of the files that were passed over, unless the query takes one rank that the trace has.
func (q *boundQuery) unreadFiles(filter trace.Filter) []result.Note {
	unread := q.trace.UnreadFiles()
	if len(unread) == 0 || filter.Rank.Present() && slices.Contains(q.trace.Ranks, filter.Rank.Value()) {
		return nil
	}
	return []result.Note{source.NewProblem(codeUnreadFile, "", "left out %s that may be part of the trace: %s", human.Plural(len(unread), "file"), human.List(unread)).
		WithHint("unpack it, or compress it with gzip alone").AsLostData().Note}
}

// unknownKinds warns of events of unknown kinds if the query takes all events, or asks for device work and the trace has none.
// A trace that has nothing else says so when it is opened.
func (q *boundQuery) unknownKinds() []result.Note {
	t := q.trace
	takesAll := slices.Contains(verbsOnAnyEvents, q.verb) && q.filter.Types == trace.AllTypes && q.filter.Name == nil
	count, kinds := t.UnknownKinds(t.FilesOf(q.filter))
	if t.Span == nil || 100*count < noticeable*t.EventCount() || !takesAll && (t.Has(trace.DeviceWork) || !q.readsDeviceWork()) {
		return nil
	}
	return []result.Note{trace.UnknownKindsProblem("the figures leave out "+human.Plural(count, "event"), kinds).Note}
}
