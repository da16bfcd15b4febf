package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"veloq-lsp/internal/bug"
)

// actAsProgram is the variable that makes the test binary the program itself, for the tests that need several processes.
const actAsProgram = "VELOQ_TEST_ACT_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(actAsProgram) != "" {
		main()
	}
	bug.Main(m)
}

// sandbox moves the test to an empty folder that holds the given files, and gives it a cache of its own.
func sandbox(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("VELOQ_CACHE_DIR", t.TempDir())
	t.Setenv("COLUMNS", "")
	for name, text := range files {
		if err := createFile(name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
}

// trace returns one rank's step of 1 ms, in which an operator launches two kernels: one of 100 µs, and the given one.
func trace(rank int, kernel string, micros int) string {
	name, _ := json.Marshal(kernel)
	return fmt.Sprintf(`{"distributedInfo": {"rank": %d}, "traceEvents": [
{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#1", "pid": 1, "tid": 1, "ts": 1000, "dur": 1000},
{"ph": "X", "cat": "cpu_op", "name": "aten::matmul", "pid": 1, "tid": 1, "ts": 1100, "dur": 100, "args": {"External id": 7}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 1110, "dur": 20, "args": {"correlation": 1}},
{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 1150, "dur": 20, "args": {"correlation": 2}},
{"ph": "X", "cat": "kernel", "name": "relu", "pid": 0, "tid": 7, "ts": 1200, "dur": 100, "args": {"correlation": 1, "device": 0, "stream": 7}},
{"ph": "X", "cat": "kernel", "name": %s, "pid": 0, "tid": 7, "ts": 1400, "dur": %d, "args": {"correlation": 2, "device": 0, "stream": 7}}
]}`, rank, name, micros)
}

// An outcome is what one command line gave.
type outcome struct {
	t           *testing.T
	line        string
	out, stderr string
}

// call runs a command line, and fails the test unless it ends with the given status.
func call(t *testing.T, want exitStatus, args ...string) outcome {
	t.Helper()
	return callWith(t.Context(), t, strings.NewReader(""), want, args...)
}

func callWith(ctx context.Context, t *testing.T, in io.Reader, want exitStatus, args ...string) outcome {
	t.Helper()
	var out, stderr strings.Builder
	status := execute(ctx, &console{in: in, out: &out, err: &stderr}, args)
	o := outcome{t, strings.Join(args, " "), out.String(), stderr.String()}
	if status != want {
		t.Fatalf("%s: exit status %d, want %d\n%s%s", o.line, status, want, o.out, o.stderr)
	}
	return o
}

// prints checks that standard output holds each part.
func (o outcome) prints(parts ...string) outcome {
	o.t.Helper()
	return o.holds("output", o.out, parts)
}

// warns checks that standard error holds each part, or that it is empty if there is none.
func (o outcome) warns(parts ...string) outcome {
	o.t.Helper()
	if len(parts) == 0 && o.stderr != "" {
		o.t.Errorf("%s: standard error has %s", o.line, o.stderr)
	}
	return o.holds("error", o.stderr, parts)
}

func (o outcome) holds(stream, text string, parts []string) outcome {
	o.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.t.Errorf("%s: standard %s lacks %q:\n%s", o.line, stream, part, text)
		}
	}
	return o
}

// has checks the JSON on standard output at a path such as "data/rows/0/name". A want of nil means that it is absent.
func (o outcome) has(path string, want any) outcome {
	o.t.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(o.out))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil || decoder.More() {
		o.t.Fatalf("%s: not one JSON document: %v\n%s", o.line, err, o.out)
	}
	for step := range strings.SplitSeq(path, "/") {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else {
			object, _ := value.(map[string]any)
			value = object[step]
		}
	}
	if fmt.Sprint(value) != fmt.Sprint(want) {
		o.t.Errorf("%s: %s is %v, want %v\n%.2000s", o.line, path, value, want, o.out)
	}
	return o
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestHelpAndWrongCalls(t *testing.T) {
	sandbox(t, map[string]string{"notes.txt": "hello"})
	call(t, 0, "--version").prints("veloq-lsp 0.2.0\n")
	call(t, 0, "--help").prints("demo", "check", "pytorch", "candle", "lowering")
	call(t, 0, "pytorch", "stats", "--help").prints("stats TRACE", "--group-by", "--all-ranks", "--baseline path", "--class")
	call(t, 0, "completion", "bash").prints("complete")
	call(t, 0, "__complete", "pytorch", "stats", "--type", "").prints("kernel\n")

	call(t, 2, "chekc").warns(`did you mean "check"?`)
	call(t, 2, "run").warns("run FILE")
	call(t, 2, "run", "--formt", "json").warns("did you mean --format?")
	call(t, 2, "run", "a.veloq.yaml", "--format", "xml").warns("table, json, csv, markdown, html")
	call(t, 2, "run", "a.veloq.yaml").warns("a.veloq.yaml")
	call(t, 2, "run", "notes.txt").warns("*.veloq.yaml")
	call(t, 2, "check")
	call(t, 2, "schema", "trace").warns("spec or plan")
	call(t, 2, "cache")
}

func TestServe(t *testing.T) {
	sandbox(t, nil)
	for _, args := range [][]string{{}, {"--stdio"}, {"serve", "--stdio"}} {
		fromClient, toServer := io.Pipe()
		fromServer, toClient := io.Pipe()
		status := make(chan exitStatus)
		go func() { status <- execute(t.Context(), &console{in: fromClient, out: toClient, err: io.Discard}, args) }()
		replies := bufio.NewReader(fromServer)
		send := func(fields string) {
			message := `{"jsonrpc": "2.0", ` + fields + "}"
			fmt.Fprintf(toServer, "Content-Length: %d\r\n\r\n%s", len(message), message)
		}
		receive := func() string {
			header, _ := textproto.NewReader(replies).ReadMIMEHeader()
			length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
			body, _ := io.ReadAll(io.LimitReader(replies, length))
			return string(body)
		}
		send(`"id": 1, "method": "initialize", "params": {"capabilities": {}}`)
		if reply := receive(); !strings.Contains(reply, `"version":"0.2.0"`) {
			t.Errorf("%v: initialize gave %s", args, reply)
		}
		send(`"id": 2, "method": "shutdown"`)
		receive()
		send(`"method": "exit"`)
		if got := <-status; got != 0 {
			t.Errorf("%v: exit status %d after shutdown", args, got)
		}
		toServer.Close()
	}
}

func TestInterrupt(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "a.veloq.yaml": kernelSpec})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{{"run", "a.veloq.yaml"}, {"check", "."}, {"pytorch", "stats", "a.json"}} {
		if got := callWith(ctx, t, nil, 130, args...).warns(); got.out != "" {
			t.Errorf("%v printed a part of its result: %s", args, got.out)
		}
	}
}

func TestExplain(t *testing.T) {
	call(t, 0, "explain", "pytorch.query.rank-scope-required").prints("(error)", "all-ranks")
	call(t, 0, "explain").prints("cli.unknown-format", "spec.no-match", "pytorch.query.sql-read")
	if got := call(t, 0, "explain", "spec").prints("spec.syntax"); strings.Contains(got.out, "\npytorch.") {
		t.Errorf("the family spec lists others:\n%s", got.out)
	}
	call(t, 2, "explain", "spec.no-mach").warns(`did you mean "spec.no-match"?`)
}

func TestSchema(t *testing.T) {
	call(t, 0, "schema", "spec").has("additionalProperties", false).prints(`"queries"`, `"group-by"`)
	call(t, 0, "schema", "plan").has("additionalProperties", false).prints(`"nodes"`)
}

func TestCache(t *testing.T) {
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300)})
	dir := os.Getenv("VELOQ_CACHE_DIR")
	call(t, 0, "cache", "dir").prints(dir + "\n")
	call(t, 0, "pytorch", "summary", "a.json")
	if err := createFile(filepath.Join(dir, "mine.txt"), nil); err != nil {
		t.Fatal(err)
	}
	call(t, 0, "pytorch", "prep", "a.json", "--status").has("data/auxiliary/cache_fresh", true)
	call(t, 0, "cache", "clean")
	call(t, 0, "pytorch", "prep", "a.json", "--status").has("data/auxiliary/cache_fresh", false)
	read(t, filepath.Join(dir, "mine.txt"))
}
