package cache

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// draftMark follows an entry's name in that of a folder in which it is being built or deleted.
const draftMark = ".draft-"

// An IndexWriter adds entries to an index. It takes no lock, so any number of them can work on one index, on any hosts:
// each builds an entry under a name of its own, and renames it into place. It is safe for concurrent use.
type IndexWriter struct {
	dir, tracesDir string
	format         IndexFormat

	finished sync.Map // The names of the entries that are known to be sound.
}

// NewIndexWriter makes the folder of an index for the traces in or below tracesDir. Both paths are absolute.
func NewIndexWriter(dir, tracesDir string, format IndexFormat) (*IndexWriter, error) {
	_, absent := os.Stat(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); absent != nil && err == nil {
		// Whatever the umask, the folder is open to readers. Each entry says who may read it.
		_ = os.Chmod(dir, info.Mode()|0o055) // This fails only if another user has just made it, or the file system has no modes.
	}
	return &IndexWriter{dir: dir, tracesDir: tracesDir, format: format}, nil
}

// Write gives a trace file its entry, unless it has a sound one, and reports whether it built one.
// Build fills the empty folder of the entry that it is given. Its error is returned as it is.
func (w *IndexWriter) Write(tracePath string, build func(*Entry) error) (built bool, err error) {
	place := placeIn(w.dir, w.tracesDir, tracePath)
	for attempt := 0; !w.isSound(place, tracePath); attempt++ {
		if built || attempt == buildAttempts || attempt > 0 && !errors.Is(err, ErrChanging) {
			if err == nil {
				err = errors.New("the entry that was written fails its check")
			}
			return false, err
		}
		// Even after an error the entry may be there, since a writer that finishes first removes the drafts of the others.
		err = w.build(place, tracePath, build)
		built = err == nil
	}
	w.finished.Store(place.entryName(), true)
	return built, nil
}

func (w *IndexWriter) isSound(place indexPlace, tracePath string) bool {
	entry, err := openIndexEntry(place, tracePath, w.format)
	return err == nil && entry.check(entry.names()...)
}

func (w *IndexWriter) build(place indexPlace, tracePath string, build func(*Entry) error) error {
	stamp, err := StampOf(tracePath)
	if err != nil {
		return err
	}
	draft, err := os.MkdirTemp(w.dir, place.entryName()+draftMark)
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err = build(&Entry{dir: draft, release: func() {}}); err == nil {
		err = w.seal(draft, place, tracePath)
	}
	if now, _ := stat(tracePath); now != stamp {
		return ErrChanging
	}
	if err != nil {
		return err
	}
	for range buildAttempts {
		if err = os.Rename(draft, place.dir()); err == nil || w.isSound(place, tracePath) {
			return nil
		}
		// The unsound entry goes in one step, so that no reader meets a part of it.
		if bin := draft + "-old"; os.Rename(place.dir(), bin) == nil {
			_ = os.RemoveAll(bin) // What is left is a draft, which the next writer removes.
		}
	}
	return err
}

// seal writes a draft's manifest, and lets those read the draft who may read the trace file.
func (w *IndexWriter) seal(draft string, place indexPlace, tracePath string) (err error) {
	m := manifest{Version: w.format.Version, Files: map[string]fileSum{}}
	if m.Trace, err = fingerprintOf(tracePath, place.relative); err != nil {
		return err
	}
	files, err := listPlainFiles(draft)
	if err != nil {
		return err
	}
	for name := range files {
		if m.Files[name], err = sumFile(filepath.Join(draft, name)); err != nil {
			return err
		}
	}
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, manifestName), text, 0o600); err != nil {
		return err
	}
	info, err := os.Stat(tracePath)
	if err != nil {
		return err
	}
	readers := info.Mode().Perm() & 0o044
	return filepath.WalkDir(draft, func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		mode := 0o600 | readers
		if file.IsDir() {
			mode |= 0o100 | readers>>2 // Whoever may read the folder may enter it.
		}
		_ = os.Chmod(path, mode) // Some file systems have no modes, and refuse.
		return nil
	})
}

// Sweep removes the drafts of the entries that this writer has finished, such as a killed writer leaves.
func (w *IndexWriter) Sweep() {
	children, _ := os.ReadDir(w.dir) // Drafts that stay cost only space.
	for _, child := range children {
		name, _, isDraft := strings.Cut(child.Name(), draftMark)
		if _, finished := w.finished.Load(name); isDraft && finished {
			_ = os.RemoveAll(filepath.Join(w.dir, child.Name()))
		}
	}
}
