package cache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func cacheOfSize(t testing.TB, bytes int64) *Cache {
	c := New(t.TempDir(), bytes)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func testCache(t testing.TB) *Cache { return cacheOfSize(t, 0) }

func writeTrace(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.json")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// copyTrace is a build whose one file, data, is the trace. Builds may be nil.
func copyTrace(trace string, builds *int) func(dir string) error {
	return func(dir string) error {
		if builds != nil {
			*builds++
		}
		data, err := os.ReadFile(trace)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, "data"), data, 0o600))
	}
}

func mustEntry(t testing.TB, c *Cache, trace string, builds *int) *Entry {
	t.Helper()
	entry, err := c.Entry(t.Context(), trace, "1", copyTrace(trace, builds))
	must(t, err)
	return entry
}

func wantData(t *testing.T, entry *Entry, want string) {
	t.Helper()
	if got, err := os.ReadFile(entry.Path("data")); string(got) != want {
		t.Errorf("the entry has %q (%v), want %q", got, err, want)
	}
}

// rewrite changes a file in place, and keeps its modification time.
func rewrite(t *testing.T, path, content string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, errors.Join(err, os.WriteFile(path, []byte(content), 0o600)))
	must(t, os.Chtimes(path, time.Time{}, info.ModTime()))
}

func TestAnEntryIsBuiltOnce(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "content")
	if _, fresh := c.Lookup(trace, "1"); fresh {
		t.Error("an entry is fresh before it is built")
	}
	builds := 0
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { mustEntry(t, c, trace, &builds).Release() })
	}
	group.Wait()
	later := New(c.Dir(), 0)
	defer later.Close()
	entry := mustEntry(t, later, trace, &builds)
	wantData(t, entry, "content")
	if dir, fresh := later.Lookup(trace, "1"); builds != 1 || !fresh || dir != entry.Dir() {
		t.Errorf("%d builds; Lookup gives %s, %t", builds, dir, fresh)
	}
	if info, _ := os.Stat(entry.Dir()); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the entry has mode %v", info.Mode())
	}
}

func TestATraceRewrittenInPlaceIsReadAgain(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "first")
	mustEntry(t, c, trace, nil).Release()
	rewrite(t, trace, "other")
	wantData(t, mustEntry(t, c, trace, nil), "other")

	trace, builds := writeTrace(t, "torn!"), 0
	entry, err := c.Entry(t.Context(), trace, "1", func(dir string) error {
		err := copyTrace(trace, &builds)(dir)
		if builds == 1 {
			rewrite(t, trace, "whole")
		}
		return err
	})
	must(t, err)
	wantData(t, entry, "whole")
}

func TestATraceStillBeingWrittenIsRefused(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "")
	content := ""
	_, err := c.Entry(t.Context(), trace, "1", func(string) error {
		content += "more"
		rewrite(t, trace, content)
		return errors.New("the file ends too soon")
	})
	if entries, _ := listEntries(c.Dir()); !errors.Is(err, ErrChanging) || len(entries) > 0 {
		t.Errorf("got %v and the entries %v", err, entries)
	}
}

func TestABuildsErrorIsReturnedAsItIs(t *testing.T) {
	c, want := testCache(t), errors.New("not a trace")
	if _, err := c.Entry(t.Context(), writeTrace(t, ""), "1", func(string) error { return want }); !errors.Is(err, want) || errors.Is(err, ErrUnwritable) {
		t.Errorf("got %v", err)
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "content")
	entry := mustEntry(t, c, trace, nil)
	entry.Release()
	for _, name := range []string{"data", checksumsName} {
		sound, err := os.ReadFile(entry.Path(name))
		must(t, err)
		for i := range sound {
			flipped := []byte(string(sound))
			flipped[i] ^= 1 << (i % 8)
			rewrite(t, entry.Path(name), string(flipped))
			builds := 0
			entry = mustEntry(t, c, trace, &builds)
			if wantData(t, entry, "content"); builds != 1 {
				t.Errorf("a flip in byte %d of %s led to %d builds", i, name, builds)
			}
			entry.Release()
		}
	}
}

func TestDamageToAHeldEntryIsMended(t *testing.T) {
	for name, damage := range map[string]func(*Cache, *Entry) error{
		"cut short":     func(_ *Cache, e *Entry) error { return os.Truncate(e.Path("data"), 2) },
		"file deleted":  func(_ *Cache, e *Entry) error { return os.Remove(e.Path("data")) },
		"cache deleted": func(c *Cache, _ *Entry) error { return os.RemoveAll(c.Dir()) },
	} {
		c, trace := testCache(t), writeTrace(t, "content")
		entry := mustEntry(t, c, trace, nil)
		must(t, damage(c, entry))
		if c.Untouched([]string{trace}) || c.Sound([]string{trace}) {
			t.Errorf("%s: not noticed", name)
		}
		mustEntry(t, c, trace, nil)
		if wantData(t, entry, "content"); !c.Sound([]string{trace}) {
			t.Errorf("%s: not mended", name)
		}
	}
}

func TestAnotherVersionIsNeitherReadNorHarmed(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "content")
	foreign, err := c.Entry(t.Context(), trace, "0", func(dir string) error { return os.WriteFile(filepath.Join(dir, "data"), []byte("old"), 0o600) })
	must(t, err)
	foreign.Release()
	later := New(c.Dir(), 0)
	defer later.Close()
	entry := mustEntry(t, later, trace, nil)
	wantData(t, entry, "content")
	wantData(t, foreign, "old")

	entry.Release()
	must(t, errors.Join(os.RemoveAll(entry.Dir()), os.Rename(foreign.Dir(), entry.Dir())))
	wantData(t, mustEntry(t, later, trace, nil), "content")
}

func TestATemporaryFolderServesWhenTheCacheCannot(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	full := t.TempDir()
	for name, cacheDir := range map[string]string{"unwritable": filepath.Join(writeTrace(t, ""), "below a file"), "full": full} {
		c, trace := New(cacheDir, 0), writeTrace(t, "content")
		entry, err := c.Entry(t.Context(), trace, "1", func(dir string) error {
			if strings.HasPrefix(dir, full) {
				return &fs.PathError{Op: "write", Path: dir, Err: syscall.ENOSPC}
			}
			return copyTrace(trace, nil)(dir)
		})
		must(t, err)
		wantData(t, entry, "content")
		_, err = c.Scratch("spill")
		must(t, errors.Join(err, c.Close()))
		if left, _ := os.ReadDir(temporary); !strings.HasPrefix(entry.Dir(), temporary) || len(left) > 0 {
			t.Errorf("%s: the entry was in %s, and %v is left", name, entry.Dir(), left)
		}
	}
	_, err := testCache(t).Entry(t.Context(), writeTrace(t, ""), "1", func(string) error { return syscall.ENOSPC })
	if !errors.Is(err, ErrUnwritable) {
		t.Errorf("got %v with no room anywhere", err)
	}
}

func TestTheCapEvictsTheLeastRecentlyUsed(t *testing.T) {
	c := cacheOfSize(t, 3500)
	traces := map[string]string{}
	for i, name := range []string{"held", "used again", "oldest"} {
		traces[name] = writeTrace(t, strings.Repeat("x", 1000))
		entry := mustEntry(t, c, traces[name], nil)
		if name != "held" {
			entry.Release()
		}
		must(t, os.Chtimes(entry.Dir(), time.Time{}, time.Unix(int64(1+i), 0)))
	}
	mustEntry(t, c, traces["used again"], nil).Release()
	traces["new"] = writeTrace(t, strings.Repeat("x", 1000))
	mustEntry(t, c, traces["new"], nil)
	for name, trace := range traces {
		if _, fresh := c.Lookup(trace, "1"); fresh == (name == "oldest") {
			t.Errorf("%s: fresh is %t", name, fresh)
		}
	}
}

func TestAnOverwrittenTracesEntryGoes(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "first")
	old := mustEntry(t, c, trace, nil)
	old.Release()
	rewrite(t, trace, "second")
	later := New(c.Dir(), 0)
	defer later.Close()
	mustEntry(t, later, trace, nil)
	if _, err := os.Stat(old.Dir()); err == nil {
		t.Error("the entry of what the trace once was is still there")
	}
}

func TestCleanDeletesOnlyWhatIsOurs(t *testing.T) {
	c, trace := testCache(t), writeTrace(t, "content")
	mustEntry(t, c, trace, nil).Release()
	outside := writeTrace(t, "precious")
	must(t, os.Symlink(filepath.Dir(outside), filepath.Join(c.Dir(), nameEntry("link", "1", Stamp{}))))
	kept := []string{outside}
	for _, name := range []string{"notes.txt", "trace-of-mine/a", "veloq-work-in-progress/a"} {
		path := filepath.Join(c.Dir(), name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
		kept = append(kept, path)
	}
	freed, err := c.Clean()
	if _, fresh := c.Lookup(trace, "1"); err != nil || fresh || freed != int64(len("content")) {
		t.Errorf("freed %d (%v); fresh is %t", freed, err, fresh)
	}
	for _, path := range kept {
		_, err := os.Stat(path)
		must(t, err)
	}
}

// BenchmarkEntries shows that a cap which the held entries exceed does not make opening many ranks quadratic.
func BenchmarkEntries(b *testing.B) {
	traces := make([]string, 1024)
	for i := range traces {
		traces[i] = writeTrace(b, "content")
	}
	for _, size := range []int64{1 << 30, 1} {
		b.Run(fmt.Sprint("cap=", size), func(b *testing.B) {
			for b.Loop() {
				c := cacheOfSize(b, size)
				for _, trace := range traces {
					mustEntry(b, c, trace, nil)
				}
			}
		})
	}
}
