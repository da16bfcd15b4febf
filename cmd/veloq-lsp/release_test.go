package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"veloq-lsp/analysis"
	"veloq-lsp/internal/testenv"
)

// Each folder of testdata/releases records what one release offered, all of which later versions must keep:
//
//	documents/     its example specs, manifests and catalogs, and in init/ those that its init wrote for the examples
//	interface.txt  its commands, flags, codes, keys and JSON fields, one a line
//	*.api          the export data of its Go packages
//
// To record a new release, fill its documents/ and run RECORD_RELEASE=0.2 go test ./cmd/veloq-lsp -run TestRelease.
const recordVariable = "RECORD_RELEASE"

// eachRelease calls check with the folder of each release, and with whether that release is to be recorded.
func eachRelease(t *testing.T, check func(t *testing.T, dir string, record bool)) {
	root := testenv.Root(t, "cmd", "veloq-lsp", "testdata", "releases")
	releases, err := os.ReadDir(root)
	if err != nil || len(releases) == 0 {
		t.Fatalf("no release is recorded: %v", err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			check(t, filepath.Join(root, release.Name()), os.Getenv(recordVariable) == release.Name())
		})
	}
}

func TestReleasedInterfaceIsKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string, record bool) {
		sandbox(t, nil)
		offered := features{}
		offered.addCommand(rootCommand(&console{out: io.Discard, err: io.Discard}))
		for _, code := range allCodes() {
			offered.add("code %s %s", code.Name, code.Severity)
		}
		offered.addSchemas(t)
		// A document that no longer opens whole fails here, or lacks the fields of one of its answers below.
		for _, document := range installDocuments(t, filepath.Join(dir, "documents")) {
			offered.addOutput(t, 0, "run", document, "--format", "json")
		}
		offered.addQueries(t)

		list := filepath.Join(dir, "interface.txt")
		if record {
			if err := os.WriteFile(list, []byte(strings.Join(slices.Sorted(maps.Keys(offered)), "\n")+"\n"), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		for line := range strings.Lines(read(t, list)) {
			if line = strings.TrimSpace(line); !offered[line] {
				t.Errorf("this was released, and is gone: %s", line)
			}
		}
	})
}

// installDocuments writes a release's documents into the working folder, beside today's example traces, and lists them.
func installDocuments(t *testing.T, dir string) (documents []string) {
	stored := os.DirFS(dir)
	if err := os.CopyFS(".", stored); err != nil {
		t.Fatal(err)
	}
	if _, err := writeExamples(&console{err: io.Discard}, "."); err != nil {
		t.Fatal(err)
	}
	documents, err := fs.Glob(stored, "*/*.yaml")
	if err != nil || len(documents) == 0 {
		t.Fatalf("%s has no documents: %v", dir, err)
	}
	return append(documents, "determinism/case.json")
}

// features is a set of lines, each of which names one thing that a script may rely on.
type features map[string]bool

func (f features) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

func (f features) addCommand(command *cobra.Command) {
	f.add("command %s", command.CommandPath())
	command.InheritedFlags() // This merges the parents' flags into the command's own.
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		takes := "with a value"
		if flag.NoOptDefVal != "" {
			takes = "alone"
		}
		f.add("flag %s --%s %s", command.CommandPath(), flag.Name, takes)
		if flag.Shorthand != "" {
			f.add("flag %s -%s for --%s", command.CommandPath(), flag.Shorthand, flag.Name)
		}
	})
	for _, child := range command.Commands() {
		f.addCommand(child)
	}
}

// addSchemas adds the keys of documents and the declared columns of verbs, which an example may not show all of.
func (f features) addSchemas(t *testing.T) {
	lines := []string{"schema spec", "schema plan"}
	for _, source := range analysis.Sources() {
		for _, verb := range source.Verbs {
			if source.Name == "pytorch" && !verb.NoTrace {
				lines = append(lines, "pytorch schema "+verb.Name)
			}
		}
	}
	for _, line := range lines {
		visitJSON(t, call(t, 0, strings.Fields(line)...).out, func(path []string, _ any) {
			if n := len(path); n > 1 && path[n-2] == "properties" {
				f.add("property %s: %s", line, path[n-1])
			}
		})
	}
}

// addQueries adds the fields of the outputs that the documents do not give.
func (f features) addQueries(t *testing.T) {
	const job, capture, records = "pytorch/synthetic-gpu", "candle/after.jsonl", "lowering/int8/debug.json"
	for _, line := range []string{
		"pytorch search " + job + " --rank 0 --type kernel",
		"pytorch inspect " + job + "/rank0.pt.trace.json.gz " + firstKernel(t, job+"/rank0.pt.trace.json.gz"),
		"pytorch correlate " + job + "/rank0.pt.trace.json.gz " + firstKernel(t, job+"/rank0.pt.trace.json.gz"),
		"pytorch timeline " + job + " --rank 0 --interval 100ms",
		"pytorch slices " + job + " --rank 0",
		"pytorch collectives " + job + " --rank 0",
		"pytorch prep " + job,
		"candle edges " + capture, "candle tensors " + capture, "candle evidence " + capture,
		"lowering search " + records, "lowering inspect " + records + " 0",
		"check lowering --format json", "check lowering --format sarif",
	} {
		f.addOutput(t, 0, strings.Fields(line)...)
	}
	f.addOutput(t, exitFailed, "pytorch", "stats", job)
}

func firstKernel(t *testing.T, path string) (id string) {
	visitJSON(t, call(t, 0, "pytorch", "search", path, "--type", "kernel", "--limit", "1").out, func(path []string, value any) {
		if path[len(path)-1] == "row_id" {
			id = fmt.Sprint(value)
		}
	})
	return id
}

// addOutput adds the path and the JSON type of each field that a command writes.
func (f features) addOutput(t *testing.T, status exitStatus, args ...string) {
	name := strings.Join(args[:2], " ")
	if args[0] == "check" {
		name = strings.Join(args, " ")
	}
	visitJSON(t, call(t, status, args...).out, func(path []string, value any) {
		switch value.(type) {
		case string, float64, bool:
			f.add("field %s: %s %T", name, strings.Join(path, "/"), value)
		}
	})
}

// visitJSON calls visit with each value inside a JSON text. The items of an array share the name "*".
func visitJSON(t *testing.T, text string, visit func(path []string, value any)) {
	var root any
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	var descend func(path []string, value any)
	descend = func(path []string, value any) {
		if len(path) > 0 {
			visit(path, value)
		}
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				descend(append(path, name), member)
			}
		case []any:
			for _, item := range value {
				descend(append(path, "*"), item)
			}
		}
	}
	descend(nil, root)
}
