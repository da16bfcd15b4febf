package human

import "regexp"

// leadingForms put the telling part of the profiler's names first.
var leadingForms = []struct {
	pattern *regexp.Regexp
	form    string
}{
	{regexp.MustCompile(`^(?:.*[/\\])?([^/\\]+)\((\d+)\): (.+)$`), "$3 ($1:$2)"},
	{regexp.MustCompile(`^<built-in (?:function|method) (\S+).*>$`), "$1 (built-in)"},
	{regexp.MustCompile(`^(?:nn\.Module|autograd::engine::evaluate_function): (.+)$`), "$1"},
}

// Leading is [Name] for a place that may cut the name's end, as a flame graph's frame does.
// The frame "torch/nn/linear.py(124): forward" becomes "forward (linear.py:124)".
func Leading(name string, width int) string {
	for _, f := range leadingForms {
		if f.pattern.MatchString(name) {
			return Cut(Plain(f.pattern.ReplaceAllString(name, f.form)), width)
		}
	}
	return Name(name, width)
}
