package main

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	sandbox(t, map[string]string{
		"ok/a.json": trace(0, "gemm", 300), "ok/a.veloq.yaml": kernelSpec + "    expect: [sum(total) <= 400us]\n",
		"slow/a.json": trace(0, "gemm", 301), "slow/a.veloq.yml": kernelSpec + "    expect: [sum(total) <= 400us]\n",
		"ok/.old/a.veloq.yaml": "[", "ok/node_modules/a.veloq.yaml": "[", "other/package.json": "{", "other/ci.yaml": "[",
	})
	call(t, 0, "check", "ok", "ok/a.veloq.yaml").warns("0 errors and 0 warnings in 1 file")
	call(t, 1, "check", ".").prints("slow/a.veloq.yml:6:14: error: ", "[spec.expect-failed]").warns("1 error and 0 warnings in 2 files")
	call(t, 1, "check", ".", "--format", "json").warns().has("diagnostics/0/path", "slow/a.veloq.yml").has("diagnostics/0/end_column", 33)
	call(t, 1, "check", ".", "--format", "github").prints("::error file=slow/a.veloq.yml,line=6,")
	call(t, 1, "check", ".", "--format", "sarif").has("runs/0/results/0/ruleId", "spec.expect-failed").prints("shortDescription")

	call(t, 0, "check", "ok", "other/ci.yaml").warns("skipped other/ci.yaml")
	call(t, 2, "check", "other", "--format", "json").warns("nothing to check").has("diagnostics", []any{})
	call(t, 2, "check", "gone", "slow").warns("gone").prints("spec.expect-failed")

	if err := os.Symlink("gone", "ok/b.veloq.yaml"); err != nil {
		t.Fatal(err)
	}
	call(t, 1, "check", "ok").warns("ok/b.veloq.yaml")
}

func TestWalkIsBounded(t *testing.T) {
	sandbox(t, map[string]string{"d/1": "", "d/2": "", "d/3": ""})
	if err := os.Symlink("..", "d/0-loop"); err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int]string{4: "d/0-loop d/1 d/2 d/3", 3: "d holds more than 3 files"} {
		var got []string
		for path, err := range walk(t.Context(), "d", limit) {
			if err != nil {
				path = err.Error()
			}
			got = append(got, path)
		}
		if !strings.HasPrefix(strings.Join(got, " "), want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestFix(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "real.yaml": windows(`traces: {a: a.json}
queries:
  kernels:
    verb: stat   # Mine.
    tpye: kernal
    name: *emm
`)})
	if err := errors.Join(os.Chmod("real.yaml", 0o640), os.Symlink("real.yaml", "a.veloq.yaml")); err != nil {
		t.Fatal(err)
	}
	call(t, 0, "check", "--fix", "a.veloq.yaml").warns("fixed a.veloq.yaml")
	want := windows(`traces: {a: a.json}
queries:
  kernels:
    verb: stats   # Mine.
    type: kernel
    name: "*emm"
`)
	if got := strings.ReplaceAll(read(t, "real.yaml"), "'", `"`); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if info, err := os.Stat("real.yaml"); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
}

func TestFixLeavesBudgetsAndWarnings(t *testing.T) {
	for _, keys := range []string{
		"    expect: [sum(total) < 100us]\n",
		"    expect: [change(sum(total)) < 5%]\n",
		"    expect: [sum(total) < 1GiB]\n",
		"    expect: [rows > 0]\n    expect: [rows > 5]\n",
		"    name: gem\n    expect: [total < 1s]\n",
	} {
		sandbox(t, map[string]string{"a.json": trace(0, "gemm", 300), "a.veloq.yaml": kernelSpec + keys})
		if call(t, 1, "check", "--fix", "."); read(t, "a.veloq.yaml") != kernelSpec+keys {
			t.Errorf("%q became %s", keys, read(t, "a.veloq.yaml"))
		}
	}
}

func TestReplaceFileLosesNothing(t *testing.T) {
	sandbox(t, map[string]string{"edited": "newer", "locked": "old"})
	if err := os.Chmod("locked", 0o444); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"edited": "newer", "locked": "old"} {
		if err := replaceFile(name, []byte("old"), []byte("fixed")); err == nil || read(t, name) != want {
			t.Errorf("%s: error %v, content %q", name, err, read(t, name))
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("a temporary file is left: %v", entries)
	}
}
