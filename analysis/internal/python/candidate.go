package python

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/nearby"
	"veloq-lsp/analysis/result"
)

// maxCandidateFiles bounds how many files of one name are read. There can be thousands of __init__.py.
const maxCandidateFiles = 16

// A candidateFile is one of the user's files that may be the one that a trace recorded.
type candidateFile struct {
	path     string
	recorded string // The recorded file that it matches.
	placed   fit    // Empty if it matches none.
	suffix   int    // What the two paths have in common.
	distance int    // From the spec.
}

func newCandidateFile(path string, o *outline, spec string, recorded []result.SourceLine) candidateFile {
	r := candidateFile{path: path, distance: nearby.Distance(path, spec)}
	r.recorded, r.placed = o.match(path, recorded)
	r.suffix = suffixLength(r.recorded, path)
	return r
}

// losesTo reports whether another file has the better claim to what r matches. A copy of the recorded text
// is as good as the original; but where only the names agree, the file that is nearer to the spec wins.
func (r candidateFile) losesTo(other candidateFile) bool {
	if other.recorded != r.recorded || other.suffix < r.suffix {
		return false
	}
	return other.suffix > r.suffix || r.placed.exact() == 0 && other.distance < r.distance
}

// rank reads the likeliest of the files, and returns those that match a recorded one, the best first.
func rank(host document.Host, spec string, paths []string, recorded []result.SourceLine) []candidateFile {
	files := map[string]bool{}
	for _, at := range recorded {
		files[at.File] = true
	}
	suffix := map[string]int{}
	for _, path := range paths {
		for file := range files {
			suffix[path] = max(suffix[path], suffixLength(file, path))
		}
	}
	paths = slices.SortedStableFunc(slices.Values(paths), func(a, b string) int {
		return cmp.Or(suffix[b]-suffix[a], nearby.Distance(a, spec)-nearby.Distance(b, spec))
	})
	var candidates []candidateFile
	for _, path := range paths[:min(len(paths), maxCandidateFiles)] {
		if file, err := host.ReadFile(path); err == nil {
			if r := newCandidateFile(path, newOutline(file.Text), spec, recorded); len(r.placed) > 0 {
				candidates = append(candidates, r)
			}
		}
	}
	return candidates
}
