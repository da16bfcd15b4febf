package result_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"veloq-lsp/analysis/result"
)

func flatCSV(t *testing.T, answers ...result.Answer) string {
	t.Helper()
	var out strings.Builder
	if err := result.WriteFlatCSV(&out, answers); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFlatCSVHasAColumnForEachAxisAndFigure(t *testing.T) {
	stats := charted(result.Chart{}, "axes.name:text axes.rank:text total_ns:duration delta.total_ns:duration by_type_ns:json",
		[]any{`gemm<a, "b">`, "0", int64(1712195495505582988), int64(-5), json.RawMessage(`{"kernel":7,"ids":[1,2]}`)},
		[]any{"=1+1", "1", 2.5, nil, nil})
	want := `name,rank,total_ns,delta.total_ns,by_type_ns.kernel,by_type_ns.ids
"gemm<a, ""b"">",0,1712195495505582988,-5,7,"[1,2]"
'=1+1,1,2.5,,,
`
	if diff := cmp.Diff(want, flatCSV(t, stats)); diff != "" {
		t.Error(diff)
	}

	first, second := charted(result.Chart{}, "name:text count:number", []any{"a", int64(1)}), charted(result.Chart{}, "axes.name:text name:text", []any{"b", "c"})
	first.Name, second.Name = "first", "second"
	if diff := cmp.Diff("query,name,count,axes.name\nfirst,a,1,\nsecond,c,,b\n", flatCSV(t, first, second)); diff != "" {
		t.Error(diff)
	}
	if got := flatCSV(t, charted(result.Chart{}, "name:text count:number")); got != "name,count\n" {
		t.Errorf("an answer without rows gave %q", got)
	}
}

const origin = int64(1712195495000000000)

// timelineOf returns a launch call and two kernels of one stream, the second of which starts before the first has ended.
func timelineOf(name string) result.Answer {
	row := func(track string, depth int64, typ, name, id string, start, duration int64, launch any) []any {
		return []any{track, depth, typ, name, id, origin + start, duration, int64(1), launch}
	}
	a := charted(result.Chart{Kind: result.Tracks, View: &result.TimelineView{Start: origin, End: origin + 10_000}},
		"track:text depth:id type:text name:text row_id:text start_ns:timestamp duration_ns:duration count:number launch_row_id:text",
		row("device 0 · stream 7", 0, "kernel", name, "kernel:1", 2001, 3000, "runtime:0"),
		row("device 0 · stream 7", 1, "kernel", "next", "kernel:2", 5000, 2500, nil),
		row("host · thread 1", 0, "runtime", "launch", "runtime:0", 0, 1000, nil))
	a.TraceSpan = &result.TraceSpan{Origin: origin}
	return a
}

func TestPerfettoHasNestedThreadsAndLaunchArrows(t *testing.T) {
	var out strings.Builder
	if err := result.WritePerfetto(&out, []result.Answer{{Name: "other"}, timelineOf(`a"b`)}); err != nil {
		t.Fatal(err)
	}
	var trace struct {
		TraceEvents []struct {
			Ph, Name string
			PID, TID int
			TS, Dur  json.Number
			Args     struct{ Name string }
		}
	}
	if err := json.Unmarshal([]byte(out.String()), &trace); err != nil {
		t.Fatal(err)
	}
	processes, threads := map[int]string{}, map[int]string{}
	var got []string
	for _, e := range trace.TraceEvents {
		switch {
		case e.Name == "process_name":
			processes[e.PID] = e.Args.Name
		case e.Name == "thread_name":
			threads[e.TID] = e.Args.Name
		case e.Ph != "M":
			got = append(got, fmt.Sprintf("%s %s/%s %s %s+%s", e.Ph, processes[e.PID], threads[e.TID], e.Name, e.TS, e.Dur))
		}
	}
	want := []string{
		`X device 0/stream 7 a"b 2.001+3.000`, "X device 0/stream 7 (overlapping 1) next 5.000+2.500", "X host/thread 1 launch 0.000+1.000",
		"s host/thread 1 launch 0.000+", "f device 0/stream 7 launch 2.001+",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	for _, answers := range [][]result.Answer{{{Name: "other"}}, {timelineOf("a"), timelineOf("b")}} {
		if err := result.WritePerfetto(&out, answers); err == nil {
			t.Errorf("%d answers that are not one timeline were written", len(answers))
		}
	}
}

func TestANameCannotEndATimelinesScript(t *testing.T) {
	const markup = `</script><img src=x><!--`
	p := renderPage(t, timelineOf(markup))
	if images, scripts := len(p.find("img")), len(p.find("script")); images != 0 || scripts != 2 {
		t.Fatalf("the page has %d images and %d scripts", images, scripts)
	}
	var data struct{ Names []struct{ Full string } }
	if err := json.Unmarshal([]byte(p.find("script")[0].attr("")), &data); err != nil || data.Names[0].Full != markup {
		t.Errorf("the timeline has the names %v, and the error %v", data.Names, err)
	}
}

func TestAReportLinksTheRowsThatItsTimelineHas(t *testing.T) {
	events := charted(result.Chart{}, "name:text", []any{"shown"}, []any{"later"})
	events.Table.Moments = map[int]result.Moment{
		0: {Timed: true, Start: origin + 100, End: origin + 300},
		1: {Timed: true, Start: origin + 20_000, End: origin + 21_000},
	}
	p := renderPage(t, events, timelineOf("a"))
	p.want(t, ".on-timeline", "href", "#answer-1", "")
	p.want(t, ".on-timeline", "data-focus", `{"range":[100,300]}`, "")
}

func TestTextShowsHowBusyEachTrackIs(t *testing.T) {
	var out strings.Builder
	if err := result.WriteText(&out, []result.Answer{timelineOf("a")}, result.Layout{}); err != nil {
		t.Fatal(err)
	}
	// The kernels cover 5.5 µs of 10, and the call 1.
	for _, want := range []string{"55% busy", "10% busy"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the text lacks %q:\n%s", want, out.String())
		}
	}
}
