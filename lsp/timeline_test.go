package lsp

import (
	"encoding/csv"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

// A picture is what the tests need of veloq/timeline's reply.
type picture struct {
	Timeline struct {
		Offset, Length int64
		Events         struct {
			ID     []string
			Merged [][3]int64
		}
		Focus *struct {
			Event string
			Range [2]int64
		}
	}
}

// The kernels of traceOf start 100 ms apart, and the first starts the trace.
const kernelPeriod = 100_000_000

func TestZoomingFetchesMergedEvents(t *testing.T) {
	e := start(t, lsptest.Config{})
	e.WriteFile("trace.json", traceOf(40))
	b := openSpec(e, basicSpec+"  all: {verb: tracks, limit: 2}\n")
	var whole, part picture
	e.Call("veloq/timeline", object{"uri": b.URI, "query": "all"}, &whole)
	var count int64
	for _, merged := range whole.Timeline.Events.Merged {
		count += merged[1]
	}
	wantEqual(t, count, 40)

	within := object{"uri": b.URI, "query": "all", "window": []int64{2*kernelPeriod - 1, 4*kernelPeriod + 1}}
	e.Call("veloq/timeline", within, &part)
	wantEqual(t, part.Timeline.Events.ID, []string{"kernel:2", "kernel:3", "kernel:4"})

	var opened struct{ Content string }
	within["event"] = "kernel:3"
	e.Call("veloq/openEvent", within, &opened)
	wantText(t, opened.Content, "relu", "4.00 ms")
	within["event"] = "kernel:9"
	wantError(t, e.Try("veloq/openEvent", within), -32602, "kernel:9")
	wantError(t, e.Try("veloq/timeline", object{"uri": b.URI, "query": "hot"}), -32602, "no timeline")
}

func TestARowLeadsToItsTimeline(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+"  idle: {verb: gaps, sort: start}\n")
	var event, gap picture
	e.Call("veloq/timeline", object{"uri": b.URI, "query": "slow", "row": 0}, &event)
	wantEqual(t, event.Timeline.Focus.Event, "kernel:2")
	wantEqual(t, event.Timeline.Offset+event.Timeline.Focus.Range[0], 2*kernelPeriod)

	// The first gap lasts from the end of a kernel of 1 ms to the start of the next.
	e.Call("veloq/timeline", object{"uri": b.URI, "query": "idle", "row": 0}, &gap)
	at := gap.Timeline
	wantEqual(t, []int64{at.Offset + at.Focus.Range[0], at.Offset + at.Focus.Range[1]}, []int64{1_000_000, kernelPeriod})
	wantEqual(t, at.Events.ID, []string{"kernel:0", "kernel:1"})
	wantError(t, e.Try("veloq/timeline", object{"uri": b.URI, "query": "idle", "row": 99}), -32602, "row 99")

	var opened struct{ TimelineEdit lsptest.WorkspaceEdit }
	e.Call("veloq/openRow", object{"uri": b.URI, "query": "slow", "row": 0}, &opened)
	b.Apply(opened.TimelineEdit)
	b.AwaitHint("slow-timeline", "1 event in 13.0 ms") // A kernel of 3 ms, and 5 ms on either side.
}

func TestASecondDrillAddsNoTwin(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec)
	b.AwaitCodes()
	type lead struct {
		Edit    *lsptest.WorkspaceEdit
		Drilled *lsptest.Location
	}
	open := func(row int) (opened lead) {
		e.Call("veloq/openRow", object{"uri": b.URI, "query": "hot", "row": row}, &opened)
		return opened
	}
	b.Apply(*open(1).Edit)
	b.AwaitCodes()
	again := open(1)
	wantEqual(t, again.Edit, nil)
	wantEqual(t, b.Slice(again.Drilled.Range), "in-relu")
	if open(0).Edit == nil {
		t.Error("another row has no query of its own")
	}
}

func TestOnlyRowsThatLeadSomewhereAreListed(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, basicSpec+"  plain: {verb: sql, sql: SELECT 1 AS one}\n")
	b.AwaitHint("plain", "1")
	b.AwaitCodes()
	var rendered struct{ Leads map[string][]int }
	e.Call("veloq/render", object{"uri": b.URI, "format": "html", "leads": true}, &rendered)
	wantEqual(t, rendered.Leads, map[string][]int{"hot": {0, 1}, "slow": {0, 1, 2}})
}

func TestAnExportHasAllRowsUnlessLimited(t *testing.T) {
	e := start(t, lsptest.Config{})
	e.WriteFile("trace.json", traceOf(120)) // By default search returns 100.
	b := openSpec(e, basicSpec+"  all: {verb: search}\n  few: {verb: search, limit: 7}\n  broken: {verb: stats, type: kernal}\n")
	for query, rows := range map[string]int{"all": 120, "few": 7} {
		var rendered struct{ Content string }
		e.Call("veloq/render", object{"uri": b.URI, "query": query, "format": "flat-csv"}, &rendered)
		records, err := csv.NewReader(strings.NewReader(rendered.Content)).ReadAll()
		wantEqual(t, err, nil)
		wantEqual(t, len(records), 1+rows)
	}
	wantError(t, e.Try("veloq/render", object{"uri": b.URI, "query": "broken", "format": "flat-csv"}), -32602, "kernal")
	wantError(t, e.Try("veloq/render", object{"uri": b.URI, "query": "all", "format": "perfetto"}), -32602, "tracks")
}

func TestAnAnswersLinesIncludeItsComment(t *testing.T) {
	e := start(t, lsptest.Config{})
	b := openSpec(e, `traces: {run: trace.json}
queries:
  # Which kernels?
  # The top ones.
  hot:
    verb: stats
    # limit: 3

  # And at what time?
  when: {verb: tracks}
defaults: {type: kernel}
`)
	b.AwaitHint("when", "5 events")
	b.AwaitHint("hot", "ms")
	type entry struct {
		Lines    lineRange
		Timeline bool
	}
	var listed struct{ Answers []entry }
	e.Call("veloq/answers", object{"uri": b.URI}, &listed)
	wantEqual(t, listed.Answers, []entry{{lineRange{2, 6}, false}, {lineRange{8, 9}, true}})
}
