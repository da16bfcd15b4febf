package result

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"veloq-lsp/analysis/internal/human"
)

// A chromeEvent is an entry of a trace in Chrome's JSON format, which Perfetto opens. Times are microseconds.
type chromeEvent struct {
	Phase    string         `json:"ph"`
	Category string         `json:"cat,omitempty"`
	Name     string         `json:"name"`
	Process  int            `json:"pid"`
	Thread   int            `json:"tid"`
	Start    json.Number    `json:"ts,omitempty"`
	Duration json.Number    `json:"dur,omitempty"`
	FlowID   int            `json:"id,omitempty"`
	Binding  string         `json:"bp,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

// WritePerfetto writes the one timeline among the answers as Chrome trace JSON. Its times count from the start of the trace.
func WritePerfetto(w io.Writer, answers []Answer) error {
	var names []string
	var timeline Answer
	for _, a := range answers {
		if a.IsTimeline() {
			timeline, names = a, append(names, a.Name)
		}
	}
	switch {
	case len(names) == 0:
		return errors.New("the format perfetto needs the answer of a query with the verb tracks")
	case len(names) > 1:
		return fmt.Errorf("the format perfetto holds one timeline; choose one of the queries %s", human.List(names))
	}
	out := bufio.NewWriter(w)
	separator := `{"displayTimeUnit":"ns","traceEvents":[` + "\n"
	encoder := json.NewEncoder(out)
	for _, event := range timeline.chromeEvents() {
		_, _ = out.WriteString(separator) // Flush reports the writer's first error.
		if err := encoder.Encode(event); err != nil {
			return err
		}
		separator = ","
	}
	if separator != "," {
		_, _ = out.WriteString(separator)
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// chromeEvents returns a process for each device and host, a thread for each track, the events, and an arrow for each launch.
func (a Answer) chromeEvents() (all []chromeEvent) {
	tracks, events := a.Table.trackEvents()
	slices.SortStableFunc(events, func(a, b trackEvent) int {
		return cmp.Or(cmp.Compare(a.track, b.track), cmp.Compare(a.start, b.start), cmp.Compare(b.duration, a.duration))
	})
	describe := func(kind string, process, thread int, name string) {
		all = append(all,
			chromeEvent{Phase: "M", Name: kind + "_name", Process: process, Thread: thread, Args: map[string]any{"name": name}},
			chromeEvent{Phase: "M", Name: kind + "_sort_index", Process: process, Thread: thread, Args: map[string]any{"sort_index": len(all)}})
	}
	var ids textTable // Processes and threads share their numbers' range, since Perfetto ties a thread to the process of its number.
	var threads nestedThreads
	byID := map[string]chromeEvent{}
	for i, e := range events {
		if i > 0 && e.track != events[i-1].track {
			threads = nil
		}
		owner, own := splitTrack(tracks[e.track])
		if n := threads.place(e); n > 0 {
			own += fmt.Sprintf(" (overlapping %d)", n)
		}
		known := len(ids.texts)
		process, thread := ids.index(owner)+1, ids.index(owner+"\x00"+own)+1
		if process > known {
			describe("process", process, 0, owner)
		}
		if thread > known {
			describe("thread", process, thread, own)
		}
		slice := chromeEvent{
			Phase: "X", Category: e.typ, Name: e.name, Process: process, Thread: thread,
			Start: microseconds(e.start - a.origin()), Duration: microseconds(e.duration), Args: e.chromeArgs(),
		}
		all, byID[e.id] = append(all, slice), slice
	}
	for i, e := range events {
		if call, ok := byID[e.launchID]; ok && e.launchID != "" {
			work := byID[e.id]
			all = append(all,
				chromeEvent{Phase: "s", Category: "launch", Name: "launch", FlowID: i + 1, Process: call.Process, Thread: call.Thread, Start: call.Start},
				chromeEvent{Phase: "f", Category: "launch", Name: "launch", FlowID: i + 1, Process: work.Process, Thread: work.Thread, Start: work.Start, Binding: "e"})
		}
	}
	return all
}

func (e trackEvent) chromeArgs() map[string]any {
	args := map[string]any{"count": e.count, "critical": e.critical}
	for name, value := range map[string]any{"row_id": e.id, "frame": e.frame, "step": e.step} {
		if value != nil && value != "" {
			args[name] = value
		}
	}
	return args
}

// nestedThreads spreads the events of one track over as many threads as it takes for those of each to nest.
// Perfetto drops or misplaces an event that only overlaps another. Each thread is the ends of its open events.
type nestedThreads [][]int64

// place takes events in order of their start, the longer first, and returns each one's thread.
func (threads *nestedThreads) place(e trackEvent) int {
	for i, open := range *threads {
		for len(open) > 0 && open[len(open)-1] <= e.start {
			open = open[:len(open)-1]
		}
		if len(open) == 0 || e.end() <= open[len(open)-1] {
			(*threads)[i] = append(open, e.end())
			return i
		}
	}
	*threads = append(*threads, []int64{e.end()})
	return len(*threads) - 1
}

// microseconds writes nanoseconds exactly.
func microseconds(ns int64) json.Number {
	sign := ""
	if ns < 0 {
		sign, ns = "-", -ns
	}
	return json.Number(fmt.Sprintf("%s%d.%03d", sign, ns/1000, ns%1000))
}
