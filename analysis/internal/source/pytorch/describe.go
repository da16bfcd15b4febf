package pytorch

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
)

// rankOf puts the files without a rank last.
func rankOf(f *file) int64 { return *cmp.Or(f.Rank, new(int64(math.MaxInt64))) }

// describe orders the files, and sums up what they hold.
func (t *trace) describe() {
	slices.SortStableFunc(t.files, func(a, b *file) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	byRank := map[int64][]*file{}
	for i, f := range t.files {
		byRank[rankOf(f)] = append(byRank[rankOf(f)], f)
		// Times that already count from the epoch have no base to add, whatever the file says.
		if f.index = int64(i); len(t.files) > 1 && f.Start < f.BaseTime/2 {
			f.base = f.BaseTime
		}
		f.ranks = f.findRanks()
		t.ranks = append(t.ranks, f.ranks...)
		for typ, count := range f.Survey.Types {
			t.counts[typ] += count
		}
		if f.Timed {
			t.span = cmp.Or(t.span, &interval{math.MaxInt64, math.MinInt64})
			*t.span = interval{min(t.span.start, f.Start+f.base), max(t.span.end, f.End+f.base)}
		}
	}
	slices.Sort(t.ranks)
	t.ranks = slices.Compact(t.ranks)

	if len(t.files) > 1 {
		t.tellFilesApart(byRank)
	}
	t.warnOfRepairs()
	if t.span == nil {
		t.warn(source.NewProblem(codeNoEvents, "", "%s has no timed events: nothing ran while the profiler was recording", t.path))
	}
}

// tellFilesApart gives each of several files the suffix of its row ids, and warns of ranks that repeat.
func (t *trace) tellFilesApart(byRank map[int64][]*file) {
	taken := map[string]bool{}
	warned := false
	for _, f := range t.files {
		peers := byRank[rankOf(f)]
		f.suffix = rowSuffix(f, len(peers) > 1)
		if taken[f.suffix] { // The same name in two folders.
			f.suffix += fmt.Sprint(".", f.index)
		}
		if taken[f.suffix] = true; f.Rank != nil && len(peers) > 1 && !warned {
			warned = true
			t.warn(source.NewProblem(codeDuplicateRank, "", "%d files have rank %d, such as %s and %s; totals are their sum",
				len(peers), *f.Rank, peers[0].Label, peers[1].Label).WithHint("name one cycle or run with a glob"))
		}
	}
}

// rowSuffix returns what tells a file's row ids from the other files'.
func rowSuffix(f *file, ambiguous bool) string {
	stem := filepath.Base(f.Path)
	for _, extension := range []string{".gz", ".json", ".pt.trace"} {
		stem = strings.TrimSuffix(stem, extension)
	}
	stem = strings.NewReplacer(",", "_", " ", "_").Replace(stem) // Ids are listed with commas.
	switch {
	case f.Rank == nil:
		return "@" + stem
	case ambiguous:
		return fmt.Sprintf("@r%d.%s", *f.Rank, stem)
	}
	return fmt.Sprintf("@r%d", *f.Rank)
}

// warnOfRepairs says each kind of repair once, however many files needed it.
func (t *trace) warnOfRepairs() {
	var kinds []kineto.Repair
	first, files := map[string]*file{}, map[string]int{}
	for _, f := range t.files {
		for _, repair := range f.Repairs {
			if files[repair.What]++; first[repair.What] == nil {
				first[repair.What], kinds = f, append(kinds, repair)
			} else {
				kinds[slices.IndexFunc(kinds, func(k kineto.Repair) bool { return k.What == repair.What })].Add(repair.Tally)
			}
		}
	}
	for _, kind := range kinds {
		often := human.Plural(kind.Count, "time")
		if files[kind.What] > 1 {
			often += " in " + human.Plural(files[kind.What], "file")
		}
		t.warn(source.NewProblem(codeRepaired, "", "%s (%s, first at byte %d of %s)", kind.What, often, kind.First, first[kind.What].Label))
	}
}
