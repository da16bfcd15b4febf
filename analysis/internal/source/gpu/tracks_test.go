package gpu

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/result"
)

// twoLaunches is a step whose second kernel runs on after the host has finished. Times are microseconds.
func twoLaunches(step, at int) []string {
	work := func(id int) string { return fmt.Sprintf(`"correlation":%d,"device":0,"stream":7`, 10*step+id) }
	call := func(id int) string { return fmt.Sprintf(`"correlation":%d`, 10*step+id) }
	return []string{
		x("user_annotation", fmt.Sprint("ProfilerStep#", step), 1, at, 100, ""),
		x("cpu_op", "aten::mm", 1, at+10, 30, ""),
		x("cuda_runtime", "cudaLaunchKernel", 1, at+20, 5, call(1)),
		x("kernel", "short", 7, at+30, 10, work(1)),
		x("cuda_driver", "cuLaunchKernel", 1, at+60, 5, call(2)),
		x("kernel", "long", 7, at+70, 80, work(2)),
	}
}

func TestTracksNestEventsAndTieKernelsToTheirLaunches(t *testing.T) {
	got := ask(t, write(t, "", twoLaunches(1, 1000)...), "tracks")
	got.is("track depth name duration_ns count launch_row_id",
		"device 0 · stream 7 0 short 10000 1 runtime:2",
		"device 0 · stream 7 0 long 80000 1 driver:4",
		"host · thread 1 0 ProfilerStep#1 100000 1 none",
		"host · thread 1 1 aten::mm 30000 1 none",
		"host · thread 1 1 cuLaunchKernel 5000 1 none",
		"host · thread 1 2 cudaLaunchKernel 5000 1 none")
	equal(t, "headline", got.Headline, "step 1 · 6 events in 150 µs")

	// The step ends with the long kernel, which waited for its launch and not for the short one.
	equal(t, "critical", got.lines("name critical")[:2], []string{"short false", "long true"})
	path := got.Chart.View.CriticalPath["device 0 · stream 7"]
	equal(t, "the device's part of the path", path, [][2]int64{{1_065_000, 1_150_000}}) // From the end of its launch call.
}

func TestOverlappingKernelsOfAStreamTakeTwoLevels(t *testing.T) {
	var events []string
	for i := range 5 {
		events = append(events, x("kernel", "k", 7, 100+10*i, 12, `"device":0,"stream":7`))
	}
	got := ask(t, write(t, "", events...), "tracks sort=start")
	got.is("depth", "0", "1", "0", "1", "0")
	got.is("critical", "none", "none", "none", "none", "none") // No launch is recorded, so the path is not known.
}

func TestTracksShowATypicalStep(t *testing.T) {
	var events []string
	at := 1000
	for step, length := range []int{900, 300, 200, 250, 400} {
		events = append(events, x("user_annotation", fmt.Sprint("ProfilerStep#", step), 1, at, length, ""), x("cpu_op", "op", 1, at+1, 50, ""))
		at += length
	}
	path := write(t, "", append(events, x("user_annotation", "ProfilerStep#5", 1, at, 1, ""))...)
	// Without the first, the last and the empty one after it, the steps take 300, 200 and 250 µs.
	equal(t, "by default", ask(t, path, "tracks").Headline, "step 3 · 2 events in 250 µs")
	equal(t, "when asked", ask(t, path, "tracks step=0").Headline, "step 0 · 2 events in 900 µs")
	equal(t, "an unknown step", len(ask(t, path, "tracks step=9").Rows), 0)
}

func TestAStepsWindowHasTheWorkOfItsNeighbours(t *testing.T) {
	path := write(t, "", slices.Concat(twoLaunches(1, 1000), twoLaunches(2, 1100))...)
	ask(t, path, "tracks step=2; type=kernel; sort=start").is("name step", "long 1", "short 2", "long 2")
}

func TestTracksPutRanksOnOneClock(t *testing.T) {
	const ahead = 50_000 // The second rank's clock, in microseconds.
	dir := t.TempDir()
	for rank, clock := range []int{0, ahead} {
		events := []string{x("user_annotation", "ProfilerStep#1", 1, 1000+clock, 9000, "")}
		for i := range 8 {
			// The second rank joins 100 µs later, and both leave together.
			start, ids := 1200+clock+1000*i+100*rank, fmt.Sprintf(`"correlation":%d`, i+1)
			events = append(events, x("cuda_runtime", "cudaLaunchKernel", 1, start-50, 10, ids),
				x("kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 7, start, 300-100*rank, ids+`,"device":0,"stream":7`))
		}
		file := write(t, fmt.Sprintf(`"distributedInfo":{"rank":%d,"world_size":2},`, rank), events...)
		if err := os.Rename(file, filepath.Join(dir, fmt.Sprintf("rank%d.json", rank))); err != nil {
			t.Fatal(err)
		}
	}
	got := ask(t, dir, "tracks all-ranks")
	ends := map[string][]int64{}
	for row := range got.Rows {
		track := label(got.Cell(row, "track"))
		ends[track] = append(ends[track], integer(got.Cell(row, "start_ns"))+integer(got.Cell(row, "duration_ns")))
	}
	equal(t, "only the devices are shown", len(ends), 2)
	equal(t, "collectives end together", ends["rank 1 · device 0 · stream 7"], ends["rank 0 · device 0 · stream 7"])
	equal(t, "the shift", got.Chart.View.Shifts, map[int64]int64{1: -ahead * 1000})
	equal(t, "one rank keeps its own clock", ask(t, dir, "tracks rank=1; type=step").lines("start_ns"), []string{"51000000"})
}

func TestTheCountsOfTracksAddUpAtAnyLimit(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 15))
		events := randomTrace(random)
		path, origin := writeMade(t, events), events[0].start
		last := slices.MaxFunc(events, func(a, b *made) int { return a.end - b.end }).end
		from := origin + random.IntN(last-origin)
		to := from + 1 + random.IntN(last-from)
		if seed%2 == 0 {
			from, to = origin, last
		}
		var inWindow, time int64
		for _, e := range events {
			if e.start < to && e.end > from {
				inWindow, time = inWindow+1, time+1000*int64(e.end-e.start)
			}
		}
		for _, limit := range []int64{1, 2, 3, 1 + random.Int64N(12), 1 + random.Int64N(inWindow+1), max(inWindow-1, 1), inWindow + 1} {
			question := fmt.Sprintf("tracks from=%dus; to=%dus; limit=%d", from-origin, to-origin, limit)
			got, what := ask(t, path, question), fmt.Sprintf("seed %d, %s: ", seed, question)
			var count, busy int64
			for row := range got.Rows {
				count += integer(got.Cell(row, "count"))
				if busy += integer(got.Cell(row, "busy_ns")); got.Cell(row, "count") == int64(1) {
					busy += integer(got.Cell(row, "duration_ns"))
				}
			}
			equal(t, what+"events", count, inWindow)
			equal(t, what+"their time", busy, time)
			equal(t, what+"no row is cut", got.Matched, int64(len(got.Rows)))
			if limit >= inWindow {
				equal(t, what+"nothing is merged", got.Matched, inWindow)
			}
		}
	}
}

func TestMergingSparesLongEvents(t *testing.T) {
	events := []string{x("kernel", "long", 7, 10_000, 5000, `"device":0,"stream":7`)}
	for i := range 2000 {
		events = append(events, x("kernel", "tiny", 7, 5*i, 1, `"device":0,"stream":7`))
	}
	got := ask(t, write(t, "", events...), "tracks limit=50")
	equal(t, "the last row", got.lines("name row_id count")[len(got.Rows)-1], "long kernel:0 1")
	if rows := len(got.Rows); rows < 25 {
		t.Errorf("a limit of 50 gave only %d rows", rows)
	}
}

func TestRowsKnowTheirPlaceOnATimeline(t *testing.T) {
	path := write(t, "", twoLaunches(1, 1000)...)
	for question, want := range map[string]result.Moment{
		"search name=long":       {Timed: true, Start: 1_070_000, End: 1_150_000, EventID: "kernel:5", Step: new(int64(1))},
		"inspect ids=kernel:5":   {Timed: true, Start: 1_070_000, End: 1_150_000, EventID: "kernel:5"},
		"correlate ids=kernel:5": {Timed: true, Start: 1_070_000, End: 1_150_000, EventID: "kernel:5"},
		"gaps":                   {Timed: true, Start: 1_040_000, End: 1_070_000, Step: new(int64(1))},
		"stats type=kernel":      {Name: "long"},
		"stats group-by=step":    {Step: new(int64(1))},
		"critical-path":          {Critical: true},
	} {
		equal(t, question, ask(t, path, question).Moments[0], want)
	}
}

func TestEachFindingAndCollectiveOfARealTraceIsOnItsTimeline(t *testing.T) {
	path := shared(t, "public/a100-ddp-nccl")
	for _, question := range []string{"advise", "collectives limit=3"} {
		rows := ask(t, path, question)
		for row := range rows.Rows {
			moment, ok := rows.Moments[row]
			if !ok {
				t.Fatalf("row %d of %s has no moment", row, question)
			}
			starter := verbNamed("tracks").Timeline.Query(moment, rows.TraceSpan.Origin)
			timeline := run(t, at(path), starter.Verb, starter.Args).Answer
			view := timeline.Table.Chart.View
			if moment.Timed && (moment.Start < view.Start || moment.End > view.End) {
				t.Errorf("row %d of %s is at %+v, outside its window %+v", row, question, moment, view)
			}
		}
	}
}

func TestAnAnswerStatesItsScope(t *testing.T) {
	path := write(t, "", twoLaunches(1, 1000)...)
	got := ask(t, path, "stats type=kernel; name=l*; per=step; where=count > 0; sort=count; limit=3; baseline="+path)
	equal(t, "scope", strings.ReplaceAll(strings.Join(got.Scope, " | "), path, "T"), "trace T | baseline T | per step | type: kernel | name: l* | where: count > 0")
}
