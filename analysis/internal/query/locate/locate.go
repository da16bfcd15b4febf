// Package locate finds the files of a trace, and the source that reads them, within bounds that a stranger's spec cannot exceed.
package locate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
	"veloq-lsp/internal/folder"
	"veloq-lsp/internal/spelling"
)

// Limits bound the search for one trace's files.
type Limits struct {
	Files  int // Of the trace.
	Walked int // The entries of folders that are looked at.
}

// A Request says where a trace's files are.
type Request struct {
	Dir      string   // What relative patterns start from.
	Patterns []string // Files, folders or globs.
	Runs     bool     // Each file or folder that they match is one run.
	Source   string   // If set, the name of the source that must read them.
	Limits   Limits
	// Watch, if set, is told of each place where a change could change what is found.
	Watch func(paths ...string)
}

// A Finder finds traces for some sources. It is safe for concurrent use.
type Finder struct{ detector detector }

// New returns a finder. A file that no source claims goes to the first.
func New(sources []source.Source) *Finder { return &Finder{newDetector(sources)} }

// A File is a file of a trace, in the state in which it was found.
type File struct {
	source.File
	content
	unread bool   // See Unread.
	target string // If the file is a link, where it leads.
}

// Changed reports whether the file has been written since it was found.
func (f File) Changed() bool {
	stamp, _ := cache.StampOf(f.Path)
	return stamp != f.stamp
}

// Identity returns a text that changes whenever the list of files does, or any of them is written.
func Identity(files []File) string {
	sum := sha256.New()
	for _, file := range files {
		fmt.Fprintf(sum, "%q%v", file.Path, file.stamp)
	}
	return string(sum.Sum(nil))
}

// Plain returns the files to read, as a source takes them.
func Plain(files []File) (plain []source.File) {
	for _, file := range files {
		if !file.unread {
			plain = append(plain, file.File)
		}
	}
	return plain
}

// A locator finds the files of one trace.
type locator struct {
	*Finder
	walker
	request Request
	blamed  source.Source // Whose codes a fault gets.
	pattern pattern       // The one being looked for.
	run     string        // The match that is being added, if the request declares runs.
	files   []File
	unread  []File
	indexes map[string]int // Into files, by the path with the links among its folders resolved.
	offered int            // Counts the files that were accepted, repeats included.

	lastDir, lastResolved string // The ranks of a trace mostly share a folder.
}

// Find returns the files that a request names, sorted, and the source that reads them. After them come any that are Unread.
func (f *Finder) Find(ctx context.Context, request Request) (source.Source, []File, error) {
	sources := f.detector.sources
	l := &locator{Finder: f, request: request, blamed: sources[0], indexes: map[string]int{}}
	l.walker = walker{budget: request.Limits.Walked, watcher: request.Watch, watching: map[string]bool{}}
	if request.Source != "" {
		i := slices.IndexFunc(sources, func(s source.Source) bool { return s.Name() == request.Source })
		if i < 0 {
			return nil, nil, fmt.Errorf("there is no source named %q", request.Source)
		}
		l.blamed = sources[i]
	}
	if len(request.Patterns) == 0 {
		return nil, nil, l.problem(inputMissing, "the trace has no path")
	}
	for _, written := range request.Patterns {
		if err := l.find(ctx, written); err != nil {
			return nil, nil, err
		}
	}
	// A link such as latest.json must not count its neighbour twice.
	l.files = slices.DeleteFunc(l.files, func(file File) bool { _, repeated := l.indexes[file.target]; return repeated })
	slices.SortFunc(l.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	from, err := l.chooseSource()
	return from, append(l.files, l.unreadFiles()...), err
}

func (l *locator) problem(code source.SharedCode, format string, args ...any) source.Problem {
	return source.NewProblem(code.Of(l.blamed), "", format, args...).At(l.pattern.written)
}

// find adds the files of one pattern. One that has none is a fault, or a total would silently lack a part.
func (l *locator) find(ctx context.Context, written string) (err error) {
	if l.pattern, err = expand(written); err != nil {
		return l.problem(inputMissing, "%s cannot be found: %v", written, err).
			WithHint("set it in the environment that starts the editor or the command")
	}
	if written == "" {
		return l.problem(inputMissing, "the trace's path is empty")
	}
	if l.pattern.isRemote() {
		return l.problem(inputNotAFile, "%s is a network path", written).WithHint("copy the trace, or mount its folder")
	}
	root, rest := place{path: l.request.Dir}, l.pattern.expanded
	if native := filepath.FromSlash(rest); filepath.IsAbs(native) {
		top := rest[:len(filepath.VolumeName(native))+1]
		root, rest = place{filepath.FromSlash(top), top}, rest[len(top):]
	} else if root.path, err = filepath.Abs(root.path); err != nil {
		return err
	}

	offered := l.offered
	whole := place{filepath.Join(root.path, rest), l.pattern.expanded}
	_, err = os.Lstat(whole.path)
	switch {
	case err != nil && isGlob(rest):
		err = l.match(ctx, root, strings.Split(rest, "/"), func(p place) error {
			switch {
			case l.request.Runs:
				return l.addRun(ctx, p, true)
			case isDir(p.path):
				return l.addFolder(ctx, p)
			}
			return l.addFile(p, true)
		})
	case l.request.Runs:
		err = l.addRun(ctx, whole, false)
	case isDir(whole.path):
		err = l.addTree(ctx, whole)
	default:
		err = l.addFile(whole, false)
	}

	if failed, ok := errors.AsType[*listError](err); ok {
		return l.unreadable(failed.place, failed.err)
	}
	switch {
	case errors.Is(err, folder.ErrTooMany):
		return l.problem(inputTooManyFiles, "%s leads through more than %s files and folders", written, human.Count(l.request.Limits.Walked)).
			WithHint("name a folder closer to the trace")
	case err == nil && l.offered == offered && len(l.unread) > 0:
		return l.problem(inputMissing, "no trace file is found at %s", written).WithHint("unpack %s", l.unread[len(l.unread)-1].Label)
	case err == nil && l.offered == offered:
		return l.problem(inputMissing, "no trace file is found at %s", written)
	}
	return err
}

// addRun adds the files of one declared run. A folder without any is a fault: that run may have crashed, and be the slow one.
func (l *locator) addRun(ctx context.Context, p place, found bool) error {
	l.run = l.pattern.label(p.spelled)
	if !isDir(p.path) {
		return l.addFile(p, found)
	}
	offered := l.offered
	err := l.addTree(ctx, p)
	if err == nil && l.offered == offered {
		return l.problem(inputMissing, "no trace file is found in the run %s", l.run).WithHint("record it again, or leave its folder out of the glob")
	}
	return err
}

// addTree adds the files of a folder. If it has none, perhaps each rank has a folder of its own.
func (l *locator) addTree(ctx context.Context, dir place) error {
	offered := l.offered
	if err := l.addFolder(ctx, dir); err != nil || l.offered > offered {
		return err
	}
	return l.descend(ctx, dir, map[string]bool{}, func(below place) error { return l.addFolder(ctx, below) })
}

func (l *locator) addFolder(ctx context.Context, dir place) error {
	entries, err := l.list(ctx, dir)
	for _, entry := range entries {
		if entry.IsDir() || hidden(entry.Name()) {
			continue
		}
		if err := cmp.Or(ctx.Err(), l.addFile(dir.child(entry.Name()), true)); err != nil {
			return err
		}
	}
	return err
}

// addFile adds a file. One that was found rather than named is passed over if it is plainly no trace;
// but with a JSON file's name it may be a rank that is damaged, or still empty, and must not go unnoticed.
func (l *locator) addFile(p place, found bool) error {
	expected := !found || jsonName.MatchString(p.path)
	if expected {
		l.watch(p.path)
	}
	file := File{File: source.File{Path: p.path, Label: l.pattern.label(p.spelled), Found: found, DeclaredRun: l.run}}
	info, err := os.Stat(p.path)
	if err == nil && !isPlainFile(p.path, info) {
		if found {
			return nil
		}
		return l.problem(inputNotAFile, "%s is a device, a pipe or the like, not a file", file.Label).
			WithHint("save the trace to a file first")
	}
	if err == nil {
		file.stamp, err = cache.StampOf(p.path)
	}
	if err == nil {
		file.content, err = l.detector.detect(p.path, file.stamp)
	}
	switch {
	case err != nil && expected:
		return l.unreadable(p, err)
	case !expected && file.empty && !file.json && file.from == nil:
		l.watch(p.path) // A profiler may be about to fill it.
		return nil
	case err != nil, !expected && !file.json && file.from == nil:
		l.passOver(file)
		return nil
	case found && l.request.Source != "" && file.from != nil && file.from.Name() != l.request.Source:
		return nil
	}

	l.watch(p.path)
	return l.accept(file)
}

// accept adds a file, unless another pattern or another way through links has led to it already.
func (l *locator) accept(file File) error {
	l.offered++
	if dir := filepath.Dir(file.Path); dir != l.lastDir {
		resolved, _ := filepath.EvalSymlinks(dir)
		l.lastDir, l.lastResolved = dir, cmp.Or(resolved, dir)
	}
	own := filepath.Join(l.lastResolved, filepath.Base(file.Path))
	if i, repeated := l.indexes[own]; repeated {
		l.files[i].Found = l.files[i].Found && file.Found
		return nil
	}
	if len(l.files) == l.request.Limits.Files {
		return l.problem(inputTooManyFiles, "the trace has more than %s files", human.Count(l.request.Limits.Files)).
			WithHint("name some of them with a glob")
	}
	if _, err := os.Readlink(own); err == nil {
		file.target, _ = filepath.EvalSymlinks(own)
	}
	l.indexes[own], l.files = len(l.files), append(l.files, file)
	return nil
}

// isPlainFile is false for the kernel's own files too, which look regular but may never end.
func isPlainFile(path string, info fs.FileInfo) bool {
	if info.Mode().IsRegular() && info.Size() == 0 {
		resolved, _ := filepath.EvalSymlinks(path)
		return !strings.HasPrefix(resolved, "/proc/") && !strings.HasPrefix(resolved, "/sys/")
	}
	return info.Mode().IsRegular()
}

func (l *locator) unreadable(p place, err error) source.Problem {
	label := l.pattern.label(p.spelled)
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return l.problem(Unreadable, "%s cannot be read: %v", label, err).WithCause(err)
	}
	problem := l.problem(inputMissing, "%s does not exist", label)
	dir, name := path.Split(label)
	if label != l.pattern.written || name != filepath.Base(p.path) || !isDir(filepath.Dir(p.path)) {
		return problem
	}
	entries, _ := l.list(context.Background(), place{path: filepath.Dir(p.path)})
	var names []string
	for _, entry := range entries {
		if entry.Name() != name && (entry.IsDir() || jsonName.MatchString(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	if near, ok := spelling.Nearest(name, names); ok {
		return problem.WithHint("did you mean %s?", dir+near).WithFix("Use "+dir+near, source.Replace("path", label, dir+near))
	}
	return problem
}

func (l *locator) chooseSource() (source.Source, error) {
	if l.request.Source != "" {
		return l.blamed, nil
	}
	var first *File
	for i, file := range l.files {
		switch {
		case file.from == nil:
		case first == nil:
			first = &l.files[i]
		case first.from.Name() != file.from.Name():
			return nil, source.NewProblem(inputMixedSources.Of(first.from), "", "%s is a trace for %s, but %s is one for %s",
				first.Label, first.from.Name(), file.Label, file.from.Name()).WithHint("name the files of one kind with a glob or a list")
		}
	}
	if first == nil {
		return l.blamed, nil
	}
	return first.from, nil
}
