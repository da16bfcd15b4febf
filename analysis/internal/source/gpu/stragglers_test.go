package gpu

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/human"
)

func TestASuspectNeedsEvidence(t *testing.T) {
	dlrm := ask(t, shared(t, "public/v100-dlrm-8-ranks"), "stragglers limit=1")
	dlrm.is("rank suspect", "7 none")
	warns(t, dlrm, "waited for rank 7 is from before its recording began")
}

// rankFiles writes a file for each rank, with its events.
func rankFiles(t *testing.T, ranks ...[]string) string {
	t.Helper()
	dir := t.TempDir()
	for rank, events := range ranks {
		text := fmt.Sprintf(`{"distributedInfo":{"rank":%d,"world_size":%d},"traceEvents":[%s]}`, rank, len(ranks), strings.Join(events, ",\n"))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(rank, ".json")), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func exchanged(kind string, start, end int, args string) string {
	return x("kernel", "ncclDevKernel_Generic", 7, start, end-start, strings.TrimSuffix(fmt.Sprintf(`"Collective name":%q,%s`, kind, args), ","))
}

func TestARankThatHadLeftIsNotLate(t *testing.T) {
	const columns = "rank late_count wait_ns caused_wait_ns"
	step := x("user_annotation", "ProfilerStep#1", 1, 10, 9000, "")
	// The root arrives after rank 1, and both have left when rank 2 comes.
	ask(t, rankFiles(t, []string{step, exchanged("broadcast", 2000, 2010, "")}, []string{step, exchanged("broadcast", 1000, 2010, "")},
		[]string{step, exchanged("broadcast", 4000, 4005, "")}), "stragglers").is(columns, "0 1 0 1000000", "1 0 1000000 0", "2 0 0 0")

	buffered := ask(t, rankFiles(t, []string{step, exchanged("send", 1000, 1008, "")}, []string{step, exchanged("recv", 3000, 3020, "")}), "stragglers")
	buffered.is(columns, "0 0 0 0", "1 0 0 0")
	equal(t, "headline", buffered.Headline, "no rank is late")
}

func TestASmallOffsetIsToldFromGroupsThatTakeDifferentTimes(t *testing.T) {
	// No collective names its group. Each list is one rank's, with its starts and ends moved by so much.
	moved := func(start, end int) (events []string) {
		for _, at := range []int{1000, 3100, 5700, 9000} {
			events = append(events, exchanged("allreduce", at+start, at+1000+end, ""))
		}
		return events
	}
	ask(t, rankFiles(t, moved(0, 0), moved(800, 300)), "stragglers").is("rank caused_wait_ns clock_offset_ns", "1 2000000 -300000", "0 0 none")
	ask(t, rankFiles(t, moved(0, 0), moved(0, 0), moved(0, 300), moved(5, 300)), "stragglers").
		is("rank caused_wait_ns clock_offset_ns", "3 20000 none", "0 0 none", "1 0 none", "2 0 none")
}

func TestCollectivesThatCannotBeTheSameDoNotMatch(t *testing.T) {
	const missing = "pytorch.query.collectives-missing"
	// The sends do not say where they go.
	sends := []string{exchanged("send", 1000, 2000, "")}
	refuses(t, rankFiles(t, sends, []string{exchanged("send", 1500, 2000, "")}, sends), "stragglers", missing)

	// The ranks recorded different parts of the job.
	const group = `"Process Group Ranks":"[0, 1]","Seq":`
	refuses(t, rankFiles(t, []string{exchanged("allreduce", 1000, 2000, group+"1")}, []string{exchanged("allreduce", 90_000, 90_100, group+"9")}), "stragglers", missing)
	inStep := func(number, start, duration int) []string {
		return []string{x("user_annotation", fmt.Sprint("ProfilerStep#", number), 1, start, 5000, ""), exchanged("allreduce", start+100, start+100+duration, "")}
	}
	refuses(t, rankFiles(t, inStep(1, 1000, 900), inStep(9, 90_000, 100)), "stragglers", missing)
}

// A plantedJob is a simulated job in which one rank takes longer to load its batch. Times are microseconds.
type plantedJob struct {
	Ranks, GroupSize, Steps, Runs int
	Slow, Delay                   int
	// What the files record, and how their ranks differ.
	Groups, Numbers, StepMarks   bool
	Skewed, Renumbered, Windowed bool

	random  *rand.Rand
	offsets []int
	caused  []int // For each rank, how long the others waited for it.
}

// A simulatedRank is one rank's events so far.
type simulatedRank struct {
	now, ids          int
	offset            int
	firstStep, number int // The step with which its recording begins, and what it adds to the steps' numbers.
	events            []string
}

func (j *plantedJob) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	j.offsets, j.caused = make([]int, j.Ranks), make([]int, j.Ranks)
	numbers := make([]int, j.Ranks)
	for rank := range j.Ranks {
		if j.Skewed {
			j.offsets[rank] = []int{0, 1, 1, 100}[j.random.IntN(4)] * (20_000 + j.random.IntN(50_000))
		}
		if j.Renumbered {
			numbers[rank] = []int{0, 1, 2, 100}[j.random.IntN(4)]
		}
	}
	for run := range j.Runs {
		ranks := make([]*simulatedRank, j.Ranks)
		for rank := range ranks {
			ranks[rank] = &simulatedRank{now: 1_000_000 + run*50_000_000, offset: j.offsets[rank], number: numbers[rank]}
			if j.Windowed {
				ranks[rank].firstStep = j.random.IntN(2)
			}
		}
		for step := range j.Steps {
			j.simulateStep(ranks, step)
		}
		for rank, r := range ranks {
			text := fmt.Sprintf(`{"distributedInfo":{"rank":%d,"world_size":%d},"traceEvents":[%s]}`, rank, j.Ranks, strings.Join(r.events, ",\n"))
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("run%d-%d.json", run, rank)), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

// simulateStep has each rank load a batch, gather within its group, pass a message on, and then reduce with all ranks twice.
func (j *plantedJob) simulateStep(ranks []*simulatedRank, step int) {
	var starts, world []int
	for rank, r := range ranks {
		load := 300 + j.random.IntN(40)
		if rank == j.Slow {
			load += j.Delay
		}
		r.events = append(r.events, x("user_annotation", "load_batch", 1, r.now+r.offset, load, ""))
		starts, world, r.now = append(starts, r.now), append(world, rank), r.now+load
	}
	for members := range slices.Chunk(world, j.GroupSize) {
		j.exchange(ranks, members, "_allgather_base", step, 400*(1+members[0]%5))
	}
	for pair := range slices.Chunk(world, 2) {
		if j.Groups && len(pair) == 2 {
			j.exchange(ranks, pair, "send", 0, 150)
		}
	}
	j.exchange(ranks, world, "allreduce", 2*step, 200)
	j.exchange(ranks, world, "allreduce", 2*step+1, 900)
	for rank, r := range ranks {
		if j.StepMarks {
			r.events = append(r.events, x("user_annotation", fmt.Sprint("ProfilerStep#", step+r.number), 1, starts[rank]+r.offset, r.now-starts[rank], ""))
		}
		if step < r.firstStep {
			r.events = nil
		}
	}
}

// exchange has some ranks compute, and then join a collective that ends some time after the last has joined.
func (j *plantedJob) exchange(ranks []*simulatedRank, members []int, kind string, number, transfer int) {
	compute := 100 + j.random.IntN(400)
	for _, rank := range members {
		ranks[rank].now += compute + j.random.IntN(20)
	}
	last := slices.MaxFunc(members, func(a, b int) int { return ranks[a].now - ranks[b].now })
	joined := ranks[last].now
	for i, rank := range members {
		r, args := ranks[rank], fmt.Sprintf(`"Collective name":%q`, kind)
		switch {
		case kind == "send":
			args = fmt.Sprintf([]string{`"Collective name":"send","Dst Rank":%d`, `"Collective name":"recv","Src Rank":%d`}[i], members[1-i])
		case j.Groups:
			args += fmt.Sprintf(`,"Process Group Name":"%d","Process Group Ranks":%q`, len(kind), strings.ReplaceAll(fmt.Sprint(members), " ", ", "))
		}
		if j.Numbers {
			args += fmt.Sprintf(`,"Seq":%d`, 40+number)
		}
		r.ids++
		r.events = append(r.events, x("cpu_op", "record_param_comms", 1, r.now-10+r.offset, 6, args),
			launched("ncclDevKernel_Generic", r.ids, r.now-8+r.offset, r.now+r.offset, joined+transfer-r.now, ""))
		j.caused[last] += joined - r.now
		r.now = joined + transfer
	}
}

func TestThePlantedStragglerIsTheOneNamed(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 12))
		either := func() bool { return random.IntN(2) == 0 }
		job := &plantedJob{
			GroupSize: 2 + random.IntN(2), Steps: 4 + random.IntN(3), Runs: 1 + random.IntN(2), Delay: 6000 + random.IntN(5000),
			Groups: random.IntN(4) > 0, StepMarks: random.IntN(4) > 0, Skewed: either(), Renumbered: either(), Windowed: either(), random: random,
		}
		job.Ranks, job.Numbers = job.GroupSize*(1+random.IntN(3)), job.Groups && either()
		job.Slow = random.IntN(job.Ranks)
		if !job.StepMarks {
			job.Runs = 1
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			got := ask(t, job.write(t), "stragglers")
			defer func() {
				if t.Failed() {
					t.Logf("the job is %+v\n%s", *job, strings.Join(got.lines("rank late_count matched_count caused_wait_ns suspect clock_offset_ns"), "\n"))
				}
			}()
			for row := range got.Rows {
				rank := int(integer(got.Cell(row, "rank")))
				equal(t, fmt.Sprint("whether rank ", rank, " has the suspect"), got.Cell(row, "suspect") == "load_batch" && human.Float(got.Cell(row, "suspect_excess_ns")) > 1e6, rank == job.Slow)
				if !job.Windowed {
					equal(t, fmt.Sprint("the waiting for rank ", rank), integer(got.Cell(row, "caused_wait_ns")), int64(1000*job.caused[rank]))
				}
				equal(t, fmt.Sprint("the clock of rank ", rank), integer(got.Cell(row, "clock_offset_ns")), int64(1000*(job.offsets[0]-job.offsets[rank])))
			}
			// The slow rank holds up its partners, who may then be the last to join the others.
			equal(t, "the rank that is named", integer(cmp.Or(got.Cell(0, "held_up_by"), got.Cell(0, "rank"))), int64(job.Slow))
		})
	}
}
