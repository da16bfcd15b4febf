package trace

import (
	"cmp"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/interval"
)

// A stretch is some files that belong to one run: at first one cycle of a rank, and then all its cycles.
// Files without a rank that were recorded at the same time are taken for the ranks of one cycle.
type stretch struct {
	files  []*File
	width  int // The number of files of its first cycle.
	span   interval.Interval
	steps  map[int64]bool // The numbers of the profiler's own steps, since the user's begin at 0 in every file.
	folder string
}

// detectRuns splits some files into runs, in order of time, and sets each file's FirstCycle.
func detectRuns(files []*File) [][]*File {
	var ranks [][]*stretch // For each rank, its part of each run.
	for _, ofRank := range groupBy(files, (*File).ranksKey) {
		ranks = append(ranks, joinCycles(findCycles(ofRank)))
	}
	// The rank that was recorded most often tells how many runs there are.
	slices.SortStableFunc(ranks, func(a, b []*stretch) int { return cmp.Compare(len(b), len(a)) })
	runs := make([][]*File, len(ranks[0]))
	for _, parts := range ranks {
		for i, run := range matchRuns(parts, ranks[0]) {
			runs[run] = append(runs[run], parts[i].files...)
		}
	}
	return runs
}

// findCycles returns the cycles of the files of one rank, or of those without one, in order of time.
func findCycles(files []*File) (cycles []*stretch) {
	files = slices.SortedStableFunc(slices.Values(files), func(a, b *File) int { return cmp.Compare(a.Start+a.base, b.Start+b.base) })
	var untimed []*File
	for _, f := range files {
		f.FirstCycle = f
		if !f.Timed && len(f.Ranks) == 0 {
			untimed = append(untimed, f)
			continue
		}
		cycle := newStretch(f)
		if last := len(cycles) - 1; last >= 0 && len(f.Ranks) == 0 && cycle.span.Start < cycles[last].span.End {
			cycles[last].add(cycle)
		} else {
			cycles = append(cycles, cycle)
		}
	}
	// A file without events is no run of its own.
	if len(cycles) == 0 {
		cycles = append(cycles, &stretch{})
	}
	cycles[0].files = append(cycles[0].files, untimed...)
	for _, cycle := range cycles {
		slices.SortFunc(cycle.files, func(a, b *File) int { return cmp.Compare(a.Index, b.Index) })
		cycle.width = len(cycle.files)
	}
	return cycles
}

func newStretch(f *File) *stretch {
	s := &stretch{files: []*File{f}, span: interval.Interval{Start: f.Start + f.base, End: f.End + f.base}, steps: map[int64]bool{}, folder: f.folder()}
	for _, step := range f.profilerSteps() {
		if step.Whole {
			s.steps[step.Number] = true
		}
	}
	return s
}

func (s *stretch) add(more *stretch) {
	s.files = append(s.files, more.files...)
	s.span = interval.Interval{Start: min(s.span.Start, more.span.Start), End: max(s.span.End, more.span.End)}
	maps.Copy(s.steps, more.steps)
}

// goesOnWith reports whether a cycle can be the stretch's next: both have steps, and it repeats none.
func (s *stretch) goesOnWith(cycle *stretch) bool {
	for number := range cycle.steps {
		if s.steps[number] {
			return false
		}
	}
	return len(s.steps) > 0 && len(cycle.steps) > 0
}

// joinCycles joins the cycles whose step numbers go on. Of several that a cycle could follow, it takes
// the latest in its own folder, or else the latest.
func joinCycles(cycles []*stretch) (joined []*stretch) {
	for _, cycle := range cycles {
		var earlier *stretch
		for _, s := range joined {
			if s.goesOnWith(cycle) && (earlier == nil || earlier.folder != cycle.folder || s.folder == cycle.folder) {
				earlier = s
			}
		}
		if earlier == nil {
			joined = append(joined, cycle)
			continue
		}
		for i, f := range cycle.files[:min(cycle.width, earlier.width)] {
			f.FirstCycle = earlier.files[i]
		}
		earlier.add(cycle)
	}
	return joined
}

// matchRuns returns the index of the run that each of one rank's parts belongs to. A shared folder decides first.
// Then the order does, since hosts' clocks may differ, and only for a rank that some runs lack, the time.
func matchRuns(parts, runs []*stretch) []int {
	matched, taken := slices.Repeat([]int{-1}, len(parts)), make([]bool, len(runs))
	for _, ownFolder := range []bool{true, false} {
		for i, part := range parts {
			if matched[i] >= 0 {
				continue
			}
			distance := func(run int) int64 {
				if len(parts) == len(runs) {
					return int64(run)
				}
				return max(runs[run].span.Start-part.span.Start, part.span.Start-runs[run].span.Start)
			}
			for run := range runs {
				if !taken[run] && (!ownFolder || runs[run].folder == part.folder) && (matched[i] < 0 || distance(run) < distance(matched[i])) {
					matched[i] = run
				}
			}
			if matched[i] >= 0 {
				taken[matched[i]] = true
			}
		}
	}
	return matched
}
