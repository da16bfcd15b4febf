package trace

import (
	"cmp"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A renumbering turns the ranks in a file's cached tables into those that they have in the trace.
type renumbering struct {
	shift int64         // What to add to a rank that is present.
	whole tables.Packed // The rank of what has none.
}

// numberRanks gives ranks to the files whose format does not record any. Files that were recorded at the same time are parts
// of one job, so their processes are numbered through, in the order of the files' names and after any ranks that are known.
func numberRanks(files []*File) {
	if !slices.ContainsFunc(files, func(f *File) bool { return f.RanksUnstated }) {
		return
	}
	for _, job := range simultaneous(files) {
		var next int64
		var unstated []*File
		for _, f := range job {
			if f.RanksUnstated {
				unstated = append(unstated, f)
			} else if ranks := f.findRanks(); len(ranks) > 0 {
				next = max(next, slices.Max(ranks)+1)
			}
		}
		slices.SortFunc(unstated, func(a, b *File) int { return cmp.Compare(paddedNumbers(a.Path), paddedNumbers(b.Path)) })
		named := ranksInNames(unstated)
		for i, f := range unstated {
			if named != nil && len(unstated) == len(job) {
				next = named[i]
			}
			next += f.renumber(next)
		}
	}
}

// simultaneous returns each group of two or more files whose times overlap. It leaves out those whose clock has no known origin.
func simultaneous(files []*File) (groups [][]*File) {
	const year2001 = 1e18
	span := func(f *File) interval.Interval {
		return interval.Interval{Start: f.Start + f.epochOffset(), End: f.End + f.epochOffset()}
	}
	dated := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return !f.Timed || span(f).Start < year2001 })
	slices.SortStableFunc(dated, func(a, b *File) int { return cmp.Compare(span(a).Start, span(b).Start) })
	end := int64(math.MinInt64)
	for _, f := range dated {
		if span(f).Start >= end {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
		end = max(end, span(f).End)
	}
	return slices.DeleteFunc(groups, func(group []*File) bool { return len(group) < 2 })
}

// epochOffset returns what to add to the file's times to have them count from the epoch. Times that already do so
// have no base to add, whatever the file says.
func (f *File) epochOffset() int64 {
	if f.Start < f.BaseTime/2 {
		return f.BaseTime
	}
	return 0
}

var (
	digits       = regexp.MustCompile(`\d+`)
	numberAtEnd  = regexp.MustCompile(`[_.-](\d{1,3})\.[\w-]+(\.gz)?$`)
	leadingZeros = "00000000000000000000"
)

// paddedNumbers returns a text by which node2 sorts before node10.
func paddedNumbers(path string) string {
	return digits.ReplaceAllStringFunc(path, func(number string) string { return leadingZeros[min(len(number), len(leadingZeros)):] + number })
}

// ranksInNames returns the numbers that end the files' names, as in report_4.sqlite, if each file is one process and has
// a number of its own. Otherwise it returns nil.
func ranksInNames(files []*File) (ranks []int64) {
	for _, f := range files {
		match := numberAtEnd.FindStringSubmatch(filepath.Base(f.Path))
		if match == nil || len(f.findRanks()) > 0 {
			return nil
		}
		rank, _ := strconv.ParseInt(match[1], 10, 64) // It has at most three digits.
		if slices.Contains(ranks, rank) {
			return nil
		}
		ranks = append(ranks, rank)
	}
	return ranks
}

// renumber makes the file's ranks start at first, and returns how many it has.
func (f *File) renumber(first int64) (count int64) {
	count = int64(len(f.findRanks()))
	if count == 0 {
		f.renumbering, count = renumbering{whole: tables.Pack(first)}, 1
	} else {
		f.renumbering = renumbering{shift: first}
	}
	for rank := range f.EachRank {
		if rank.Present() {
			*rank += tables.Packed(f.renumbering.shift)
		} else {
			*rank = f.renumbering.whole
		}
	}
	return count
}

// renumberedRank returns the expression for the column rank of a scan of some files, unless it stays as it is.
func renumberedRank(files []*File) (relation.SQL, bool) {
	if !slices.ContainsFunc(files, func(f *File) bool { return f.renumbering != renumbering{} }) {
		return relation.SQL{}, false
	}
	shifts, wholes := make([]int64, len(files)), make([]int64, len(files))
	for i, f := range files {
		shifts[i], wholes[i] = f.renumbering.shift, int64(f.renumbering.whole)
	}
	return relation.Q("CASE WHEN rank > 0 THEN rank + ? ELSE ? END", byFile(shifts), byFile(wholes)), true
}

// RanksAreNumbered reports whether the trace has several ranks, and the number of some was not recorded but given here.
func (t *Trace) RanksAreNumbered() bool {
	return t.MultiRank() && slices.ContainsFunc(t.Files, func(f *File) bool { return f.RanksUnstated && len(f.Ranks) > 0 })
}

// RanksByPID returns the ranks that have each pid. The rank is absent in a file that has none.
// It leaves out the processes that only serve a rank, such as its data loaders.
func (t *Trace) RanksByPID() map[int64][]tables.Packed {
	ranks := map[int64][]tables.Packed{}
	for _, f := range t.Files {
		for _, thread := range f.Threads {
			rank := cmp.Or(thread.Rank, f.Rank)
			if pid, err := strconv.ParseInt(thread.PID, 10, 64); err == nil && thread.Process == "" && !slices.Contains(ranks[pid], rank) {
				ranks[pid] = append(ranks[pid], rank)
			}
		}
	}
	return ranks
}
