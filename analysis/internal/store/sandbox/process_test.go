package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/store"
)

// TestMain lets the test binary play a parent whose query never ends.
func TestMain(m *testing.M) {
	if cacheDir := os.Getenv("SANDBOX_TEST_CACHE"); cacheDir != "" {
		_, _, err := Run(context.Background(), store.New(store.Options{CacheDir: cacheDir}), Query{Text: endless, Timeout: time.Hour})
		panic(err)
	}
	os.Exit(m.Run())
}

func testStore(t *testing.T) *store.Store {
	s := store.New(store.Options{CacheDir: t.TempDir()})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestTheChildDiesWithItsParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test reads /proc")
	}
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), "SANDBOX_TEST_CACHE="+t.TempDir())
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var child string
	await(t, "the child to be at work", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent.Process.Pid))
		for _, list := range lists {
			text, _ := os.ReadFile(list)
			for pid := range strings.FieldsSeq(string(text)) {
				child = pid
			}
		}
		limits, _ := os.ReadFile("/proc/" + child + "/limits")
		_, data, found := strings.Cut(string(limits), "Max data size")
		return found && strings.Fields(data)[0] != "unlimited"
	})
	_ = parent.Process.Kill()
	_ = parent.Wait()
	await(t, "the child to end", func() bool {
		status, err := os.ReadFile("/proc/" + child + "/status")
		return err != nil || strings.Contains(string(status), "zombie")
	})
}

func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
