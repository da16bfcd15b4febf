package determinism

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// hints sums up the case, each execution and each comparison, after its id or kind.
func (d *evidence) hints() (hints []result.Hint) {
	add := func(after text, label, tooltip string) {
		if !after.known {
			return
		}
		offset := after.at.End
		if strings.HasPrefix(d.source[offset:], ",") {
			offset++
		}
		hints = append(hints, result.Hint{Offset: offset, Label: human.Cut(label, human.HintWidth), Tooltip: tooltip})
	}
	if d.testCase != nil {
		add(d.testCase.id, d.verdict(), human.Markdown(human.Join(d.verdict(), human.Plural(len(d.executions), "execution"))))
	}
	for _, e := range d.executions {
		r := e.report()
		add(e.id, r.headline(), r.tooltip())
	}
	for _, o := range d.outcomes {
		add(o.kind, o.headline(), o.tooltip())
	}
	return hints
}

// verdict says what the comparisons show. It passes a case only if nothing else is wrong with it either.
func (d *evidence) verdict() string {
	equal, failed, faults := 0, 0, 0
	for _, o := range d.outcomes {
		if o.equal() {
			equal++
		} else if o.decided {
			failed++
		}
	}
	for _, found := range d.found {
		if found.Severity == diagnostics.Error {
			faults++
		}
	}
	all := human.Plural(len(d.outcomes), "comparison")
	switch {
	case failed > 0:
		return fmt.Sprintf("✗ %d of %s failed", failed, all)
	case faults > 0:
		return fmt.Sprintf("✗ %s · %d of %s equal", human.Plural(faults, "error"), equal, all)
	}
	return "✓ " + all + " bitwise equal"
}

func witnesses(n int) string {
	if n == 1 {
		return "1 witness"
	}
	return human.Count(n) + " witnesses"
}

func (r executionReport) headline() string {
	nodes := human.Plural(r.EagerNodes, "node") + " eager"
	if r.ReplayedNodes > 0 {
		nodes = human.Plural(r.ReplayedNodes, "node") + " replayed"
		if r.EagerNodes > 0 {
			nodes += ", " + human.Count(r.EagerNodes) + " eager"
		}
	}
	return human.Join(nodes, witnesses(r.Witnesses))
}

func (r executionReport) tooltip() string {
	return human.Join(r.headline(), human.Plural(r.Commands, "physical command"), human.Plural(r.Segments, "segment"))
}

func (o outcome) headline() string {
	switch {
	case !o.decided:
		return "? not comparable"
	case o.equal():
		return "✓ " + witnesses(o.compared) + " equal"
	case o.differing > 0:
		return "✗ diverges at " + o.earliest.left.node.v
	}
	return "✗ " + o.result()
}

func (o outcome) tooltip() string {
	pair := human.Code(o.left.v) + " against " + human.Code(o.right.v)
	switch {
	case !o.decided:
		return pair + ": an execution is missing, or has a field that cannot be read."
	case o.equal():
		return pair + ": the same start, and the same digest for every witness."
	case o.differing == 0:
		return pair + ": " + o.failure.Summary
	}
	return fmt.Sprintf("%s: %s of %s differ.\n\n- First to run: %s\n- First in canonical order: %s", pair, human.Count(o.differing),
		witnesses(o.compared), human.Markdown(o.earliest.left.String()), human.Markdown(o.first.left.String()))
}

// Symbols implements [document.Outliner].
func (d *evidence) Symbols() (symbols []result.Symbol) {
	for _, e := range d.executions {
		if e.id.known {
			symbols = append(symbols, result.Symbol{Name: e.id.v, Detail: e.report().headline(), Span: e.at, NameSpan: e.id.at})
		}
	}
	for _, o := range d.outcomes {
		if o.kind.known {
			name := fmt.Sprintf("%s %d", o.kind.v, o.ordinal.v)
			symbols = append(symbols, result.Symbol{Name: name, Detail: o.headline(), Span: o.at, NameSpan: o.kind.at})
		}
	}
	return symbols
}
