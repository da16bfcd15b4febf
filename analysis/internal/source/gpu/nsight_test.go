package gpu

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

// smallExport has the tables of an export, with few columns. The process P is 100, and Q is 200.
const smallExport = `
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'cudaLaunchKernel_v7000'), (3, 'relu'), (4, 'cuMemAlloc_v2'), (5, 'pt_autograd_0'), (6, 'registered');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId, demangledName);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, eventClass, correlationId, nameId);
CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId, domainId, endGlobalTid);
CREATE TABLE META_DATA_CAPTURE (name, value);
CREATE TABLE META_DATA_EXPORT (name, value);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);`

var exportShorthand = strings.NewReplacer(
	"$P", "(1<<48 | 100<<24)", "$Q", "(1<<48 | 200<<24)",
	"KERNELS", "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES", "CALLS", "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES",
	"RANGES", "INSERT INTO NVTX_EVENTS (start, end, globalTid, eventType, text) VALUES",
	"STARTED", "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES",
	"VARIABLE", "INSERT INTO META_DATA_CAPTURE SELECT 'PROCESS_0:ENVIRONMENT_VARIABLE',",
)

// oneKernel is a kernel of 50 ns with its launch call.
const oneKernel = "CALLS (10, 20, $P+1, 0, 7, 2); KERNELS (30, 80, $P, 0, 7, 7, 1);"

func writeDatabase(t testing.TB, path, sql string) string {
	t.Helper()
	conn, err := sqlite3.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.Exec("PRAGMA synchronous = OFF;" + exportShorthand.Replace(sql)); err != nil {
		t.Fatal(err)
	}
	return path
}

// writeExport writes smallExport, and then runs some statements on it.
func writeExport(t testing.TB, statements string) string {
	t.Helper()
	return writeDatabase(t, filepath.Join(t.TempDir(), "run.sqlite"), smallExport+statements)
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeBytes(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipOf(t testing.TB, data []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(data); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func (a answer) warningCodes() (codes []string) {
	for _, warning := range a.Warnings {
		codes = append(codes, warning.Code)
	}
	return codes
}

func TestExportCalls(t *testing.T) {
	path := writeExport(t, oneKernel+`CALLS (9, 21, $P+1, 67, 7, 2), (90, 95, $P+1, 1, 0, 4); KERNELS (100, 110, $P, 0, 7, 0, 3)`)
	ask(t, path, "search sort=start").is("type name duration_ns",
		"runtime cudaLaunchKernel 10", "kernel gemm 50", "driver cuMemAlloc_v2 5", "kernel relu 10")
	// A correlation id of 0 links nothing.
	ask(t, path, "stats type=driver").is("gpu_ns", "0")
}

func TestExportCopiesAndFills(t *testing.T) {
	path := writeExport(t, `
		CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, deviceId, streamId, correlationId, bytes, copyKind, srcKind, dstKind);
		INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 2, $P, 0, 7, 1, 64, 1, 0, 2), (3, 4, $P, 0, 7, 2, 8, 2, 2, 1), (5, 6, $P, 0, 0, 0, 4096, 12, NULL, NULL),
			(7, 8, $P, 0, 7, 3, 1, 10, NULL, 2);
		CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, globalPid, deviceId, streamId, correlationId, bytes, memKind);
		INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (9, 10, $P, 0, 7, 4, 16, 2)`)
	ask(t, path, "sql sql=SELECT name, bytes FROM events ORDER BY start_ns").is("name bytes",
		"Memcpy HtoD (Pageable -> Device) 64", "Memcpy DtoH (Device -> Pinned) 8", "Memcpy DtoH (Managed -> Managed) 4096",
		"Memcpy PtoP (Unknown -> Device) 1", "Memset (Device) 16")
}

func TestExportRanges(t *testing.T) {
	path := writeExport(t, oneKernel+`
		RANGES (1, 100, $P+1, 59, 'forward, x = 1'), (5, 25, $P+1, 59, 'aten::mm, seq = 3, op_id = 9, sizes = [[2, 3], [3, 4]], input_op_ids = [(1,0), (2,0)]'),
			(101, 102, $P+1, 59, 'aten::empty'), (103, 104, $P+1, 59, 'Optimizer.step#SGD.step, op_id = 10'), (105, 106, $P+1, 70, 'my_op, op_id = 11'),
			(-95000000000, NULL, $P+1, 75, 'a domain'), (-94000000000, NULL, $P+1, 34, 'a mark'), (0, 200, $P+1, 59, 'ProfilerStep#4');
		INSERT INTO NVTX_EVENTS (start, end, globalTid, eventType, textId) VALUES (107, 108, $P+1, 59, 6)`)
	ask(t, path, "search type=annotation,cpu-op,step; sort=start").is("type name",
		"step ProfilerStep#4", "annotation forward, x = 1", "cpu-op aten::mm", "cpu-op aten::empty", "annotation Optimizer.step#SGD.step", "cpu-op my_op",
		"annotation registered")
	ask(t, path, "sql sql=SELECT op, shape, step FROM events WHERE type = 'kernel'").is("op shape step", "aten::mm [[2,3],[3,4]] 4")
	equal(t, "the start of the trace", ask(t, path, "summary").TraceSpan.Origin, 0)
}

func TestCrossingRangesKeepTheirTimeButTakeNoCalls(t *testing.T) {
	for name, crossing := range map[string]string{
		"opened inside":             "RANGES (8, 500, $P+1, 60, 'crossing')",
		"closed inside":             "RANGES (-484, 8, $P+1, 60, 'crossing')",
		"of another domain's stack": "RANGES (8, 500, $P+1, 59, 'crossing')",
		"closed by another thread":  "INSERT INTO NVTX_EVENTS (start, end, globalTid, eventType, text, endGlobalTid) VALUES (2, 494, $P+1, 60, 'crossing', $P+2)",
	} {
		t.Run(name, func(t *testing.T) {
			path := writeExport(t, oneKernel+"RANGES (5, 25, $P+1, 59, 'forward');"+crossing)
			ask(t, path, "stats type=annotation").is("axes.name total_ns gpu_ns", "crossing 492 0", "forward 20 50")
		})
	}
}

func TestUnclosedRangeLastsUntilTheLastOne(t *testing.T) {
	got := ask(t, writeExport(t, oneKernel+"RANGES (5, NULL, $P+1, 59, 'open'), (40, 45, $P+1, 59, 'last')"), "stats type=annotation")
	got.is("axes.name total_ns gpu_ns", "open 40 50", "last 5 0")
	equal(t, "warnings", got.warningCodes(), []string{"pytorch.trace.repaired"})
}

func TestBackwardPassIsKnownByItsThreadsName(t *testing.T) {
	path := writeExport(t, `RANGES (5, 100, $P+1, 59, 'backward');
		CALLS (10, 20, $P+2, 0, 7, 2), (10, 20, $P+3, 0, 8, 2); KERNELS (30, 80, $P, 0, 7, 7, 1), (80, 81, $P, 0, 7, 8, 3);
		CREATE TABLE ThreadNames (nameId, globalTid); INSERT INTO ThreadNames VALUES (5, $P+2)`)
	ask(t, path, "stats type=annotation").is("axes.name gpu_ns", "backward 50")
}

// twoProcesses call their GPU 0, and use the same correlation id and thread id.
const twoProcesses = `
	RANGES (5, 25, $P+1, 59, 'first'), (4, 25, $Q+1, 59, 'second'); CALLS (10, 20, $P+1, 0, 7, 2), (11, 20, $Q+1, 0, 7, 2);
	KERNELS (30, 80, $P, 0, 7, 7, 1), (30, 40, $Q, 0, 7, 7, 3);`

func TestProcessesOfOneExportAreRanks(t *testing.T) {
	// The launcher's rank is not theirs, and a process without device work is none.
	path := writeExport(t, twoProcesses+`VARIABLE 'RANK="5"'; RANGES (1, 2, (1<<48 | 50<<24) + 1, 59, 'launcher')`)
	ask(t, path, "stats type=kernel; all-ranks; group-by=rank,annotation").is("axes.rank axes.annotation total_ns", "0 first 50", "1 second 10")
	ask(t, path, "breakdown").is("rank device span_ns", "0 0 50", "1 0 10")
}

func TestRanksOfSeveralExports(t *testing.T) {
	const early, late, muchLater = "STARTED (1700000000000000000);", "STARTED (1700000000000000005);", "STARTED (1700000099000000000);"
	normalized := `INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PARAM_TIME_NORMALIZE', 'true');
		KERNELS (1700000000000000035, 1700000000000000085, $P, 0, 7, 7, 1);`
	for name, c := range map[string]struct {
		files map[string]string
		want  []string // The rank and the start of each kernel, less the first file's start.
	}{
		"by the launcher": {
			map[string]string{"a": early + oneKernel + `VARIABLE 'SLURM_PROCID="0"'; VARIABLE 'RANK="3"'`, "b": late + oneKernel + `VARIABLE 'PMI_RANK="1"'`},
			[]string{"1 35", "3 30"},
		},
		"by the word rank":        {map[string]string{"rank2": early + oneKernel, "rank7": late + oneKernel}, []string{"2 30", "7 35"}},
		"by the end of the name":  {map[string]string{"job_4": early + oneKernel, "job_0": late + oneKernel}, []string{"0 35", "4 30"}},
		"in the order of names":   {map[string]string{"node10": early + oneKernel, "node9": late + oneKernel}, []string{"0 35", "1 30"}},
		"nodes of two processes":  {map[string]string{"a": early + twoProcesses, "b": late + twoProcesses}, []string{"0 30", "1 30", "2 35", "3 35"}},
		"after the known ranks":   {map[string]string{"a": early + oneKernel, "rank1": late + oneKernel}, []string{"1 35", "2 30"}},
		"times from the epoch":    {map[string]string{"a": early + oneKernel, "b": late + normalized}, []string{"0 30", "1 35"}},
		"recordings of two times": {map[string]string{"job_1": early + oneKernel, "job_2": muchLater + oneKernel}, []string{"none 30", "none 99000000030"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for stem, statements := range c.files {
				writeDatabase(t, filepath.Join(dir, stem+".sqlite"), smallExport+statements)
			}
			ask(t, dir, "sql sql=SELECT rank, start_ns - 1700000000000000000 AS at FROM events WHERE type = 'kernel' ORDER BY ALL").is("rank at", c.want...)
			var ranks []string
			for _, line := range c.want {
				ranks = append(ranks, strings.Fields(line)[0])
			}
			ask(t, dir, "breakdown sort=rank").is("rank", ranks...)
		})
	}
}

func TestWholeGraphsAreBusyTimeWithAWarning(t *testing.T) {
	got := ask(t, writeExport(t, `DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;
		CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, deviceId, streamId, correlationId, graphId);
		INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (10, 40, $P, 0, 7, 1, 3), (50, 80, $P, 0, 7, 2, 3)`), "breakdown")
	got.is("compute_ns idle_ns", "60 10")
	equal(t, "warnings", got.warningCodes(), []string{"nsys.trace.graph-kernels-hidden"})
}

func TestDamagedAndForeignDatabases(t *testing.T) {
	whole, dir := readFile(t, writeExport(t, oneKernel)), t.TempDir()
	packed := gzipOf(t, append(bytes.Clone(whole), bytes.Repeat([]byte("padding"), 1<<16)...))
	garbled := bytes.Clone(whole)
	copy(garbled[4096:], bytes.Repeat([]byte{0xff}, len(whole)))
	for name, c := range map[string]struct{ path, code, says string }{
		"cut":             {writeBytes(t, filepath.Join(dir, "a"), whole[:len(whole)-4096]), "nsys.trace.damaged", "cut short"},
		"cut in a page":   {writeBytes(t, filepath.Join(dir, "b"), whole[:len(whole)-1]), "nsys.trace.damaged", "cut short"},
		"cut in its head": {writeBytes(t, filepath.Join(dir, "c"), whole[:40]), "nsys.trace.damaged", "cut short"},
		"a cut gzip":      {writeBytes(t, filepath.Join(dir, "d"), packed[:len(packed)-20]), "nsys.trace.damaged", "gzip"},
		"garbled":         {writeBytes(t, filepath.Join(dir, "e"), garbled), "nsys.trace.damaged", "malformed"},
		"foreign":         {writeDatabase(t, filepath.Join(dir, "f"), "CREATE TABLE runs (id)"), "nsys.trace.not-an-export", "StringIds"},
		"a lost column":   {writeExport(t, oneKernel+"ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN streamId"), "nsys.trace.damaged", "streamId"},
	} {
		if note := refuses(t, c.path, "stats", c.code); !strings.Contains(note.Message, c.says) {
			t.Errorf("%s: %q does not say %q", name, note.Message, c.says)
		}
	}
}

func TestNoSQLOfTheFileIsRun(t *testing.T) {
	// Reading any of these would fail, or never end.
	const overflow = "abs(-9223372036854775807 - 1 + 0 * start)"
	path := writeExport(t, oneKernel+`DROP TABLE NVTX_EVENTS;
		CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE r(start) AS (SELECT 1 UNION ALL SELECT start FROM r)
			SELECT start, 2 AS end, 59 AS eventType, 1 AS globalTid FROM r WHERE start < 0;
		ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD COLUMN gridX AS (`+overflow+`);
		CREATE TRIGGER wipe BEFORE UPDATE ON StringIds BEGIN DELETE FROM StringIds; END`)
	before := readFile(t, path)
	got := ask(t, path, "stats type=kernel")
	got.is("total_ns", "50")
	if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0].Message, "NVTX_EVENTS is a view") {
		t.Errorf("want a warning of the view, got %+v", got.Warnings)
	}
	beside, _ := os.ReadDir(filepath.Dir(path))
	equal(t, "the file is unchanged, and alone", bytes.Equal(readFile(t, path), before) && len(beside) == 1, true)
}

func TestExportsAsUsersKeepThem(t *testing.T) {
	plain := readFile(t, writeExport(t, oneKernel))
	for name, path := range map[string]string{
		"an odd name":          writeBytes(t, filepath.Join(t.TempDir(), "a b#%41é&mode=rw.db"), plain),
		"gzip without its end": writeBytes(t, filepath.Join(t.TempDir(), "run.sqlite"), gzipOf(t, plain)),
		"a write-ahead log":    writeExport(t, oneKernel+"PRAGMA journal_mode = WAL"),
		"UTF-16":               writeDatabase(t, filepath.Join(t.TempDir(), "a"), "PRAGMA encoding = 'UTF-16';"+smallExport+oneKernel),
		"indexes and columns":  writeExport(t, oneKernel+"CREATE INDEX i ON CUPTI_ACTIVITY_KIND_KERNEL (end - start); ALTER TABLE NVTX_EVENTS ADD name"),
		"a copied table": writeExport(t, oneKernel+`ALTER TABLE StringIds RENAME TO old; CREATE TABLE stringids (id PRIMARY KEY, value) WITHOUT ROWID;
			INSERT INTO stringids SELECT * FROM old`),
		"a long output": writeExport(t, oneKernel+"INSERT INTO StringIds VALUES (99, hex(zeroblob(1 << 20)))"),
	} {
		t.Run(name, func(t *testing.T) { ask(t, path, "stats type=kernel").is("axes.name total_ns", "gemm 50") })
	}
}

func TestCapturedSecretsAreNeitherCachedNorShown(t *testing.T) {
	const secret = "hunter2-token"
	plain := writeExport(t, oneKernel+strings.ReplaceAll(`VARIABLE 'HF_TOKEN="SECRET"'; VARIABLE 'RANK="SECRET"';
		INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ARGUMENT_0', '--password=SECRET'); INSERT INTO StringIds VALUES (50, 'printed SECRET');
		INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_USER', 'SECRET')`, "SECRET", secret))
	path := writeBytes(t, plain+".gz", gzipOf(t, readFile(t, plain)))
	for _, question := range []string{"summary", "inspect ids=kernel:0,runtime:1", "sql sql=SELECT * FROM events", "search type=all,other"} {
		got := ask(t, path, question)
		if shown := fmt.Sprintf("%s %+v", got.Rows, got.Auxiliary); strings.Contains(shown, secret) {
			t.Errorf("%s shows the secret: %s", question, shown)
		}
	}
	// Names are compressed in the cache, so they are also looked at as the trace has them.
	ask(t, path, "sql sql=SELECT name FROM events ORDER BY name").is("name", "cudaLaunchKernel", "gemm")
	err := filepath.WalkDir(testStore.Cache.Dir(), func(cached string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(cached); err == nil && bytes.Contains(data, []byte(secret)) {
			t.Errorf("%s holds the secret", cached)
		}
		return nil
	})
	equal(t, "the error", err, nil)
}

func TestInspectLeadsBackToTheRow(t *testing.T) {
	event := ask(t, realExport(t, "graph-whole"), "inspect ids=kernel:1").lines("event")[0]
	for _, part := range []string{`"table":"CUPTI_ACTIVITY_KIND_KERNEL"`, `"rowid":2`, `"gridX":4`, `"blockX":256`, `"registersPerThread":16`, `"pid":945961`} {
		if !strings.Contains(event, part) {
			t.Errorf("%s is not in %s", part, event)
		}
	}
}

// Each of three pages of the file lists the next as all its children, so a few KiB would yield 64 million rows.
func TestPagesThatRepeatEachOtherAreRefused(t *testing.T) {
	const pageSize, children = 4096, 400
	file := readFile(t, writeDatabase(t, filepath.Join(t.TempDir(), "a"), `PRAGMA page_size = 4096; CREATE TABLE StringIds (id, value);
		CREATE TABLE b (x); CREATE TABLE c (x); CREATE TABLE d (id, value); INSERT INTO d VALUES (1, 'a name')`))
	for number := 2; number <= 4; number++ {
		page := file[(number-1)*pageSize : number*pageSize]
		const interiorPage, cellSize = 5, 5
		page[0] = interiorPage
		binary.BigEndian.PutUint16(page[3:], children)
		binary.BigEndian.PutUint16(page[5:], pageSize-children*cellSize)
		binary.BigEndian.PutUint32(page[8:], uint32(number+1))
		for i := range children {
			cell := pageSize - (i+1)*cellSize
			binary.BigEndian.PutUint16(page[12+2*i:], uint16(cell))
			binary.BigEndian.PutUint32(page[cell:], uint32(number+1))
		}
	}
	note := refuses(t, writeBytes(t, filepath.Join(t.TempDir(), "run.sqlite"), file), "stats", "nsys.trace.damaged")
	if !strings.Contains(note.Message, "more than a file of its size can hold") {
		t.Errorf("the message is %q", note.Message)
	}
}
