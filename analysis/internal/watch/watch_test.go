package watch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"veloq-lsp/analysis/internal/store/cache"
)

// A fixture is a watcher on files of a folder of its own.
type fixture struct {
	*testing.T
	dir     string
	watcher *Watcher
	changes chan string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, dir: t.TempDir(), changes: make(chan string, 1000)}
	f.watcher = New(func(paths []string) {
		for _, path := range paths {
			f.changes <- path
		}
	})
	t.Cleanup(f.watcher.Close)
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o666))
}

// await waits for a change of one path, and returns the others that were reported before it.
func (f *fixture) await(name string) (others []string) {
	f.Helper()
	for {
		select {
		case path := <-f.changes:
			if path == f.path(name) {
				return others
			}
			others = append(others, path)
		case <-time.After(30 * time.Second):
			f.Fatalf("no change of %s", name)
		}
	}
}

// reported returns all that is reported of what has happened so far.
// It changes a file of its own twice, since one report has no order.
func (f *fixture) reported() (paths []string) {
	f.Helper()
	f.watcher.Add(f.path("marker/file"))
	defer f.watcher.Remove(f.path("marker/file"))
	for range 2 {
		f.write("marker/file", time.Now().String())
		paths = append(paths, f.await("marker/file")...)
	}
	return paths
}

func TestTheLifeOfAFile(t *testing.T) {
	f := newFixture(t)
	const name = "runs/today/trace.json"
	f.watcher.Add(f.path(name))
	for _, change := range []func(){
		func() { f.write(name, "in folders that were missing") },
		func() { f.write(name, "IN FOLDERS THAT WERE MISSING") },
		func() { f.write("runs/new", "renamed over"); f.must(os.Rename(f.path("runs/new"), f.path(name))) },
		func() { f.write(name, "written after that") },
		func() { f.must(os.Remove(f.path(name))) },
		func() { f.write(name, "back") },
		func() { f.must(os.Rename(f.path("runs"), f.path("old"))) },
		func() { f.write(name, "in new folders") },
		func() { f.must(os.RemoveAll(f.path("runs"))); f.write(name, "folders made anew at once") },
		func() { f.write(name, "written after that") },
	} {
		change()
		f.await(name)
	}
}

func TestUnrelatedChanges(t *testing.T) {
	f := newFixture(t)
	f.write("a/trace.json", "")
	f.write("a/removed.json", "")
	f.write("b/train.log", "")
	for _, name := range []string{"a/trace.json", "a/missing/trace.json", "a/removed.json", "b"} {
		f.watcher.Add(f.path(name))
	}
	f.watcher.Remove(f.path("a/removed.json"))
	f.write("a/removed.json", "no longer watched")
	f.write("a/checkpoint", "beside a watched file")
	f.write("b/train.log", "an old entry of a watched folder")
	if paths := f.reported(); len(paths) > 0 {
		t.Errorf("reported %q", paths)
	}
	f.write("b/rank1.json", "")
	f.await("b")
}

func TestLinks(t *testing.T) {
	f := newFixture(t)
	f.write("run1/trace.json", "1")
	f.write("run2/trace.json", "2")
	f.must(os.Symlink("run1", f.path("latest")))
	f.watcher.Add(f.path("latest/trace.json"))
	f.write("run1/trace.json", "behind the link")
	f.await("latest/trace.json")

	// No event says this, so it also shows that polling works.
	f.must(os.Remove(f.path("latest")))
	f.must(os.Symlink("run2", f.path("latest")))
	f.await("latest/trace.json")
	f.write("run2/trace.json", "behind the new link")
	f.await("latest/trace.json")
}

func TestAFileIsAwaitedUntilItIsComplete(t *testing.T) {
	f := newFixture(t)
	f.write("runs/other", "")
	f.watcher.Add(f.path("runs"))
	f.watcher.Add(f.path("runs/trace.json"))
	var longestPause time.Duration
	last := time.Now()
	for i := range 40 {
		f.write("runs/trace.json", string(make([]byte, i)))
		time.Sleep(settleTime / 15)
		longestPause, last = max(longestPause, time.Since(last)), time.Now()
	}
	// On a busy machine the writer may really have paused, and then an early report is right.
	if early := len(f.changes); early > 0 && longestPause < settleTime/3 {
		t.Errorf("%d reports while the file was being written", early)
	}
	if paths := f.reported(); !slices.Contains(paths, f.path("runs")) || !slices.Contains(paths, f.path("runs/trace.json")) {
		t.Errorf("reported %q, want the file and its folder", paths)
	}
}

// A write through a hard link in another folder sends no event to this one, as on a network file system.
func TestARewriteThatKeepsSizeAndTimeIsSeenWithoutAnEvent(t *testing.T) {
	f := newFixture(t)
	f.write("here/trace", "old")
	f.must(os.Mkdir(f.path("elsewhere"), 0o777))
	f.must(os.Link(f.path("here/trace"), f.path("elsewhere/trace")))
	stamp := time.Now().Add(-time.Hour)
	f.must(os.Chtimes(f.path("here/trace"), stamp, stamp))
	_, err := cache.StampOf(f.path("here/trace")) // This waits for the file system's next tick.
	f.must(err)
	f.watcher.Add(f.path("here/trace"))
	f.write("elsewhere/trace", "new")
	f.must(os.Chtimes(f.path("elsewhere/trace"), stamp, stamp))
	f.await("here/trace")
}
