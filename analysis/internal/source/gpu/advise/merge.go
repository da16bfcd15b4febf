package advise

import (
	"cmp"
	"context"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// criticalGain is the gain, as a percentage, below which a finding is present but not on the critical path.
const criticalGain = 2

// Advice is the findings of all of a trace's ranks.
type Advice struct {
	// Rows are in order of their gain. Then come those without a prediction, and last those off the critical path.
	Rows       []Row
	Unanswered []Unanswered
	Ranks      int
	// These are sums over the ranks.
	Steps, Length, Stall int64
}

// A Row is one finding, on all the ranks that show it.
type Row struct {
	// The finding is that of the rank that would gain the most, which File and Rank name. Its Measure is the mean of the ranks'.
	Finding
	Rule *Rule
	File *trace.File
	Rank tables.Packed

	Ranks []tables.Packed
	Gains []RankGain // A rank with several files has one for each.
	// Straggler is the rank that the others wait for, if there is one.
	Straggler tables.Packed
	// These are sums over those ranks.
	Steps, Length, TotalGain int64
}

// A RankGain is the predicted gain of one rank, as a percentage of its steps.
type RankGain struct {
	Rank    tables.Packed
	Percent float64
}

// GainShare returns the predicted gain as a percentage of the ranks' steps.
func (r Row) GainShare() float64 { return share(r.TotalGain, r.Length) }

// OffPath reports whether the remedy would gain next to nothing as things are.
// A straggler never is: the others wait for it, however little of that its suspect explains.
func (r Row) OffPath() bool {
	return r.Predicted && r.GainShare() < criticalGain && r.Rule != straggler
}

// BehindStraggler reports whether only ranks that wait for a straggler show the finding. Their gain would go to more waiting.
func (r Row) BehindStraggler() bool {
	return r.Straggler.Present() && !slices.Contains(r.Ranks, r.Straggler)
}

// Unanswered names some rules that the trace cannot answer for the same reason.
type Unanswered struct {
	Need  Need
	Rules []*Rule
}

// A FileReport is a report with the file that it is of.
type FileReport struct {
	Report
	File *trace.File
}

// Advise applies every rule to the filter's ranks and steps.
func Advise(ctx context.Context, t *trace.Trace, filter trace.Filter) (Advice, error) {
	files := t.FilesOf(filter)
	fileReports := reportsOf(ctx, t, files, filter)
	reports, err := dependency.MapFiles(ctx, t, files, func(file *trace.File) ([]FileReport, error) {
		found, err := fileReports(file)
		reports := make([]FileReport, len(found))
		for i, report := range found {
			reports[i] = FileReport{report, file}
		}
		return reports, err
	})
	if err == nil && len(reports) > 0 {
		err = addStraggler(ctx, t, filter, reports)
	}
	return Merge(reports), err
}

// Merge makes one row of each finding that some ranks share.
func Merge(reports []FileReport) Advice {
	var advice Advice
	ranks := map[tables.Packed]bool{}
	for _, report := range reports {
		ranks[report.Rank] = true
		advice.Steps, advice.Length, advice.Stall = advice.Steps+report.Steps, advice.Length+report.Length, advice.Stall+report.Stall
	}
	advice.Ranks = len(ranks)
	late, _ := mergeRule(straggler, reports)
	for _, rule := range Rules {
		if row, found := mergeRule(rule, reports); found {
			row.Straggler = late.Rank
			advice.Rows = append(advice.Rows, row)
		} else if at := slices.IndexFunc(reports, func(r FileReport) bool { return r.Unanswered[rule.Name()] != "" }); at >= 0 {
			advice.addUnanswered(rule, reports[at].Unanswered[rule.Name()])
		}
	}
	slices.SortStableFunc(advice.Rows, func(a, b Row) int { return cmp.Compare(b.priority(), a.priority()) })
	return advice
}

func (r Row) priority() float64 {
	if r.OffPath() {
		return r.GainShare()
	}
	return max(r.GainShare(), criticalGain)
}

func mergeRule(rule *Rule, reports []FileReport) (row Row, found bool) {
	var count, measures, best float64
	for _, report := range reports {
		at := slices.IndexFunc(report.Findings, func(f Finding) bool { return f.Rule == rule.Name() })
		if at < 0 {
			continue
		}
		f := report.Findings[at]
		if gain := share(f.Gain, report.Length); count == 0 || gain > best {
			row.Finding, row.File, row.Rank, best = f, report.File, report.Rank, gain
		}
		row.Gains = append(row.Gains, RankGain{report.Rank, share(f.Gain, report.Length)})
		count, measures, row.Ranks = count+1, measures+f.Measure, append(row.Ranks, report.Rank)
		row.Steps, row.Length, row.TotalGain = row.Steps+report.Steps, row.Length+report.Length, row.TotalGain+f.Gain
	}
	slices.Sort(row.Ranks)
	row.Rule, row.Ranks, row.Measure = rule, slices.Compact(row.Ranks), measures/count
	return row, count > 0
}

func (a *Advice) addUnanswered(rule *Rule, need Need) {
	at := slices.IndexFunc(a.Unanswered, func(u Unanswered) bool { return u.Need == need })
	if at < 0 {
		at, a.Unanswered = len(a.Unanswered), append(a.Unanswered, Unanswered{Need: need})
	}
	a.Unanswered[at].Rules = append(a.Unanswered[at].Rules, rule)
}
