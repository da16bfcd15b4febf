package python

import (
	"context"
	"path/filepath"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/result"
)

// A report is what one trace knows of the files with a source's base name.
type report struct {
	spec       string
	notes      []document.SourceNote
	places     []result.SourceLine // Of the notes.
	candidates []candidateFile     // The other files that it may be about.
}

// gathered is the outcome of one search for a source's trace. It is immutable once the search has ended.
type gathered struct {
	reports []report // In order of preference.
	matched bool     // The search ended at a trace that recorded the source's text of that time.
	watched []string // The paths at which a change would change the outcome.
}

// A recordingHost notes the paths that a search depends on.
type recordingHost struct {
	document.Host
	into *gathered
}

func (h recordingHost) ReadFile(path string) (document.File, error) {
	h.into.watched = append(h.into.watched, path)
	return h.Host.ReadFile(path)
}

func (h recordingHost) Watch(paths ...string) {
	h.into.watched = append(h.into.watched, paths...)
	h.Host.Watch(paths...)
}

// gather looks for the trace that the user is working with. It asks the open specs, the one used last first,
// and then those of the workspace by distance, until a trace has recorded this file.
//
// Opening a Python file must not index a whole workspace, so of the specs that are not open only the nearest may have a trace read.
func (s *source) gather(ctx context.Context, host document.Host) (*gathered, error) {
	found := &gathered{}
	host = recordingHost{host, found}
	// A new spec is most likely to appear in one of these. Any other is found when it is opened.
	folders, open := s.kind.Workspace()
	host.Watch(append(slices.Clone(folders), filepath.Dir(s.path))...)

	name := filepath.Base(s.path)
	isSpec := func(path string) bool { return s.kind.byName(path) != nil }
	open = slices.DeleteFunc(open, func(path string) bool { return !isSpec(path) })
	specs := slices.Clone(open)
	var sameName []string
	for _, path := range nearby.Search(ctx, s.kind.Workspace, s.path, func(path string) bool { return filepath.Base(path) == name || isSpec(path) }) {
		switch {
		case filepath.Base(path) == name && path != s.path:
			sameName = append(sameName, path)
		case isSpec(path) && !slices.Contains(open, path) && nearby.Within(folders, path):
			specs = append(specs, path)
		}
	}

	nearestAsked := false
	for i, path := range specs {
		file, err := host.ReadFile(path)
		if err != nil {
			continue // A Python file is not the place to say so.
		}
		annotator, ok := s.kind.byName(path).Parse(file).(document.Annotator)
		if !ok {
			continue
		}
		request := document.NoteRequest{BaseName: name, OnlyIndexed: nearestAsked, Accept: func(notes []document.SourceNote) bool {
			places := placesOf(notes)
			r := report{spec: path, notes: notes, places: places, candidates: rank(host, path, sameName, places)}
			found.reports, found.matched = append(found.reports, r), len(s.place(r)) > 0
			return found.matched
		}}
		if _, err := annotator.Annotate(ctx, host, request); err != nil || found.matched {
			return found, err
		}
		nearestAsked = i >= len(open)
	}
	return found, ctx.Err()
}

// byName returns the kind that claims a file by its name, or nil.
func (k Kind) byName(path string) document.Kind {
	for _, kind := range k.Kinds {
		if kind.Match(path, nil) {
			return kind
		}
	}
	return nil
}

func placesOf(notes []document.SourceNote) []result.SourceLine {
	places := make([]result.SourceLine, len(notes))
	for i, note := range notes {
		places[i] = note.At
	}
	return places
}
