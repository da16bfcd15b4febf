package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	runPrefix = "run-"
	// repeatsMarker tells a folder of repeats from one that holds a before and an after.
	repeatsMarker = ".veloq-runs"
	repeatsText   = "The folders " + runPrefix + "* here are repeats of one command, recorded by veloq-lsp capture.\n"
)

// A Folder is where a capture puts its traces.
type Folder struct {
	Runs    []string // The folder of each run. A single run has the whole one.
	dir     string
	existed bool
}

// NewFolder prepares dir for so many runs.
// It refuses a folder that holds traces already, since old and new would be read as one.
func NewFolder(dir string, runs int) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if slices.ContainsFunc(entries, holdsTraces(dir)) {
		return nil, fmt.Errorf("%s holds traces already, and capture never overwrites; name another folder with -o", dir)
	}
	folder := &Folder{dir: dir, existed: err == nil}
	if runs == 1 {
		folder.Runs = []string{dir}
		return folder, nil
	}
	for i := range runs {
		folder.Runs = append(folder.Runs, filepath.Join(dir, fmt.Sprintf("%s%0*d", runPrefix, len(strconv.Itoa(runs)), i+1)))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	return folder, os.WriteFile(filepath.Join(dir, repeatsMarker), []byte(repeatsText), 0o666)
}

// holdsTraces returns a test for an entry of dir that is a trace, or a run's folder with one.
func holdsTraces(dir string) func(fs.DirEntry) bool {
	return func(entry fs.DirEntry) bool {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), runPrefix) {
			return strings.Contains(entry.Name(), ".pt.trace.json")
		}
		run := filepath.Join(dir, entry.Name())
		entries, _ := os.ReadDir(run)
		return slices.ContainsFunc(entries, holdsTraces(run))
	}
}

// Tidy removes what was made for runs that recorded nothing. Removing a folder fails, as it should, unless it is empty.
func (f *Folder) Tidy() {
	for _, run := range f.Runs {
		if run != f.dir {
			_ = os.Remove(run)
		}
	}
	if entries, err := os.ReadDir(f.dir); err == nil && !slices.ContainsFunc(entries, holdsTraces(f.dir)) {
		_ = os.Remove(filepath.Join(f.dir, repeatsMarker))
	}
	if !f.existed {
		_ = os.Remove(f.dir)
	}
}

// Repeats returns a glob for the runs in a folder that a capture of several runs has filled.
func Repeats(dir string) (glob string, ok bool) {
	_, err := os.Stat(filepath.Join(dir, repeatsMarker))
	return filepath.Join(dir, runPrefix+"*"), err == nil
}

var furtherProcess = regexp.MustCompile(`rank\d+-process\d+\.pt\.trace\.json\.gz$`)

// IsFurtherProcess reports whether recording.py gave a trace its name because another process of the command had the same rank.
func IsFurtherProcess(path string) bool { return furtherProcess.MatchString(path) }
