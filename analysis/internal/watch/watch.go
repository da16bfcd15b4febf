// Package watch tells when files and folders have changed and come to rest.
//
// It listens to the folder that holds a path, never to a file, so that it survives a rename over the file,
// its deletion, and folders that do not exist yet. It also looks at every path now and then, because
// network file systems send no events, and the system's supply of watches can run out.
package watch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"veloq-lsp/analysis/internal/store/cache"
)

const (
	settleTime = 150 * time.Millisecond // How long a file must be left alone to count as written.
	pollTime   = 2 * time.Second
)

// A Watcher watches a changing set of paths. It is safe for concurrent use.
type Watcher struct {
	changed func(paths []string)
	events  *fsnotify.Watcher // Nil if the system has none to give.
	stop    chan struct{}
	stopped sync.WaitGroup

	mu      sync.Mutex // Guards the rest.
	targets map[string]*target
	byName  map[string]map[*target]bool // By each name under which events concern them.
	folders map[string]int              // The number of targets that need each folder's events.
}

// A target is a watched path.
type target struct {
	path    string
	holds   int
	seen    os.FileInfo // At the last look; nil if it was missing.
	names   []string    // The path with the links of its folder resolved, and with all of them resolved.
	folders []string
	busy    map[string]time.Time // When each name that concerns it last changed, until that has settled.
}

// New starts a watcher, which calls changed from its own goroutine.
func New(changed func(paths []string)) *Watcher {
	w := &Watcher{
		changed: changed,
		stop:    make(chan struct{}),
		targets: map[string]*target{},
		byName:  map[string]map[*target]bool{},
		folders: map[string]int{},
	}
	events := make(chan fsnotify.Event, 4096)
	if w.events, _ = fsnotify.NewWatcher(); w.events != nil { // Polling serves without it.
		go forward(w.events, events)
	}
	w.stopped.Go(func() { w.run(events) })
	return w
}

// forward passes events on until the source is closed. It never waits, because adding a watch may wait for it.
// Polling makes up for what is lost, here or in the system.
func forward(from *fsnotify.Watcher, to chan<- fsnotify.Event) {
	for {
		select {
		case <-from.Errors:
		case event, ok := <-from.Events:
			if !ok {
				return
			}
			select {
			case to <- event:
			default:
			}
		}
	}
}

// Close stops the watcher. There is no call of changed after it returns.
func (w *Watcher) Close() {
	close(w.stop)
	w.stopped.Wait()
	if w.events != nil {
		w.events.Close()
	}
}

// Add watches an absolute path, which need not exist. A folder changes when an entry comes or goes.
// Calls are counted: each needs its own Remove.
func (w *Watcher) Add(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := w.targets[path]
	if t == nil {
		t = &target{path: path, busy: map[string]time.Time{}}
		w.targets[path] = t
		w.arm(t)
	}
	t.holds++
}

// Remove undoes one Add.
func (w *Watcher) Remove(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if t := w.targets[path]; t != nil {
		if t.holds--; t.holds == 0 {
			delete(w.targets, path)
			w.route(t, nil, nil)
		}
	}
}

// arm listens wherever the next change of a target would show, and then notes its state.
func (w *Watcher) arm(t *target) {
	folder, name := nearestFolder(t.path)
	names, folders := []string{name}, []string{folder}
	if resolved, err := filepath.EvalSymlinks(t.path); err == nil {
		names, folders = append(names, resolved), append(folders, filepath.Dir(resolved))
		if info := look(resolved); info != nil && info.IsDir() {
			folders = append(folders, resolved)
		}
	}
	w.route(t, slices.Compact(names), slices.Compact(folders))
	t.seen = look(t.path)
}

// nearestFolder returns the innermost existing folder above path, without links, and its entry that leads to path.
func nearestFolder(path string) (folder, entry string) {
	for {
		parent := filepath.Dir(path)
		if resolved, err := filepath.EvalSymlinks(parent); err == nil {
			return resolved, filepath.Join(resolved, filepath.Base(path))
		}
		if parent == path {
			return path, path
		}
		path = parent
	}
}

// route replaces a target's names and folders.
func (w *Watcher) route(t *target, names, folders []string) {
	for _, name := range t.names {
		if delete(w.byName[name], t); len(w.byName[name]) == 0 {
			delete(w.byName, name)
		}
	}
	for _, name := range names {
		if w.byName[name] == nil {
			w.byName[name] = map[*target]bool{}
		}
		w.byName[name][t] = true
	}
	for _, folder := range folders {
		w.folders[folder]++
		if w.events != nil {
			// Again for a known folder, since it may have been deleted and made anew. Polling covers a failure.
			_ = w.events.Add(folder)
		}
	}
	for _, folder := range t.folders {
		if w.folders[folder]--; w.folders[folder] == 0 {
			delete(w.folders, folder)
			if w.events != nil {
				_ = w.events.Remove(folder) // It fails for a folder that is gone.
			}
		}
	}
	t.names, t.folders = names, folders
}

func (w *Watcher) run(events <-chan fsnotify.Event) {
	poll := time.NewTicker(pollTime)
	defer poll.Stop()
	var settle <-chan time.Time // Nil while nothing is busy.
	for {
		busy := false
		select {
		case <-w.stop:
			return
		case event := <-events:
			busy = w.note(event)
		case <-poll.C:
			busy = w.poll()
		case <-settle:
			var paths []string
			settle = nil
			if paths, busy = w.takeSettled(); len(paths) > 0 {
				w.changed(paths)
			}
		}
		if busy && settle == nil {
			settle = time.After(settleTime / 3)
		}
	}
}

// note marks the targets that an event concerns, and reports whether there were any.
func (w *Watcher) note(event fsnotify.Event) (busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	name := filepath.Clean(event.Name)
	mark := func(t *target) { t.busy[name], busy = time.Now(), true }
	cameOrWent := event.Has(fsnotify.Create | fsnotify.Remove | fsnotify.Rename)
	for t := range w.byName[name] {
		mark(t)
	}
	for t := range w.byName[filepath.Dir(name)] {
		// Writing an entry leaves its folder as it was, but a new entry is awaited until it is complete.
		if _, isNew := t.busy[name]; cameOrWent || isNew {
			mark(t)
		}
	}
	if cameOrWent && w.folders[name] > 0 {
		for _, t := range w.targets {
			if slices.ContainsFunc(t.names, func(n string) bool { return strings.HasPrefix(n, name+string(filepath.Separator)) }) {
				mark(t)
			}
		}
	}
	return busy
}

// poll marks the targets that changed without an event, and reports whether there were any.
func (w *Watcher) poll() (busy bool) {
	w.mu.Lock()
	targets := slices.Collect(maps.Values(w.targets))
	w.mu.Unlock()
	for _, t := range targets {
		now := look(t.path) // Outside the lock: a network file system may take its time.
		w.mu.Lock()
		if len(t.busy) == 0 && !same(t.seen, now) {
			t.seen, t.busy[t.path], busy = now, time.Now(), true
		}
		w.mu.Unlock()
	}
	return busy
}

// takeSettled returns the paths whose changes have come to rest, and whether others are still busy.
func (w *Watcher) takeSettled() (paths []string, busy bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.targets {
		before := len(t.busy)
		maps.DeleteFunc(t.busy, func(_ string, at time.Time) bool { return time.Since(at) >= settleTime })
		if len(t.busy) < before {
			seen := t.seen
			w.arm(t)
			if t.seen != nil && !t.seen.IsDir() && !same(seen, t.seen) && time.Since(t.seen.ModTime()).Abs() < settleTime/2 {
				t.busy[t.path] = time.Now() // Still being written, where no event says so.
			} else {
				paths = append(paths, t.path)
			}
		}
		busy = busy || len(t.busy) > 0
	}
	return paths, busy
}

func look(path string) os.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return info
}

func same(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && cache.StampFrom(a) == cache.StampFrom(b) && a.Mode() == b.Mode()
}
