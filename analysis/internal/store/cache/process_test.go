package cache

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestMain lets the test binary play another process that uses the same cache.
func TestMain(m *testing.M) {
	role := os.Getenv("STORE_TEST_ROLE")
	if role == "" {
		os.Exit(m.Run())
	}
	c := New(os.Args[1], 0)
	pause := func(at string) {
		if role == at {
			fmt.Println("paused")
			_, _ = os.Stdin.Read(make([]byte, 1))
		}
	}
	entry, err := c.Entry(context.Background(), os.Args[2], "1", func(dir string) error {
		pause("before writing")
		defer pause("after writing")
		return copyTrace(os.Args[2], nil)(dir)
	})
	if err != nil {
		panic(err)
	}
	pause("holding")
	data, _ := os.ReadFile(entry.Path("data"))
	fmt.Printf("%s %s", entry.Dir(), data)
	_ = c.Close()
}

type process struct {
	*exec.Cmd
	in  io.Closer
	out *bufio.Reader
}

func startProcess(t *testing.T, role, cacheDir, trace string) process {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], cacheDir, trace)
	command.Env = append(os.Environ(), "STORE_TEST_ROLE="+role, "GORACE=atexit_sleep_ms=0")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	return process{command, in, bufio.NewReader(out)}
}

func (p process) awaitPause(t *testing.T) process {
	t.Helper()
	if line, err := p.out.ReadString('\n'); line != "paused\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	return p
}

func (p process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func TestSixProcessesBuildOneEntry(t *testing.T) {
	cacheDir, trace := t.TempDir(), writeTrace(t, "content")
	var all []process
	for range 6 {
		all = append(all, startProcess(t, "after writing", cacheDir, trace).awaitPause(t))
	}
	for _, p := range all {
		p.in.Close()
	}
	var printed []string
	for _, p := range all {
		text, _ := io.ReadAll(p.out)
		printed = append(printed, string(text))
	}
	left, _ := filepath.Glob(filepath.Join(cacheDir, "*"))
	for _, text := range printed {
		if len(left) != 1 || text != left[0]+" content" {
			t.Errorf("a process got %q, and the cache has %v", text, left)
		}
	}
}

func TestAKilledBuildLeavesNothing(t *testing.T) {
	for moment, wantBuilds := range map[string]int{"before writing": 1, "after writing": 1, "holding": 0} {
		c, trace := testCache(t), writeTrace(t, "content")
		startProcess(t, moment, c.Dir(), trace).awaitPause(t).kill()
		builds := 0
		entry := mustEntry(t, c, trace, &builds)
		wantData(t, entry, "content")
		_ = c.Close()
		if left, _ := filepath.Glob(filepath.Join(c.Dir(), "*")); builds != wantBuilds || len(left) != 1 {
			t.Errorf("killed %s: %d builds, and the cache has %v", moment, builds, left)
		}
	}
}

func TestEvictionSparesWhatAnotherProcessHolds(t *testing.T) {
	c, theirs := cacheOfSize(t, 10), writeTrace(t, "more than the cap allows")
	holder := startProcess(t, "holding", c.Dir(), theirs).awaitPause(t)
	mustEntry(t, c, writeTrace(t, "also more than the cap"), nil)
	if _, fresh := c.Lookup(theirs, "1"); !fresh {
		t.Error("a held entry was evicted")
	}
	holder.kill()
	_ = c.Close()
	if _, fresh := c.Lookup(theirs, "1"); fresh {
		t.Error("a dead process still holds its entry")
	}
}
