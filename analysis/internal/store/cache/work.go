package cache

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A workFolder is one process's private folder: builds, spilled tables and the marks on the entries that it holds.
// A lock on a file in it tells other processes that its owner is alive, so what a killed one left can be removed.
type workFolder struct {
	path  string
	swept sync.Once

	mu     sync.Mutex
	lock   *flock.Flock // Nil until the folder is made.
	closed bool
}

const lockName = "lock"

var workName = regexp.MustCompile(`^veloq-work-[A-Z2-7]{26,}$`)

func newWorkFolder(parent string) *workFolder {
	return &workFolder{path: filepath.Join(parent, "veloq-work-"+rand.Text())}
}

// ensure makes the folder, again if someone has deleted it.
func (w *workFolder) ensure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	named := filepath.Join(w.path, lockName)
	w.swept.Do(func() { sweep(filepath.Dir(w.path)) })
	if w.lock != nil {
		if _, err := os.Stat(named); err == nil {
			return nil
		}
		_ = w.lock.Close()
	}
	if err := os.MkdirAll(w.path, 0o700); err != nil {
		return err
	}
	// The file gets its name only once it is locked, or a sweep could take its owner for dead.
	// Where the file system has no locks, age decides instead.
	w.lock = flock.New(named+".new", flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_, _ = w.lock.TryLock()
	if os.Rename(w.lock.Path(), named) == nil {
		return nil
	}
	// Windows renames no open file, but neither does it let a sweep delete one.
	_ = w.lock.Close()
	w.lock = flock.New(named)
	_, _ = w.lock.TryLock()
	_, err := os.Stat(named)
	return err
}

// newDir makes an empty folder inside this one.
func (w *workFolder) newDir(purpose string) (string, error) {
	if err := w.ensure(); err != nil {
		return "", err
	}
	return os.MkdirTemp(w.path, purpose+"-")
}

func (w *workFolder) remove() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.lock == nil {
		return nil
	}
	return errors.Join(w.lock.Close(), os.RemoveAll(w.path))
}

// sweep removes the work folders in parent whose owners are dead, and returns the others.
func sweep(parent string) (alive []string) {
	children, _ := os.ReadDir(parent)
	for _, child := range children {
		if !child.IsDir() || !workName.MatchString(child.Name()) {
			continue
		}
		if path := filepath.Join(parent, child.Name()); abandoned(path) {
			_ = os.RemoveAll(path) // The next sweep tries again.
		} else {
			alive = append(alive, path)
		}
	}
	return alive
}

func abandoned(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDWR))
	defer lock.Close()
	free, err := lock.TryLock()
	if err == nil {
		return free
	}
	patience := 7 * 24 * time.Hour
	if errors.Is(err, fs.ErrNotExist) {
		patience = time.Minute // Its owner was killed while making it, or is making it now.
	}
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()) > patience
}

// Scratch makes an empty private folder, in the cache if that can be written. The caller removes it.
func (c *Cache) Scratch(purpose string) (string, error) {
	dir, err := c.work.newDir(purpose)
	if err != nil {
		return c.fallback.newDir(purpose)
	}
	return dir, nil
}
