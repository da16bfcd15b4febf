package pytorch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// A cost is what one Python function took. Its times count its outermost calls only.
type cost struct {
	at result.SourceLine
	// Backward is the autograd nodes whose forward operator ran inside the function.
	calls, host, device, hostBackward, deviceBackward float64
}

// Annotate implements source.Annotator.
func (t *trace) Annotate(ctx context.Context, baseName string, baseline source.Trace) ([]document.SourceNote, error) {
	costs, err := t.functionCosts(ctx, baseName)
	if err != nil || len(costs) == 0 {
		return nil, err
	}
	var before map[string]*cost
	if other, ok := baseline.(*trace); ok && other.hasStacks() && (len(other.steps) > 0) == (len(t.steps) > 0) {
		if before, err = other.functionCosts(ctx, baseName); err != nil {
			return nil, err
		}
	}
	var notes []document.SourceNote
	for identity, c := range costs {
		notes = append(notes, t.note(c, before[identity], before != nil))
	}
	slices.SortFunc(notes, func(a, b document.SourceNote) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), strings.Compare(a.At.Function, b.At.Function))
	})
	return notes, nil
}

// shares is what costs are divided by: each step of each file, or without steps each file.
func (t *trace) shares() float64 { return float64(cmp.Or(len(t.steps), len(t.files))) }

// functionCosts returns the costs of the functions in files with this base name, by their identity.
func (t *trace) functionCosts(ctx context.Context, baseName string) (map[string]*cost, error) {
	byName := map[int64]*cost{}
	ids := t.names.ids(func(n *name) bool {
		if !n.types.has(kineto.Python) || !strings.Contains(n.text, baseName) {
			return false
		}
		at, ok := parseFrame(n.text)
		if ok = ok && at.File[strings.LastIndexAny(at.File, `/\`)+1:] == baseName; ok {
			byName[n.id] = &cost{at: at}
		}
		return ok
	})
	costs := map[string]*cost{}
	if len(ids) == 0 {
		return costs, nil
	}
	// Per step, as everywhere, is the work that has a step. A call that spans steps, such as the loop's own, has none,
	// so it counts whole.
	events := t.events(t.files)
	stepped := store.Q("step != 0 OR ?", len(t.steps) == 0)
	err := t.store.Each(ctx, store.Q(`SELECT name, count(*) FILTER (?), sum(duration) FILTER (flags & ? = 0 AND (?)), count(*), sum(duration) FILTER (flags & ? = 0)
		FROM ? WHERE type <= ? AND ? GROUP BY ALL`,
		stepped, kineto.RepeatedFlag, stepped, kineto.RepeatedFlag, events, int(kineto.Python), among("name", ids)), func(row []any) error {
		c := byName[integer(row[0])]
		if integer(row[1]) == 0 {
			row = row[2:]
		}
		c.calls, c.host = human.Float(row[1])/t.shares(), human.Float(row[2])/t.shares()
		return nil
	})
	if err == nil {
		err = t.chargeStacks(ctx, store.Q("(SELECT * FROM ? WHERE ?)", events, stepped), byName)
	}
	identity := t.identities()
	for id, c := range byName {
		costs[identity(id)] = c
	}
	return costs, err
}

// chargeStacks adds device time and backward time to each function on the stack that they are charged to.
func (t *trace) chargeStacks(ctx context.Context, events store.SQL, byName map[int64]*cost) error {
	all, err := t.loadPaths()
	if err != nil {
		return err
	}
	return t.store.Each(ctx, store.Q("SELECT stack, path, ?, sum(duration) FROM ? WHERE stack != 0 AND (? OR flags & ? != 0) GROUP BY ALL",
		deviceTypes.test("type"), events, deviceTypes.test("type"), kineto.TracedBackFlag), func(row []any) error {
		at, time := all.byID[integer(row[1])], human.Float(row[3])/t.shares()
		charged := map[*cost]bool{nil: true}
		for _, frame := range all.byID[integer(row[0])].chain() {
			c := byName[frame.Name]
			switch {
			case charged[c]:
			case row[2] == true && at.phase == backwardPhase:
				c.deviceBackward += time
			case row[2] == true:
				c.device += time
			case at.parent.phase != backwardPhase: // Checkpointing runs a backward pass inside a node.
				c.hostBackward += time
			}
			charged[c] = true
		}
		return nil
	})
}

func (t *trace) note(c, before *cost, compared bool) document.SourceNote {
	scope, unit := "per step", "/step"
	if len(t.steps) == 0 {
		scope, unit = "in total", " total"
	}
	if len(t.files) > 1 {
		scope += ", as the mean of " + human.Plural(len(t.files), "file")
	}
	onDevice := c.device+c.deviceBackward > 0
	main := func(c *cost) float64 {
		if onDevice {
			return c.device + c.deviceBackward
		}
		return c.host + c.hostBackward
	}

	var change, device, backward string
	if compared && before == nil {
		change = "new"
	} else if compared {
		change = changeOf(main(c), main(before))
	}
	if onDevice {
		device = "gpu " + human.Duration(c.device)
	}
	if time := map[bool]float64{true: c.deviceBackward, false: c.hostBackward}[onDevice]; time > 0 {
		backward = "bwd " + human.Duration(time)
	}
	label := human.Join(change, human.Duration(c.host)+unit, device, backward, human.Count(c.calls)+"×")

	var page strings.Builder
	fmt.Fprintf(&page, "%s in %s: %s %s.\n\n| | Time |", human.Code(c.at.Function), human.Code(t.path), human.Plural(c.calls, "call"), scope)
	rule := "\n|---|--:|"
	if before != nil {
		rule = " Baseline | Change |" + rule + "--:|--:|"
	}
	page.WriteString(rule)
	for _, line := range []struct {
		title string
		of    func(*cost) float64
	}{
		{"Host", func(c *cost) float64 { return c.host }},
		{"Host, backward", func(c *cost) float64 { return c.hostBackward }},
		{"Device", func(c *cost) float64 { return c.device }},
		{"Device, backward", func(c *cost) float64 { return c.deviceBackward }},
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
	return document.SourceNote{At: c.at, Label: human.Cut(label, human.HintWidth), Markdown: page.String() + "\n"}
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
