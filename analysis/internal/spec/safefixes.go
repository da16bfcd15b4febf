package spec

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A fix is a guess at what was meant. Where a budget depends on the text, a wrong guess can make a slow run pass,
// so such a fix is marked for someone to look at.

// markUnsafeFixes marks the fixes that could change what a budget measures.
func (s *spec) markUnsafeFixes(found []diagnostics.Diagnostic) {
	for i, d := range found {
		found[i].Fixes = slices.Clone(d.Fixes)
		for j, fix := range d.Fixes {
			found[i].Fixes[j].Unsafe = slices.ContainsFunc(fix.Edits, s.changesBudget) && !s.keepsMeaning(d, fix)
		}
	}
}

// changesBudget reports whether an edit lies in text that a budget depends on.
func (s *spec) changesBudget(edit diagnostics.Edit) bool {
	if s.budgetText == nil {
		return false
	}
	return !slices.ContainsFunc(s.budgetText.unrelated, func(span diagnostics.Span) bool {
		return span.Start <= edit.Span.Start && edit.Span.End <= span.End
	})
}

// keepsMeaning reports whether a fix only spells plainly what the text is read as already.
func (s *spec) keepsMeaning(d diagnostics.Diagnostic, fix diagnostics.Fix) bool {
	switch d.Code {
	case needsQuotes.Name:
		return true
	case unknownField.Name:
		written, meant := s.text(fix.Edits[0].Span), fix.Edits[0].Text
		// The plural of a key, such as steps: 4, more likely means another thing than the key does.
		return len(fix.Edits) == 1 && spelling.IsSlip(written, meant) && written != meant+"s"
	}
	return false
}

// budgetText describes a spec that has budgets by the parts that none of them depends on.
// All else counts as theirs, since broken text may belong anywhere.
type budgetText struct{ unrelated []diagnostics.Span }

// findBudgetText returns nil for a spec without budgets. It is called when the queries have been read.
func (s *spec) findBudgetText() *budgetText {
	if !s.mentionsExpect(diagnostics.Span{End: len(s.tree.Text)}) {
		return nil
	}
	found := &budgetText{}
	used := map[*traceDecl]bool{}
	allTracesUsed := slices.ContainsFunc(s.tree.Errors, func(err syntax.Error) bool { return err.Kind != syntax.NeedsQuotes })
	var borrowed []int // The offsets of the keys that budgets take, some of which an alias brings from another query.
	var others []diagnostics.Span
	for _, q := range s.queries {
		lines := s.wholeLines(q.Span())
		if len(q.readings) > 0 && q.Value.Intact() && !s.mentionsExpect(lines) && !q.readings[0].args.Has(keyExpect) && !s.inheritsExpect(q) {
			others = append(others, lines)
			continue
		}
		used[q.trace], used[q.baseline], allTracesUsed = true, true, allTracesUsed || !q.runnable
		for _, pair := range q.Value.Pairs {
			borrowed = append(borrowed, pair.Key.Span.Start, pair.Value.Span.Start)
			if pair.Key.Text == "sort" || pair.Key.Text == "limit" { // Budgets judge all rows, in any order.
				found.unrelated = append(found.unrelated, pair.Span())
			}
		}
	}
	for _, lines := range others {
		if !slices.ContainsFunc(borrowed, lines.Contains) && !strings.Contains(s.text(lines), "&") {
			found.unrelated = append(found.unrelated, lines)
		}
	}
	for _, t := range s.traces {
		if !used[t] && !allTracesUsed && !strings.Contains(s.text(t.Span()), "&") {
			found.unrelated = append(found.unrelated, t.Span())
		}
	}
	return found
}

// inheritsExpect reports whether the defaults may give a query a budget, even one that cannot be read.
func (s *spec) inheritsExpect(q *queryDecl) bool {
	section, ok := s.top[defaultsField.Name]
	own := q.Value.Get(keyExpect)
	return ok && s.mentionsExpect(section.Span()) && (own == nil || !isOff(own))
}

// mentionsExpect reports whether some text has the key expect, or what may be a misspelling of it. It reads the text and not
// the tree, which lacks a key that is repeated or stands in broken lines. Comments do not count.
func (s *spec) mentionsExpect(span diagnostics.Span) bool {
	for line := range strings.Lines(s.text(span)) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:{},\"'", r) }) {
			if _, near := spelling.Nearest(word, []string{keyExpect}); near && len(word) > len("exp") && len(word) <= len("expectations") {
				return true
			}
		}
	}
	return false
}

// wholeLines widens a span to its lines, with the last line break, unless it shares a line with other text.
func (s *spec) wholeLines(span diagnostics.Span) diagnostics.Span {
	if start := s.lineStart(span.Start); strings.TrimSpace(s.tree.Text[start:span.Start]) == "" {
		rest := s.tree.Text[s.lineEnd(span.End):]
		span.End = len(s.tree.Text) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"))
	}
	return span
}
