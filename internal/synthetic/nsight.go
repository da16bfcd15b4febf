package synthetic

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// An Export says how to write a job as Nsight Systems would export it, had it run under PyTorch's emit_nvtx.
type Export struct {
	Ranks []int // Those whose processes the file holds.
	// StepName, followed by its number, names the range of each step.
	StepName string
	// Late is how long after the job's start the recording started, in nanoseconds. The file's times count from then.
	Late int64
	// Environment has the variables of the profiled process, each NAME=VALUE.
	Environment []string
}

// jobStart is when every job starts, in nanoseconds since the epoch.
const jobStart = 1_750_000_000_000_000_000

const exportSchema = `
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE META_DATA_EXPORT (name TEXT, value TEXT);
CREATE TABLE META_DATA_CAPTURE (name TEXT, value TEXT);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs INTEGER);
CREATE TABLE NVTX_EVENTS (start INTEGER, end INTEGER, eventType INTEGER, text TEXT, globalTid INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start INTEGER, end INTEGER, eventClass INTEGER, globalTid INTEGER, correlationId INTEGER, nameId INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start INTEGER, end INTEGER, deviceId INTEGER, streamId INTEGER, correlationId INTEGER, globalPid INTEGER,
	demangledName INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start INTEGER, end INTEGER, deviceId INTEGER, streamId INTEGER, correlationId INTEGER, globalPid INTEGER,
	bytes INTEGER, copyKind INTEGER, srcKind INTEGER, dstKind INTEGER);
INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PRODUCT_VERSION', 'synthetic: simulated, not measured');`

// A simulatedEvent is an entry of the traces that Job.Traces returns.
type simulatedEvent struct {
	Cat, Name string
	TID       int64
	TS, Dur   json.Number
	Args      struct {
		Device, Stream, Correlation, Bytes int64

		External int64           `json:"External id"`
		Sequence *int64          `json:"Sequence number"`
		Dims     json.RawMessage `json:"Input Dims"`
	}
}

// WriteNsight writes the whole job into dir as one export, job.sqlite.gz, whose steps are named "Batch 1" and so on.
func (j Job) WriteNsight(dir string) error {
	export, path := Export{StepName: "Batch "}, filepath.Join(dir, "job.sqlite")
	for rank := range j.Ranks {
		export.Ranks = append(export.Ranks, rank)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := j.WriteExport(path, export); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return errors.Join(writeGzip(path+".gz", data), os.Remove(path))
}

// WriteExport writes some of the job's ranks as an SQLite export. It has the events of Traces but for allocations.
func (j Job) WriteExport(path string, export Export) (err error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	conn, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	w := &exportWriter{Export: export, conn: conn, stringIDs: map[string]int64{}}
	defer func() { err = errors.Join(err, w.err, conn.Close()) }()
	w.err = conn.Exec("BEGIN;" + exportSchema)

	w.insert("TARGET_INFO_SESSION_START_TIME", jobStart+export.Late)
	for _, variable := range export.Environment {
		name, value, _ := strings.Cut(variable, "=")
		w.insert("META_DATA_CAPTURE", "PROCESS_0:ENVIRONMENT_VARIABLE", name+`="`+value+`"`)
	}
	traces := j.Traces()
	for _, rank := range export.Ranks {
		var trace struct{ TraceEvents []simulatedEvent }
		if err := json.Unmarshal(traces[rank], &trace); err != nil {
			return err
		}
		for _, e := range trace.TraceEvents {
			w.addEvent(rank, e)
		}
	}
	return conn.Exec("COMMIT")
}

// An exportWriter writes nothing after its first error.
type exportWriter struct {
	Export
	conn      *sqlite3.Conn
	stringIDs map[string]int64
	err       error
}

func (w *exportWriter) insert(table string, values ...any) {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = sqlite3.Quote(value)
	}
	if w.err == nil {
		w.err = w.conn.Exec(fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.Join(literals, ", ")))
	}
}

func (w *exportWriter) stringID(text string) int64 {
	if _, ok := w.stringIDs[text]; !ok {
		w.stringIDs[text] = int64(len(w.stringIDs))
		w.insert("StringIds", w.stringIDs[text], text)
	}
	return w.stringIDs[text]
}

func (w *exportWriter) addEvent(rank int, e simulatedEvent) {
	const pushPop, hostToDevice, pinned, device = 59, 1, 1, 2
	start := nanoseconds(e.TS) - w.Late
	end := start + nanoseconds(e.Dur)
	globalPID := int64(1<<48 | (process+rank)<<24)
	globalTID := globalPID | (e.TID + int64(rank))
	switch e.Cat {
	case "kernel":
		w.insert("CUPTI_ACTIVITY_KIND_KERNEL", start, end, e.Args.Device, e.Args.Stream, e.Args.Correlation, globalPID, w.stringID(e.Name))
	case "gpu_memcpy":
		w.insert("CUPTI_ACTIVITY_KIND_MEMCPY", start, end, e.Args.Device, e.Args.Stream, e.Args.Correlation, globalPID, e.Args.Bytes, hostToDevice, pinned, device)
	case "cuda_runtime":
		w.insert("CUPTI_ACTIVITY_KIND_RUNTIME", start, end, 0, globalTID, e.Args.Correlation, w.stringID(e.Name+"_v7000"))
	case "user_annotation":
		w.insert("NVTX_EVENTS", start, end, pushPop, strings.Replace(e.Name, "ProfilerStep#", w.StepName, 1), globalTID)
	case "cpu_op":
		text := e.Name
		if e.Args.Sequence != nil {
			text += fmt.Sprint(", seq = ", *e.Args.Sequence)
		}
		text += fmt.Sprint(", op_id = ", e.Args.External)
		if e.Args.Dims != nil {
			text += ", sizes = " + strings.ReplaceAll(string(e.Args.Dims), ",", ", ")
		}
		w.insert("NVTX_EVENTS", start, end, pushPop, text, globalTID)
	}
}

// nanoseconds reads microseconds that have three decimals. An absent number is 0.
func nanoseconds(microseconds json.Number) int64 {
	ns, _ := strconv.ParseInt(strings.Replace(string(microseconds), ".", "", 1), 10, 64)
	return ns
}
