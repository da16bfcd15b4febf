package advise

import (
	"fmt"

	"veloq-lsp/analysis/internal/human"
)

var profilerOverhead = &Rule{
	Code: code("profiler-overhead", "The host is the limit, and recording stacks slowed it down.",
		"The trace has Python stacks, and `launch-bound` and `host-section` together measure at least half of the step. Recording a stack costs time "+
			"in every Python call, so the host may not be the limit without it. Gains on the host are then too high, and gains on the device too low. "+
			"Use this trace to find the code, and one without stacks to judge the times.", `
with torch.profiler.profile(activities=activities, with_stack=False) as profiler:
    train()
`),
	Unit: ofSteps, NoReplay: true, threshold: 50, find: findProfilerOverhead,
}

func findProfilerOverhead(r *rank) (pattern, error) {
	if !r.File.HasPythonStack {
		return pattern{}, nil
	}
	launching, err := findLaunchBound(r)
	if err != nil {
		return pattern{}, err
	}
	sections, err := findHostSection(r)
	return pattern{measure: launching.measure + sections.measure, describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Host code is %s of %s, and recording Python stacks slows it down. The host's gains are too high, and the device's too low.",
			human.Percent(f.Measure), r.period())
		f.Remedy = "Capture again without with_stack before trusting host times."
		f.Evidence = query("critical-path")
		return nil
	}}, err
}
