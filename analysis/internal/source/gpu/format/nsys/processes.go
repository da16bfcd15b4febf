package nsys

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A global id has, from the top, 16 bits for the machine, 24 for the process and 24 for the thread.
const idBits = 24

// A processID is a global id without its thread.
type processID int64

func processOf(globalID int64) processID { return processID(globalID >> idBits) }

func (p processID) pid() int64 { return int64(p) & (1<<idBits - 1) }

func tidOf(globalID int64) int64 { return globalID & (1<<idBits - 1) }

// An activity is how much a process had to do with a GPU.
type activity int

const (
	markedRanges activity = iota + 1
	madeCalls
	movedData
	ranKernels
)

// A process is one of those that an export has events of.
type process struct {
	id       processID
	activity activity // The most that it did.
	device   int64    // The lowest on which it did that.
	threads  []ingest.ThreadIndex
}

func (r *reader) process(id processID) *process {
	if r.processes[id] == nil {
		r.processes[id] = &process{id: id, device: math.MaxInt64}
	}
	return r.processes[id]
}

func (p *process) note(did activity) { p.activity = max(p.activity, did) }

func (p *process) noteWork(did activity, device int64) {
	if did > p.activity || did == p.activity && device < p.device {
		p.activity, p.device = did, device
	}
}

// A threadKey names a host thread by its id, or a stream by its number.
type threadKey struct {
	process  processID
	number   int64
	isStream bool
}

func (r *reader) hostThread(globalTID int64) ingest.ThreadIndex {
	return r.thread(threadKey{process: processOf(globalTID), number: tidOf(globalTID)})
}

func (r *reader) streamThread(where place) ingest.ThreadIndex {
	return r.thread(threadKey{process: processOf(where.globalPID), number: where.stream, isStream: true})
}

func (r *reader) thread(key threadKey) ingest.ThreadIndex {
	index, ok := r.threads[key]
	if ok {
		return index
	}
	tid := strconv.FormatInt(key.number, 10)
	if key.isStream {
		tid = "stream " + stream(key.number).String() // In a container, a thread can have the number of a stream.
	}
	index = r.builder.Thread(ingest.Thread{
		PID: r.builder.Text(strconv.FormatInt(key.process.pid(), 10)), TID: r.builder.Text(tid),
		Rank: tables.Pack(int64(key.process)), // This keeps the processes apart until assignRanks knows better.
	})
	r.threads[key] = index
	p := r.process(key.process)
	p.threads = append(p.threads, index)
	return index
}

// findAutogradThreads knows the threads of the backward pass by their names. Without emit_nvtx nothing else tells them.
func (r *reader) findAutogradThreads() error {
	var globalTID, name int64
	return r.db.scan("ThreadNames", []column{optional("globalTid", &globalTID), optional("nameId", &name)}, func() error {
		index, hasEvents := r.threads[threadKey{process: processOf(globalTID), number: tidOf(globalTID)}]
		if hasEvents && strings.HasPrefix(r.strings[name], "pt_autograd") {
			r.builder.MarkAutogradThread(index)
		}
		return nil
	})
}

// workers returns the processes that did the job's work, by device and pid: those that ran kernels, or else those that came nearest to it.
func (r *reader) workers() []*process {
	most := markedRanges
	for _, p := range r.processes {
		most = max(most, p.activity)
	}
	workers := slices.DeleteFunc(slices.Collect(maps.Values(r.processes)), func(p *process) bool { return p.activity < most })
	slices.SortFunc(workers, func(a, b *process) int { return cmp.Or(cmp.Compare(a.device, b.device), cmp.Compare(a.id, b.id)) })
	return workers
}

// assignRanks makes each of several workers a rank. A single worker has the rank that its launcher or the file's name gives it, if any.
// Other processes, such as a launcher or a data loader, are told apart by their pids.
func (r *reader) assignRanks(path string) (err error) {
	meta, ranks := r.builder.Meta(), map[*process]tables.Packed{}
	workers := r.workers()
	if len(workers) > 1 {
		for i, p := range workers {
			ranks[p] = tables.Pack(int64(i))
		}
	} else {
		meta.Rank, meta.WorldSize, err = r.launchedRank()
		meta.Rank = cmp.Or(meta.Rank, ingest.RankInName(path))
		for _, p := range workers {
			ranks[p] = meta.Rank
		}
	}
	meta.RanksUnstated = !meta.Rank.Present()

	for _, id := range slices.Sorted(maps.Keys(r.processes)) {
		p := r.processes[id]
		rank, isWorker := ranks[p]
		var name ingest.Text
		if !isWorker {
			name = r.builder.Text(strconv.FormatInt(id.pid(), 10))
		}
		for _, thread := range p.threads {
			r.builder.SetProcess(thread, name, rank)
		}
	}
	return err
}

// launchers lists the variables in which launchers give a process its rank and the number of ranks.
// One launcher can start another, so those that are usually innermost come first.
var launchers = []struct{ rank, size string }{
	{"RANK", "WORLD_SIZE"},
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},
	{"PMIX_RANK", ""},
	{"SLURM_PROCID", ""}, // Slurm counts the tasks of the whole allocation, also where it started only one.
}

// launchedRank returns the rank of the process that nsys started, and the number of ranks, as far as its environment gives them.
func (r *reader) launchedRank() (rank tables.Packed, size int64, err error) {
	numbers := map[string]tables.Packed{}
	var name, value string
	err = r.db.scan("META_DATA_CAPTURE", []column{text("name", &name), text("value", &value)}, func() error {
		variable, digits, _ := strings.Cut(value, "=")
		number, err := strconv.ParseUint(strings.Trim(digits, `"`), 10, 24)
		if name == "PROCESS_0:ENVIRONMENT_VARIABLE" && variable != "" && err == nil {
			numbers[variable] = tables.Pack(int64(number))
		}
		return nil
	})
	for _, launcher := range launchers {
		if numbers[launcher.rank].Present() {
			return numbers[launcher.rank], numbers[launcher.size].Value(), err
		}
	}
	return 0, 0, err
}
