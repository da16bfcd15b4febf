package advise

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/internal/cores"
)

// FileReports applies the rules to each rank of one file, in the filter's steps. It looks at no other file.
// Without a filter, the reports follow from the file, the events that stand in for steps, and the user's class comm.
func FileReports(ctx context.Context, t *trace.Trace, file *trace.File, filter trace.Filter) ([]Report, error) {
	scopes, err := dependency.Scopes(t, file, filter)
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(scopes))
	for i, scope := range scopes {
		if reports[i], err = newRank(t, scope).report(ctx); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// report applies the rules in parallel, since each replays its own remedy.
func (r *rank) report(ctx context.Context) (Report, error) {
	rules := slices.DeleteFunc(slices.Clone(Rules), (*Rule).ComparesRanks)
	findings, needs := make([]*Finding, len(rules)), make([]Need, len(rules))
	workers := pool.New().WithContext(ctx).WithFirstError().WithMaxGoroutines(cores.Count)
	for i, rule := range rules {
		workers.Go(func(ctx context.Context) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			found, err := r.measure(rule)
			if needs[i] = found.needs; err == nil && found.needs == "" {
				findings[i], err = r.judge(rule, found)
			}
			return err
		})
	}
	err := workers.Wait()

	report := Report{
		Rank: r.Rank, Steps: r.Steps(), Length: r.length, Stall: r.DeviceTimeOnPath(r.Chosen, dependency.Stall), Unanswered: map[string]Need{},
	}
	for i, rule := range rules {
		if findings[i] != nil {
			report.Findings = append(report.Findings, *findings[i])
		} else if needs[i] != "" {
			report.Unanswered[rule.Name()] = needs[i]
		}
	}
	return report, err
}

func (r *rank) measure(rule *Rule) (pattern, error) {
	if !rule.hostOnly && !r.hasKernels() {
		return pattern{needs: NeedsKernels}, nil
	}
	return rule.find(r)
}

// judge returns the finding that a pattern is, or nil if it is below the rule's threshold.
func (r *rank) judge(rule *Rule, found pattern) (*Finding, error) {
	if !rule.byGain && found.measure < rule.threshold {
		return nil, nil
	}
	f := &Finding{Rule: rule.Name(), Measure: found.measure, Predicted: !found.remedy.Empty()}
	if f.Predicted {
		f.Gain = max(r.length-r.Predict(found.remedy, r.Chosen), 0)
	}
	if rule.byGain {
		if f.Measure = share(f.Gain, r.length); f.Measure < rule.threshold {
			return nil, nil
		}
	}
	return f, found.describe(f)
}

// Remedies returns a function that gives the remedies of some rules on a rank, as one change.
// A pattern is remedied even if it is too small to be a finding.
func Remedies(ctx context.Context, t *trace.Trace, filter trace.Filter, rules []*Rule) (func(dependency.Scope) (dependency.Change, error), error) {
	var late lateness
	if slices.Contains(rules, straggler) {
		var err error
		if late, err = compareRanks(ctx, t, filter); err != nil {
			return nil, err
		}
	}
	return func(scope dependency.Scope) (dependency.Change, error) {
		r := newRank(t, scope)
		change := late.remedy(r)
		for _, rule := range rules {
			if rule.ComparesRanks() {
				continue
			}
			found, err := r.measure(rule)
			if err != nil {
				return change, err
			}
			if found.needs != "" {
				return change, UnansweredError{rule, found.needs}
			}
			change = change.With(found.remedy)
		}
		return change, nil
	}, nil
}

// UnansweredError is returned for the remedy of a rule that the trace cannot answer.
type UnansweredError struct {
	Rule *Rule
	Need Need
}

func (e UnansweredError) Error() string { return e.Rule.Name() + " needs " + string(e.Need) }
