package python

import (
	"slices"
	"strings"
	"testing"

	"veloq-lsp/diagnostics"
)

const (
	wantStacks = "capture with with_stack=True"
	wantDevice = "capture with activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]"
)

// In these texts ‹new› is what the fix inserts, and «old» what it deletes. A text without either gets no fix.
var profilerCases = []struct{ advice, text string }{
	{wantStacks, "import torch\nwith torch.profiler.profile(‹with_stack=True›) as p: pass\n"},
	{wantStacks, "import torch.nn, os\np = torch.profiler.profile(record_shapes=True‹, with_stack=True›)\n"},
	{wantStacks, "import torch as th\nth.profiler.profile(schedule=f(1, 2)‹, with_stack=True›,)\n"},
	{wantStacks, "import torch.profiler as tp\ntp.profile (with_stack = «False»‹True›, with_flops=False)\n"},
	{wantStacks, "from torch import nn, profiler\nprofiler.profile(on_trace_ready=lambda p: p.export('a,)#')‹, with_stack=True›)\n"},
	{wantStacks, "def f():\n    from torch.profiler import (\n        schedule,  # profile\n        profile as record,\n    )\n    record(‹with_stack=True›)\n"},
	{wantStacks, "from torch.profiler import *\nprofile(schedule=f(with_stack=False)‹, with_stack=True›)\n"},
	{wantStacks, "import torch\ntorch.profiler.profile(\n    a=1,\n    b='é',  # Why (\n‹    with_stack=True,\n›)\n"},
	{wantStacks, "import torch\r\ntorch.profiler.profile(\r\n\ta=[\r\n\t\t1]‹,› # Why\r\n‹\twith_stack=True\r\n›)\r\n"},
	{wantStacks, "import torch\ntorch.profiler.profile(a=1,\n                       b=2‹,\n                       with_stack=True›)\n"},
	{"capture with profile_memory=True, in PyTorch 1.10", "import torch\ntorch.profiler.profile(‹profile_memory=True›)\n"},
	{wantDevice, "from torch.profiler import profile, ProfilerActivity as A\nprofile(activities=[A.CPU‹, A.CUDA›], b=2)\n"},
	{wantDevice, "import torch\ntorch.profiler.profile(activities=(torch.profiler.ProfilerActivity.CUDA‹, torch.profiler.ProfilerActivity.CPU›,))\n"},

	{wantStacks, "import torch\ntorch.profiler.profile(with_stack=True)\n"},
	{wantStacks, "import torch\ntorch.profiler.profile(with_stack=args.stacks)\n"},
	{wantStacks, "import torch\ntorch.profiler.profile(a=1, **options)\n"},
	{wantStacks, "import torch\n# torch.profiler.profile()\n'''\ntorch.profiler.profile()\n'''\nx = \"torch.profiler.profile()\"\n"},
	{wantStacks, "import torch\nfrom thop import profile\nprofile(model)\nself.torch.profiler.profile()\n"},
	{wantStacks, "from torch.autograd import profiler\nprofiler.profile()\n"},
	{wantStacks, "from torch.profiler import *\ndef profile(): pass\n"},
	{wantStacks, "import torch\ntorch.profiler.profile(a=[1,\n"},
	{wantDevice, "import torch\ntorch.profiler.profile()\ntorch.profiler.profile(activities=chosen)\n"},
	{wantDevice, "from torch.profiler import *\nprofile(activities=[ProfilerActivity.CPU] + more)\nprofile(activities=[ProfilerActivity.CPU, ProfilerActivity.XPU])\n"},
}

// without removes from a text each part between two marks, and the other kind's marks.
func without(text, open, closing string) string {
	for {
		before, rest, found := strings.Cut(text, open)
		if !found {
			return strings.NewReplacer("‹", "", "›", "", "«", "", "»", "").Replace(text)
		}
		_, after, _ := strings.Cut(rest, closing)
		text = before + after
	}
}

func TestProfilerFixes(t *testing.T) {
	for _, c := range profilerCases {
		before, after := without(c.text, "‹", "›"), without(c.text, "«", "»")
		options, _ := AdvisedOptions(c.advice)
		var got, want []string
		for _, fix := range ProfilerFixes("train.py", before, options) {
			fixed, err := diagnostics.Apply(before, fix.Edits)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, fixed)
		}
		if after != before {
			want = []string{after}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q\n got %q\nwant %q", before, got, want)
		}
	}
}

func FuzzProfilerFixes(f *testing.F) {
	for _, c := range profilerCases {
		f.Add(without(c.text, "‹", "›"))
	}
	options, _ := AdvisedOptions(wantStacks + wantDevice)
	f.Fuzz(func(t *testing.T, text string) {
		for _, fix := range ProfilerFixes("train.py", text, options) {
			if fixed, err := diagnostics.Apply(text, fix.Edits); err != nil || fixed == text {
				t.Errorf("%s changes nothing in %q: %v", fix.Title, text, err)
			}
		}
	})
}
