package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"veloq-lsp/internal/synthetic"
	"veloq-lsp/internal/testenv"
)

// indexQuestions use the digests, the tables, or both. JOB stands for the trace.
var indexQuestions = []string{
	"stats JOB --all-ranks", "stats JOB --all-ranks --type kernel --name *gemm*", "stats JOB --all-ranks --per step", "stats JOB --rank 1 --group-by class",
	"breakdown JOB --all-ranks --group-by step", "breakdown JOB --all-ranks --per step", "breakdown JOB --all-ranks --class comm=*gemm*",
	"stragglers JOB --all-ranks", "stragglers JOB --all-ranks --step 2", "collectives JOB --all-ranks",
	"advise JOB --all-ranks", "advise JOB --rank 1", "advise JOB --all-ranks --step 2",
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// askAll returns the rows, as CSV, of some questions about a trace, and all that they wrote to standard error.
func askAll(t *testing.T, path string, questions []string) (answers []string, notes string) {
	t.Helper()
	for _, question := range questions {
		var out, stderr strings.Builder
		args := strings.Fields("pytorch " + strings.Replace(question, "JOB", path, 1) + " --format flat-csv")
		status := execute(t.Context(), &console{out: &out, err: &stderr}, args)
		answers, notes = append(answers, fmt.Sprintf("%s: %v\n%s", question, status, strings.ReplaceAll(out.String(), path, "JOB"))), notes+stderr.String()
	}
	return answers, notes
}

func sameAnswers(t *testing.T, got, want []string) {
	t.Helper()
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("with the index, %.1000s\nwithout it, %.1000s", got[i], want[i])
		}
	}
}

// indexableJob writes five ranks into the folder job of a sandbox, and returns the answers that they give without an index.
func indexableJob(t *testing.T) []string {
	t.Helper()
	sandbox(t, nil)
	must(t, synthetic.Job{Seed: 3, Ranks: 5, Steps: 3, Layers: 2, SlowRank: 3}.Write("job"))
	answers, notes := askAll(t, "job", indexQuestions)
	for _, answer := range answers {
		if !strings.Contains(answer, ": exit status 0\n") {
			t.Fatalf("%s%s", answer, notes)
		}
	}
	return answers
}

// cachedEntries starts an empty cache, and returns a function that counts the trace files that have been read into it.
func cachedEntries(t *testing.T) func() int {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("VELOQ_CACHE_DIR", dir)
	return func() int {
		entries, _ := filepath.Glob(filepath.Join(dir, "trace-*"))
		return len(entries)
	}
}

// answersFromIndex checks that the index alone gives the answers.
func answersFromIndex(t *testing.T, path string, want []string) {
	t.Helper()
	read := cachedEntries(t)
	got, notes := askAll(t, path, indexQuestions)
	if sameAnswers(t, got, want); read() != 0 || strings.Contains(notes, "index") {
		t.Errorf("%d files of %s were read again: %s", read(), path, notes)
	}
}

func TestAnIndexTravels(t *testing.T) {
	want := indexableJob(t)
	must(t, createFile("job/config.json", []byte(`{"learning_rate": 0.1, "batch_size": 32}`)))
	call(t, 0, "index", "job", "--shard", "1/2").prints("shard 1/2: 3 indexed, 0 already").warns("[3/3] indexed job/rank")
	call(t, 0, "index", "job").prints("2 indexed, 3 already indexed, 0 failed").warns("left out job/config.json")
	call(t, 0, "index", "job", "--shard", "9/10").prints("0 indexed")
	answersFromIndex(t, "job", want)
	call(t, 0, "pytorch", "prep", "job/rank1.pt.trace.json.gz", "--status").prints(`"cache_fresh": true`)

	must(t, filepath.WalkDir("job/.veloq-index", func(path string, file fs.DirEntry, _ error) error {
		info, err := file.Info()
		if err == nil && (info.Mode()&0o004 == 0 || file.IsDir() && info.Mode()&0o001 == 0) {
			t.Errorf("other users cannot read %s, whose mode is %v", path, info.Mode())
		}
		return err
	}))
	must(t, exec.Command(testenv.Program(t, "cp"), "-a", "job", "moved").Run())
	must(t, os.RemoveAll("job"))
	must(t, os.Symlink("moved", "mount"))
	answersFromIndex(t, "mount", want)

	must(t, os.Rename("moved/.veloq-index", "elsewhere"))
	t.Setenv("VELOQ_INDEX_DIR", "elsewhere")
	answersFromIndex(t, "moved", want)
}

func TestRanksInFoldersOfTheirOwnShareOneIndex(t *testing.T) {
	sandbox(t, map[string]string{"job/a/trace.json": trace(0, "gemm", 300), "job/b/trace.json": trace(1, "gemm", 500), "job/c/trace.json": `{"traceEvents": 7`})
	call(t, exitFailed, "index", "job").prints("2 indexed, 0 already indexed, 1 failed", filepath.Join("job", ".veloq-index")).warns("failed: job/c/trace.json")
	read := cachedEntries(t)
	call(t, 0, "pytorch", "stats", "job/b/trace.json", "--name", "gemm").has("data/rows/0/total_ns", 500_000)
	if read() != 0 {
		t.Error("the index in the folder above was not used")
	}
}

// resign makes the manifest of an entry agree with its files, as a stranger can.
func resign(t *testing.T, entry string, change func(manifest map[string]any)) {
	t.Helper()
	path := filepath.Join(entry, "manifest.json")
	text, err := os.ReadFile(path)
	must(t, err)
	var manifest map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(t, decoder.Decode(&manifest))
	files := manifest["Files"].(map[string]any)
	for name := range files {
		content, err := os.ReadFile(filepath.Join(entry, name))
		must(t, err)
		files[name] = map[string]any{"Size": len(content), "CRC": crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli))}
	}
	change(manifest)
	text, err = json.Marshal(manifest)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o644))
}

func TestAnUnsoundEntryIsBuiltLocally(t *testing.T) {
	want := indexableJob(t)
	call(t, 0, "index", "job")
	entries, _ := filepath.Glob("job/.veloq-index/entry-*")
	edit := func(name string, change func([]byte) []byte) func(string) {
		return func(entry string) {
			content, err := os.ReadFile(filepath.Join(entry, name))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(entry, name), change(content), 0o644))
		}
	}
	forge := func(name string, change func([]byte) []byte) func(string) {
		return func(entry string) {
			edit(name, change)(entry)
			resign(t, entry, func(map[string]any) {})
		}
	}
	flip := func(content []byte) []byte { content[len(content)/2] ^= 1; return content }
	const stats, perStep, breakdown, stragglers, advise = 0, 2, 4, 7, 10
	for _, c := range []struct {
		what     string
		question int
		note     string
		spoil    func(entry string)
	}{
		{"deleted", stats, "is missing", func(entry string) { must(t, os.RemoveAll(entry)) }},
		{"of another version", stats, "another version", func(entry string) { resign(t, entry, func(m map[string]any) { m["Version"] = "0" }) }},
		{"cut short", stats, "damaged", edit("events.parquet", func(content []byte) []byte { return content[:100] })},
		{"with a flipped bit in a table", perStep, "damaged", edit("events.parquet", flip)},
		{"with a flipped bit in a digest", advise, "damaged", edit("findings.json", flip)},
		{"with a link", stats, "damaged", func(entry string) {
			outside := filepath.Join(t.TempDir(), "events.parquet")
			must(t, os.Rename(filepath.Join(entry, "events.parquet"), outside))
			must(t, os.Symlink(outside, filepath.Join(entry, "events.parquet")))
		}},
		{"that lists a file outside it", stats, "damaged", func(entry string) {
			resign(t, entry, func(m map[string]any) { m["Files"].(map[string]any)["../../rank0.pt.trace.json.gz"] = map[string]any{} })
		}},
		{"with a forged count", stats, "damaged", forge("meta.json", func(content []byte) []byte {
			return bytes.Replace(content, []byte(`"Events":`), []byte(`"Events":99999999999`), 1)
		})},
	} {
		read := cachedEntries(t)
		c.spoil(entries[1])
		c.spoil(entries[3])
		got, notes := askAll(t, "job", indexQuestions[c.question:][:1])
		if sameAnswers(t, got, want[c.question:]); !strings.Contains(notes, c.note) || read() == 0 || read() > 2 {
			t.Errorf("with two entries %s, %d files were read, and the notes are: %s", c.what, read(), notes)
		}
		call(t, 0, "index", "job").prints("2 indexed, 3 already indexed")
	}

	read, later := cachedEntries(t), time.Now().Add(time.Hour)
	must(t, os.Chtimes("job/rank2.pt.trace.json.gz", later, later))
	got, notes := askAll(t, "job", indexQuestions)
	if sameAnswers(t, got, want); !strings.Contains(notes, "another state of the file: job/rank2") || read() != 1 {
		t.Errorf("with one stale entry, %d files were read, and the notes are: %s", read(), notes)
	}
	call(t, 0, "run", "job").prints("gpu.index-unused")

	// A digest that has the right checksum but is impossible was made on purpose, so none of that index is used.
	for _, entry := range entries[:3] {
		forge("windows.digest", func(content []byte) []byte { content[0] = 9; return content })(entry)
		forge("collectives.digest", func(content []byte) []byte { return content[1:] })(entry)
	}
	for _, question := range []int{breakdown, stragglers} {
		read := cachedEntries(t)
		got, notes := askAll(t, "job", indexQuestions[question:][:1])
		if sameAnswers(t, got, want[question:]); !strings.Contains(notes, "damaged") || read() != 5 {
			t.Errorf("with forged digests, %d files were read, and the notes are: %s", read(), notes)
		}
	}
}

func TestShardsMayOverlapAndBeKilled(t *testing.T) {
	want := indexableJob(t)
	executable, err := os.Executable()
	must(t, err)
	start := func(task, tasks int) *exec.Cmd {
		setSchedulerVariables(t, fmt.Sprintf("SLURM_PROCID=%d SLURM_NTASKS=%d", task, tasks))
		process := exec.Command(executable, "index", "job", "--shard", "auto")
		process.Env = append(os.Environ(), actAsProgram+"=1")
		must(t, process.Start())
		return process
	}
	drafts := func() []string { found, _ := filepath.Glob("job/.veloq-index/*.draft-*"); return found }
	finished := func() []string { found, _ := filepath.Glob("job/.veloq-index/*/manifest.json"); return found }
	killed := start(0, 1)
	for deadline := time.Now().Add(time.Minute); len(drafts())+len(finished()) == 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	must(t, killed.Process.Kill())
	_ = killed.Wait() // It reports the signal.

	for _, process := range []*exec.Cmd{start(0, 2), start(1, 2), start(0, 1), start(1, 3)} {
		must(t, process.Wait())
	}
	if len(drafts()) > 0 {
		t.Errorf("drafts are left: %v", drafts())
	}
	answersFromIndex(t, "job", want)
}

func TestRealJobsGiveTheSameAnswersFromAnIndex(t *testing.T) {
	questions := []string{"stats JOB --all-ranks", "breakdown JOB --all-ranks --group-by step", "stragglers JOB --all-ranks", "advise JOB --all-ranks"}
	for _, job := range []string{"public/nccl-2-of-128-ranks", "captured/ddp-straggler", "cases/clock-skew", "cases/runs-in-one-folder", "nsight/two-gpus-nccl.sqlite.gz"} {
		t.Run(job, func(t *testing.T) {
			path := testenv.Shared(t, "traces", job)
			sandbox(t, nil)
			want, _ := askAll(t, path, questions)
			call(t, 0, "index", path, "--to", "index").warns("VELOQ_INDEX_DIR")
			t.Setenv("VELOQ_INDEX_DIR", "index")
			read := cachedEntries(t)
			got, _ := askAll(t, path, questions)
			if sameAnswers(t, got, want); read() != 0 {
				t.Errorf("%d files were read again", read())
			}
		})
	}
}
