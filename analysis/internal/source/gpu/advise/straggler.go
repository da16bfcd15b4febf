package advise

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var straggler = &Rule{
	Code: code("straggler", "The other ranks wait for one that is late.",
		"One rank causes at least 70% of the waiting in collectives, and the others' median wait is at least 5% of the step. "+
			"Either it has more work, as with longer sequences, or its host is slower. With fewer than three steps, it may only be that the ranks "+
			"began to record at different times. The gain is that of the late rank if its suspect took as long as on the other ranks.", `
order = sorted(range(len(dataset)), key=lambda i: len(dataset[i]))
mine = order[rank::world_size]  # Every rank gets sequences of about the same lengths.
`),
	Unit: "% of the waiting", threshold: 70, hostOnly: true,
}

const (
	// noticeableWait is the others' median wait, as a percentage of the step, from which a late rank matters.
	noticeableWait = 5
	// stepsToTrust is how many steps it takes to tell a late rank from one that began to record late.
	stepsToTrust = 3
)

// A lateness is the rank that causes the most waiting. The zero value is that of a trace in which no ranks can be compared.
type lateness struct {
	*analyze.Straggler
	share      float64 // Of all the waiting.
	medianWait int64   // Of the other ranks.
}

func compareRanks(ctx context.Context, t *trace.Trace, filter trace.Filter) (lateness, error) {
	if !t.MultiRank() {
		return lateness{}, nil
	}
	filter.Rank = 0
	compared, err := analyze.Stragglers(ctx, t, filter)
	if err != nil || len(compared.Ranks) < 2 {
		return lateness{}, err
	}
	// A rank that only passed on another's lateness, from one process group to the next, is not its cause.
	var all int64
	caused := map[tables.Packed]int64{}
	for _, s := range compared.Ranks {
		caused[cmp.Or(s.HeldUpBy, s.Rank)] += s.CausedWait
		all += s.CausedWait
	}
	late := slices.MaxFunc(compared.Ranks, func(a, b *analyze.Straggler) int { return cmp.Compare(caused[a.Rank], caused[b.Rank]) })
	var waits []int64
	for _, other := range compared.Ranks {
		if other != late {
			waits = append(waits, other.Wait)
		}
	}
	slices.Sort(waits)
	return lateness{late, share(caused[late.Rank], all), waits[(len(waits)-1)/2]}, nil
}

// suspects returns the events of the late rank's suspect, if r is that rank.
func (l lateness) suspects(r *rank) []dependency.Event {
	if l.Straggler == nil || l.Rank != r.Rank || l.Suspect.Name == "" {
		return nil
	}
	steps := r.HostSpan(r.Chosen)
	named := r.Named(r.Lane(), rangeTypes, func(name string) bool { return name == l.Suspect.Name })
	return slices.DeleteFunc(named, func(event dependency.Event) bool { return !r.Span(event).Overlaps(steps) })
}

// remedy cuts the suspect to what it takes on the other ranks. Its excess is a sum over all the rank's files.
func (l lateness) remedy(r *rank) dependency.Change {
	time := r.Time(l.suspects(r))
	if len(time) == 0 {
		return dependency.Change{}
	}
	files := int64(len(r.trace.FilesOf(trace.Filter{Rank: l.Rank})))
	return dependency.ScaleHost(time, max(1-float64(l.Suspect.Excess/files)/float64(time.Length()), 0))
}

// addStraggler compares the ranks, and adds the finding to the reports of the late one.
func addStraggler(ctx context.Context, t *trace.Trace, filter trace.Filter, reports []FileReport) error {
	late, err := compareRanks(ctx, t, filter)
	if late.Straggler == nil {
		if t.HasComm() && reports[0].File.WorldSize != 1 {
			reports[0].Unanswered = withNeed(reports[0].Unanswered, straggler, NeedsRanks)
		}
		return err
	}
	var length int64
	for _, report := range reports {
		if report.Rank == late.Rank {
			length += report.Length
		}
	}
	wait := share(late.medianWait, length)
	if late.share < straggler.threshold || wait < noticeableWait {
		return nil
	}
	filter.Rank = late.Rank
	for i := range reports {
		if report := &reports[i]; report.Rank == late.Rank {
			f, err := late.finding(t, report.File, filter, wait)
			if err != nil {
				return err
			}
			report.Findings = append(slices.Clip(report.Findings), *f)
		}
	}
	return nil
}

// withNeed returns a copy of some needs with one more, since a stored report must not be changed.
func withNeed(needs map[string]Need, rule *Rule, need Need) map[string]Need {
	all := map[string]Need{rule.Name(): need}
	maps.Copy(all, needs)
	return all
}

// finding replays the remedy on one file of the late rank. Wait is the others' median wait, as a percentage of the step.
func (l lateness) finding(t *trace.Trace, file *trace.File, filter trace.Filter, wait float64) (*Finding, error) {
	scopes, err := dependency.Scopes(t, file, filter)
	if err != nil {
		return nil, err
	}
	r := newRank(t, scopes[0])
	return r.judge(straggler, pattern{measure: l.share, remedy: l.remedy(r), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Rank %s causes %s of the waiting in collectives, and the others wait for %s of %s.",
			l.Rank, human.Percent(l.share), human.Percent(wait), r.period())
		if 2*l.BeforeRecording > l.CausedWait {
			f.Seen += " Most of that is from before its own trace begins, so it may only have begun to record later."
		} else if r.Steps() < stepsToTrust {
			f.Seen += " With so few steps, it may only have begun to record later."
		}
		f.Remedy = fmt.Sprintf("Balance the data across ranks, or look at the host of rank %s.", l.Rank)
		f.Evidence = query("stragglers")
		if !f.Predicted {
			return nil
		}
		f.Assumption = fmt.Sprintf("if %s took as long as on the other ranks", shortName(l.Suspect.Name))
		return r.placePath(f, l.suspects(r))
	}})
}
