package trace

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// InWholeSteps returns the filter for a figure that is divided by the steps. It leaves out the work without a step,
// and each empty last step, unless the filter names that step.
func (t *Trace) InWholeSteps(f Filter) Filter {
	f.InSteps, f.emptySteps = true, nil
	for _, s := range t.Steps {
		if !s.Whole {
			f.emptySteps = append(f.emptySteps, s)
		}
	}
	return f
}

// WholeSteps returns the whole steps that a filter's rank, step and window admit, by file and then in order.
// A step that the filter names counts even if it is empty.
func (t *Trace) WholeSteps(f Filter) (steps []Step) {
	for _, s := range t.Steps {
		if f.admits(s) && (s.Whole || f.Step.Present()) {
			steps = append(steps, s)
		}
	}
	return steps
}

// A RankOfRun is one rank in one run, with all its cycles. Each is divided by its own number of steps.
type RankOfRun struct {
	FirstCycle *File
	Rank       tables.Packed // Absent if the file has none, or if all its ranks share their steps.
}

func (s Step) rankOfRun() RankOfRun { return RankOfRun{s.File.FirstCycle, s.Rank} }

// Narrow returns a filter that takes only this rank of this run.
func (r RankOfRun) Narrow(f Filter) Filter {
	f.Files = slices.DeleteFunc(slices.Clone(r.FirstCycle.Run.Files), func(file *File) bool { return file.FirstCycle != r.FirstCycle })
	if r.Rank.Present() {
		f.Rank = r.Rank
	}
	return f
}

// StepCounts are the numbers of whole steps of each rank of each run that has any.
type StepCounts map[RankOfRun]int64

// CountSteps counts the WholeSteps of a filter. A step that several threads of a rank record counts once.
func (t *Trace) CountSteps(f Filter) StepCounts {
	type numbered struct {
		file   *File
		rank   tables.Packed
		number int64
	}
	counts, seen := StepCounts{}, map[numbered]bool{}
	for _, s := range t.WholeSteps(f) {
		if key := (numbered{s.File, s.Rank, s.Number}); !seen[key] {
			seen[key] = true
			counts[s.rankOfRun()]++
		}
	}
	return counts
}

// Of returns the number to divide by for the events of a file that have a rank, which may be absent. It is 0 if they have no steps.
func (c StepCounts) Of(file *File, rank tables.Packed) int64 {
	for _, candidate := range []tables.Packed{rank, file.Rank, 0} {
		if count, ok := c[RankOfRun{file.FirstCycle, candidate}]; ok {
			return count
		}
	}
	return 0
}

// Usual returns the number of steps that most ranks have, and of several such the largest. It is 0 without steps.
func (c StepCounts) Usual() (usual int64) {
	ranks := map[int64]int{}
	for _, count := range c {
		ranks[count]++
	}
	for count := range ranks {
		if ranks[count] > ranks[usual] || ranks[count] == ranks[usual] && count > usual {
			usual = count
		}
	}
	return usual
}

// Unusual lists the ranks that do not have the usual number of steps, in order.
func (c StepCounts) Unusual() (ranks []RankOfRun) {
	usual := c.Usual()
	for rank, count := range c {
		if count != usual {
			ranks = append(ranks, rank)
		}
	}
	slices.SortFunc(ranks, func(a, b RankOfRun) int {
		return cmp.Or(cmp.Compare(a.FirstCycle.Index, b.FirstCycle.Index), cmp.Compare(a.Rank, b.Rank))
	})
	return ranks
}

// SQL is Of for rows that have the column file, given the expression for their rank as a plain number.
// It is empty if all ranks have the usual number of steps.
func (c StepCounts) SQL(rank relation.SQL) relation.SQL {
	var cases []relation.SQL
	for _, of := range c.Unusual() {
		var files []int64
		for _, f := range of.Narrow(Filter{}).Files {
			files = append(files, f.Index)
		}
		test := relation.In("file", files)
		if of.Rank.Present() {
			test = relation.Q("? AND ? = ?", test, rank, of.Rank.Value())
		}
		cases = append(cases, relation.Q("WHEN ? THEN ?", test, c[of]))
	}
	if len(cases) == 0 {
		return relation.SQL{}
	}
	return relation.Q("CASE ? ELSE ? END", relation.Join(" ", cases...), c.Usual())
}

// outsideEmptySteps is the condition on the columns file and step that a row is in none of the filter's empty steps.
// Ranks that share a file may end at different steps, so there a number is left out only if no rank has it whole.
func (f Filter) outsideEmptySteps() relation.SQL {
	var conditions []relation.SQL
	for _, steps := range groupBy(f.emptySteps, func(s Step) int64 { return s.Number }) {
		var files []int64
		for _, ofFile := range groupBy(steps, func(s Step) *File { return s.File }) {
			if file := ofFile[0].File; len(ofFile) >= len(file.Ranks) || !ofFile[0].Rank.Present() {
				files = append(files, file.Index)
			}
		}
		conditions = append(conditions, relation.Q("NOT (step = ? AND ?)", tables.Pack(steps[0].Number), relation.In("file", files)))
	}
	return relation.Join(" AND ", conditions...)
}
