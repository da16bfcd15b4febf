package python

import (
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A spot is where a recorded function or line stands in today's text.
type spot struct {
	span  diagnostics.Span // The function's name, or the line's code.
	exact bool             // It is on the line that was recorded.
}

// A fit is how the places recorded in one file lie on a text. It is empty if the text is another file's.
type fit map[result.SourceLine]spot

func (f fit) exact() (count int) {
	for _, s := range f {
		if s.exact {
			count++
		}
	}
	return count
}

// A candidate is one place in a text that a record with its name may mean.
type candidate struct {
	span  diagnostics.Span
	lines [2]int // The lines that a record of it may have.
}

// place matches all that was recorded in one file with the outline. A function is known by its name
// and a line by its code, and among several of one name each is told by its line or by their order.
func (o *outline) place(recorded []result.SourceLine) fit {
	type name struct{ function, code string }
	byName := map[name][]result.SourceLine{}
	var nameless []result.SourceLine
	for _, at := range recorded {
		switch code := strings.TrimSpace(at.Code); {
		case at.Function != "" && at.Function[0] != '<':
			byName[name{function: at.Function}] = append(byName[name{function: at.Function}], at)
		case code != "":
			byName[name{code: code}] = append(byName[name{code: code}], at)
		default:
			nameless = append(nameless, at) // Such as <lambda> and <module>.
		}
	}

	placed := fit{}
	var total, missingNames, placedNames int
	for n, records := range byName {
		candidates := o.functionsNamed(n.function)
		if n.function == "" {
			candidates = o.linesOf(n.code)
		}
		before := len(placed)
		pair(records, candidates, placed)
		total += len(distinct(records))
		if len(candidates) == 0 {
			missingNames++
		} else if len(placed) > before {
			placedNames++
		}
	}
	// A name that the text lacks was either edited away, or this is another file of the same name.
	// It takes more than one common name, such as forward, to believe the first.
	if missingNames > 0 && (2*len(placed) <= total || placed.exact() == 0 && placedNames < 2) {
		return nil
	}
	// Nothing identifies the others, so they need a text in which nothing has moved.
	if placed.exact() == total {
		for _, at := range nameless {
			if span := o.code(at.Line); at.Line > 0 && span.End > span.Start {
				placed[at] = spot{span: span, exact: true}
			}
		}
	}
	return placed
}

// pair places the records of one name: in order if there are as many candidates, which survives edits;
// otherwise by line, up to the first that has moved, after which an equal line would be chance.
func pair(records []result.SourceLine, candidates []candidate, placed fit) {
	records = distinct(records)
	inOrder := len(records) == len(candidates)
	for i, at := range records {
		onLine := func(c candidate) bool { return slices.Contains(c.lines[:], at.Line) }
		if !inOrder {
			if i = slices.IndexFunc(candidates, onLine); i < 0 {
				return
			}
		}
		placed[at] = spot{span: candidates[i].span, exact: onLine(candidates[i])}
	}
}

// distinct returns records by line, without repeats.
func distinct(records []result.SourceLine) []result.SourceLine {
	return slices.Compact(slices.SortedFunc(slices.Values(records), func(a, b result.SourceLine) int { return a.Line - b.Line }))
}

func (o *outline) functionsNamed(name string) []candidate {
	var found []candidate
	for _, f := range o.functions[name] {
		// The profiler has the decorator's line or the def's, depending on Python's version.
		found = append(found, candidate{f.name, [2]int{f.first, f.def}})
	}
	return found
}

func (o *outline) linesOf(code string) []candidate {
	var found []candidate
	for number := 1; number <= o.lines.Count(); number++ {
		if span := o.code(number); o.text[span.Start:span.End] == code {
			found = append(found, candidate{span, [2]int{number, number}})
		}
	}
	return found
}

// match finds which of the recorded files the file at path is, and places its records. It is the one that fits
// among those with the longest common path suffix; if there are several, nothing tells them apart.
func (o *outline) match(path string, recorded []result.SourceLine) (file string, placed fit) {
	byFile := map[string][]result.SourceLine{}
	longest := 1
	for _, at := range recorded {
		if byFile[at.File] == nil {
			longest = max(longest, suffixLength(at.File, path))
		}
		byFile[at.File] = append(byFile[at.File], at)
	}
	best, tied := -1, false
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		if suffixLength(name, path) < longest {
			continue
		}
		f := o.place(byFile[name])
		// A relative path is a module's, and would not lose its package by being copied to another machine.
		// So a file outside that package must be the very text that was recorded.
		if len(f) == 0 || !isAbsolute(name) && longest < len(elements(name)) && f.exact() < len(distinct(byFile[name])) {
			continue
		}
		if exact := f.exact(); exact > best {
			file, placed, best, tied = name, f, exact, false
		} else if exact == best {
			tied = true
		}
	}
	if tied {
		return "", nil
	}
	return file, placed
}
