package verbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// Annotate implements source.Annotator.
func (o Opened) Annotate(ctx context.Context, baseName string, baseline source.Trace) ([]document.SourceNote, error) {
	t := o.Trace
	costs, err := analyze.FunctionCosts(ctx, t, baseName)
	if err != nil || len(costs) == 0 {
		return nil, err
	}
	var before map[string]*analyze.FunctionCost
	if other, ok := baseline.(Opened); ok && other.Trace.Has(trace.Stacks) && other.Trace.Has(trace.Steps) == t.Has(trace.Steps) {
		if before, err = analyze.FunctionCosts(ctx, other.Trace, baseName); err != nil {
			return nil, err
		}
	}
	var notes []document.SourceNote
	for identity, c := range costs {
		notes = append(notes, functionNote(t, c, before[identity], before != nil))
	}
	slices.SortFunc(notes, func(a, b document.SourceNote) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), strings.Compare(a.At.Function, b.At.Function))
	})
	return notes, addFindings(ctx, t, notes)
}

func functionNote(t *trace.Trace, c, before *analyze.FunctionCost, compared bool) document.SourceNote {
	scope, unit := "per step", "/step"
	if len(t.Steps) == 0 {
		scope, unit = "in total", " total"
	}
	if len(t.Runs) > 1 {
		scope += ", as the mean of " + human.Plural(len(t.Files), "file") + " in " + human.Plural(len(t.Runs), "run")
	} else if len(t.Files) > 1 {
		scope += ", as the mean of " + human.Plural(len(t.Files), "file")
	}
	onDevice := c.Device+c.DeviceBackward > 0
	main := func(c *analyze.FunctionCost) float64 {
		if onDevice {
			return c.Device + c.DeviceBackward
		}
		return c.Host + c.HostBackward
	}

	var change, device, backward string
	if compared && before == nil {
		change = "new"
	} else if compared {
		change = changeOf(main(c), main(before))
	}
	backwardTime := c.HostBackward
	if onDevice {
		device, backwardTime = "gpu "+human.Duration(c.Device), c.DeviceBackward
	}
	if backwardTime > 0 {
		backward = "bwd " + human.Duration(backwardTime)
	}
	label := human.Join(change, human.Duration(c.Host)+unit, device, backward, human.Count(c.Calls)+"×")

	var page strings.Builder
	fmt.Fprintf(&page, "%s in %s: %s %s.\n\n| | Time |", human.Code(c.At.Function), human.Code(t.Path), human.Plural(c.Calls, "call"), scope)
	rule := "\n|---|--:|"
	if before != nil {
		rule = " Baseline | Change |" + rule + "--:|--:|"
	}
	page.WriteString(rule)
	for _, line := range []struct {
		title string
		of    func(*analyze.FunctionCost) float64
	}{
		{"Host", func(c *analyze.FunctionCost) float64 { return c.Host }},
		{"Host, backward", func(c *analyze.FunctionCost) float64 { return c.HostBackward }},
		{"Device", func(c *analyze.FunctionCost) float64 { return c.Device }},
		{"Device, backward", func(c *analyze.FunctionCost) float64 { return c.DeviceBackward }},
	} {
		if line.of(c) == 0 && (before == nil || line.of(before) == 0) {
			continue
		}
		fmt.Fprintf(&page, "\n| %s | %s |", line.title, human.Duration(line.of(c)))
		if before != nil {
			fmt.Fprintf(&page, " %s | %s |", human.Duration(line.of(before)), changeOf(line.of(c), line.of(before)))
		}
	}
	if compared && before == nil {
		page.WriteString("\n\nThe baseline never called it.")
	}
	return document.SourceNote{At: c.At, Label: human.Cut(label, human.HintWidth), Markdown: page.String() + "\n"}
}

func changeOf(now, before float64) string {
	switch {
	case before == 0:
		return ""
	case now >= before:
		return "+" + human.Percent(100*(now-before)/before)
	}
	return human.Percent(100 * (now - before) / before)
}
