package trace

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/diagnostics"
)

// rankOf puts the files without a rank last.
func rankOf(f *File) int64 {
	if !f.Rank.Present() {
		return math.MaxInt64
	}
	return f.Rank.Value()
}

func (f *File) findRanks() (ranks []int64) {
	if f.Rank.Present() {
		ranks = append(ranks, f.Rank.Value())
	}
	for _, thread := range f.Threads {
		if thread.Rank.Present() && !slices.Contains(ranks, thread.Rank.Value()) {
			ranks = append(ranks, thread.Rank.Value())
		}
	}
	return ranks
}

// describe orders the files, and sums up what they hold.
func (t *Trace) describe() {
	slices.SortStableFunc(t.Files, func(a, b *File) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	byRank := map[int64][]*File{}
	for i, f := range t.Files {
		byRank[rankOf(f)] = append(byRank[rankOf(f)], f)
		f.Index = int64(i)
		if len(t.Files) > 1 {
			f.base = f.epochOffset()
		}
		f.Ranks = f.findRanks()
		t.Ranks = append(t.Ranks, f.Ranks...)
		for typ, count := range f.Survey.Types {
			t.Counts[typ] += count
		}
		if f.Timed {
			t.Span = cmp.Or(t.Span, &interval.Interval{Start: math.MaxInt64, End: math.MinInt64})
			t.Span.Start, t.Span.End = min(t.Span.Start, f.Start+f.base), max(t.Span.End, f.End+f.base)
		}
	}
	slices.Sort(t.Ranks)
	t.Ranks = slices.Compact(t.Ranks)

	t.findRuns()
	if len(t.Files) > 1 && t.whole == nil {
		t.tellFilesApart(byRank)
	}
	t.warnOfRepairs()
	t.warnOfCaveats()
	if t.Span == nil {
		t.warnOfNoEvents()
	}
}

// tellFilesApart gives each of several files the suffix of its row ids, and warns of ranks that repeat.
func (t *Trace) tellFilesApart(byRank map[int64][]*File) {
	taken := map[string]bool{}
	warned := false
	for _, f := range t.Files {
		peers := byRank[rankOf(f)]
		f.Suffix = rowSuffix(f, len(peers) > 1)
		if taken[f.Suffix] { // The same name in two folders.
			f.Suffix += fmt.Sprint(".", f.Index)
		}
		taken[f.Suffix] = true
		if warned || !f.Rank.Present() {
			continue
		}
		// That a rank is in each declared run is no surprise.
		peers = slices.DeleteFunc(slices.Clone(peers), func(peer *File) bool { return peer.DeclaredRun != f.DeclaredRun })
		if len(peers) > 1 {
			warned = true
			t.warn(source.NewProblem(codeDuplicateRank, "", "%d files have rank %d, such as %s and %s; totals are their sum",
				len(peers), f.Rank.Value(), peers[0].Label, peers[1].Label).WithHint("name one cycle or run with a glob"))
		}
	}
}

// rowSuffix returns what tells a file's row ids from the other files'.
func rowSuffix(f *File, ambiguous bool) string {
	stem := filepath.Base(f.Path)
	for _, extension := range []string{".gz", ".json", ".pt.trace", ".sqlite", ".nsys-rep"} {
		stem = strings.TrimSuffix(stem, extension)
	}
	stem = strings.NewReplacer(",", "_", " ", "_").Replace(stem) // Ids are listed with commas.
	switch {
	case !f.Rank.Present():
		return "@" + stem
	case ambiguous:
		return fmt.Sprintf("@r%d.%s", f.Rank.Value(), stem)
	}
	return fmt.Sprintf("@r%d", f.Rank.Value())
}

// warnOfRepairs says each kind of repair once, however many files needed it.
func (t *Trace) warnOfRepairs() {
	var kinds []tables.Repair
	first, files := map[string]*File{}, map[string]int{}
	for _, f := range t.Files {
		for _, repair := range f.Repairs {
			if files[repair.What]++; first[repair.What] == nil {
				first[repair.What], kinds = f, append(kinds, repair)
			} else {
				kinds[slices.IndexFunc(kinds, func(k tables.Repair) bool { return k.What == repair.What })].Add(repair.Tally)
			}
		}
	}
	for _, kind := range kinds {
		often := human.Plural(kind.Count, "time")
		if files[kind.What] > 1 {
			often += " in " + human.Plural(files[kind.What], "file")
		}
		where := "in"
		if kind.First != tables.NoOffset {
			where = fmt.Sprintf("at byte %d of", kind.First)
		}
		t.warn(source.NewProblem(codeRepaired, "", "%s (%s, first %s %s)", kind.What, often, where, first[kind.What].Label))
	}
}

// warnOfCaveats says each kind of caveat once, as the first file that has it words it.
func (t *Trace) warnOfCaveats() {
	said := map[string]bool{}
	for _, f := range t.Files {
		for _, caveat := range f.Caveats {
			if !said[caveat.Code] {
				said[caveat.Code] = true
				code := diagnostics.Code{Name: caveat.Code, Severity: diagnostics.Warning}
				t.warn(source.NewProblem(code, "", "%s: %s", f.Label, caveat.Message).WithHint("%s", caveat.Hint))
			}
		}
	}
}
