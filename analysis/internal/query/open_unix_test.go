//go:build unix

package query

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPipeIsNeverOpened(t *testing.T) {
	b := newBench(t)
	b.write("run/a.json", named("a"))
	must(t, syscall.Mkfifo(filepath.Join(b.dir, "run/pipe.json"), 0o600))
	want(t, "named", b.labels("run/pipe.json"), "fake.input.not-a-file: run/pipe.json is a device, a pipe or the like, not a file")
	want(t, "as a folder", b.labels("run/pipe.json/*"), "fake.input.missing: no trace file is found at run/pipe.json/*")
	want(t, "found", b.labels("run"), "run/a.json")
}
