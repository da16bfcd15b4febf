package gpu

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
)

// A made is an event of a random trace, with what the test knows of it by construction.
type made struct {
	category, name  string
	tid, start, end int
	args            string
	launched        []*made // The device work under it.
}

// randomTrace makes steps of nested operators, some on an autograd thread, that launch overlapping device work.
func randomTrace(random *rand.Rand) (events []*made) {
	now, id := 100, 0
	pick := func(names ...string) string { return names[random.IntN(len(names))] }
	var host func(category, name string, tid, depth int) *made
	host = func(category, name string, tid, depth int) *made {
		e := &made{category: category, name: name, tid: tid, start: now}
		events, now = append(events, e), now+1+random.IntN(5)
		for range random.IntN(4) {
			var child *made
			switch choice := random.IntN(6); {
			case depth > 3 || choice < 2:
				id++
				ids := fmt.Sprintf(`"correlation":%d`, id)
				work := &made{category: pick("kernel", "kernel", "gpu_memcpy"), name: pick("k", "nccl_k", "a"), tid: 7 + id%2, start: now + 3 + random.IntN(30)}
				work.end, work.args, work.launched = work.start+1+random.IntN(25), ids+`,"device":0`, []*made{work}
				child = &made{"cuda_runtime", "launch", tid, now, now + 2, ids, work.launched}
				events, now = append(events, child, work), now+3
			case choice == 2 && category == "user_annotation" && tid == 1:
				child = host("cpu_op", evaluate, 2, depth+1)
			case choice == 3 && category == "user_annotation":
				child = host(category, pick("outer", "inner"), tid, depth+1)
			default:
				child = host("cpu_op", pick("a", "b"), tid, depth+1)
			}
			e.launched = append(e.launched, child.launched...)
		}
		e.end, now = now+1, now+2
		return e
	}
	for step := range 2 + random.IntN(3) {
		host("user_annotation", fmt.Sprint("ProfilerStep#", step), 1, 0)
	}
	return events
}

const evaluate = "autograd::engine::evaluate_function: X"

func writeMade(t *testing.T, events []*made) string {
	texts := make([]string, len(events))
	for i, e := range events {
		texts[i] = x(e.category, e.name, e.tid, e.start, e.end-e.start, e.args)
	}
	return write(t, "", texts...)
}

func TestPropertiesOfRandomTraces(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		events := randomTrace(random)
		if !slices.ContainsFunc(events, func(e *made) bool { return e.tid >= 7 }) {
			continue
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			path := writeMade(t, events)
			checkBreakdown(t, path, events)
			checkStats(t, path, events)
			checkTimeline7(t, path, events)

			tree := ask(t, path, "tree")
			equal(t, "self times sum to the roots' total", tree.sum("self_ns"), ask(t, path, "tree where=depth == 0").sum("total_ns"))
			equal(t, "the tree has all host time", tree.sum("self_ns"), ask(t, path, "stats type=step,annotation,cpu-op,runtime").sum("self_ns"))

			random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
			shuffled := writeMade(t, events)
			for _, question := range []string{"stats group-by=name,op,annotation,phase,step; limit=9999", "breakdown group-by=step", "gaps group-by=cause,host-op", "launches", "tree"} {
				equal(t, "shuffled: "+question, ask(t, shuffled, question).Rows, ask(t, path, question).Rows)
				same := ask(t, path, question+strings.Repeat(";", min(strings.Count(question, " "), 1))+" baseline="+shuffled)
				for row := range same.Rows {
					if same.Cell(row, "status") != "both" || human.Float(same.Cell(row, "delta."+same.Main)) != 0 {
						t.Errorf("%s against itself has the row %v", question, same.Rows[row])
					}
				}
			}
		})
	}
}

// checkBreakdown classifies each microsecond by itself.
func checkBreakdown(t *testing.T, path string, events []*made) {
	running := map[int][3]bool{}
	first, last := 1<<30, 0
	for _, e := range events {
		for at := e.start; at < e.end && e.tid >= 7; at++ {
			was, kernel := running[at], e.category == "kernel"
			running[at] = [3]bool{was[0] || kernel && e.name != "nccl_k", was[1] || e.name == "nccl_k", true}
			first, last = min(first, at), max(last, at)
		}
	}
	var want [4]int64
	for at := first; at <= last; at++ {
		want[slices.Index(append(slices.Clone(new(running[at])[:]), true), true)] += 1000
	}
	for _, question := range []string{"breakdown", "breakdown group-by=step"} {
		got := ask(t, path, question)
		equal(t, question, [4]int64{got.sum("compute_ns"), got.sum("exposed_comm_ns"), got.sum("exposed_memory_ns"), got.sum("idle_ns")}, want)
		equal(t, "the parts sum to the span", got.sum("span_ns"), want[0]+want[1]+want[2]+want[3])
	}
	equal(t, "the gaps are the idle time", ask(t, path, "gaps").sum("duration_ns"), want[3])
}

// checkStats counts device time with sets, and percentiles by sorting.
func checkStats(t *testing.T, path string, events []*made) {
	for question, groupOf := range map[string]func(*made) string{
		"stats":                           func(e *made) string { return e.name },
		"stats duration=>=0ns":            func(e *made) string { return e.name }, // A filter takes it from the stored sums to a scan.
		"stats group-by=; duration=>=9us": func(e *made) string { return strings.Repeat("none", min((e.end-e.start)/9, 1)) },
	} {
		work, durations := map[string]map[*made]bool{}, map[string][]int{}
		for _, e := range events {
			if group := groupOf(e); group != "" {
				if durations[group] = append(durations[group], e.end-e.start); work[group] == nil {
					work[group] = map[*made]bool{}
				}
				for _, w := range e.launched {
					work[group][w] = true
				}
			}
		}
		var want []string
		for group, list := range durations {
			gpu := 0
			for w := range work[group] {
				gpu += w.end - w.start
			}
			slices.Sort(list)
			rank := func(percent int) int { return list[(len(list)*percent+99)/100-1] * 1000 }
			want = append(want, fmt.Sprint(group, " ", gpu*1000, rank(50), rank(95), rank(99)))
		}
		got := ask(t, path, question).lines("axes.name gpu_ns p50_ns p95_ns p99_ns")
		slices.Sort(want)
		slices.Sort(got)
		equal(t, question, got, want)
	}
}

// checkTimeline7 cuts a window into buckets of seven microseconds, event by event.
func checkTimeline7(t *testing.T, path string, events []*made) {
	const origin, from, to = 100, 110, 200
	var want []string
	for start := origin; start < to; start += 7 {
		count, time := 0, [2]int{}
		for _, e := range events {
			if overlap := min(e.end, start+7, to) - max(e.start, start, from); overlap > 0 {
				count++
				time[min(e.tid/7, 1)] += overlap * 1000
			}
		}
		if count > 0 {
			want = append(want, fmt.Sprint(start*1000, time[0], time[1], count))
		}
	}
	ask(t, path, "timeline interval=7us; from=10us; to=100us").is("start_ns cpu_ns gpu_ns event_count", want...)
}
