package query

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/internal/spelling"
)

// maxCandidates bounds the values of a trace among which the nearest is sought.
const maxCandidates = 5000

// candidates returns a few values of the trace that a filter may have meant, the likeliest first.
func (r *run) candidates(key string) []any {
	const few = 8
	if r.trace == nil {
		return nil
	}
	values := schema.Values(r.trace.trace.Values(key, r.edited([]source.KeyEdit{source.Remove(key)})))
	values = values[:min(len(values), maxCandidates)]
	var found []any
	switch given := r.Args[key].(type) {
	case int64:
		var numbers []int64
		for _, text := range values {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				numbers = append(numbers, n)
			}
		}
		distance := func(n int64) uint64 { return uint64(max(n, given)) - uint64(min(n, given)) }
		slices.SortStableFunc(numbers, func(a, b int64) int { return cmp.Compare(distance(a), distance(b)) })
		for _, n := range numbers {
			found = append(found, n)
		}
	case string:
		for _, text := range nearestTexts(given, values) {
			found = append(found, text)
		}
	case []string:
		if strings.Contains(strings.Join(given, ","), "=") {
			return nil // A condition on another axis or value would ask another question.
		}
		for _, text := range append(nearestTexts(strings.Join(given, ","), values), values...) {
			found = append(found, []string{text})
		}
	}
	return found[:min(len(found), few)]
}

// nearestTexts returns what a name or a glob that matches none of the values may have meant.
func nearestTexts(given string, values []string) []string {
	stem := strings.Trim(given, "*")
	var names, globs []string
	near, ok := spelling.Nearest(stem, values)
	if ok {
		names = append(names, near)
	}
	// A kernel's name is too long to type, so a part of it is meant: gemm for *gemm*, or *gemn* for the same.
	var words []string
	seen := map[string]bool{}
	for _, value := range values {
		for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if !seen[word] && len(words) < maxCandidates {
				seen[word], words = true, append(words, word)
			}
		}
	}
	if stem != "" && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, stem) }) {
		globs = append(globs, "*"+stem+"*")
	} else if word, ok := spelling.Nearest(stem, words); ok {
		globs = append(globs, "*"+word+"*")
	}
	if stem != given && ok && len(near) <= len(stem)+2 { // A whole name with a slip, between stars.
		return []string{strings.Replace(given, stem, near, 1), near}
	}
	if stem != given || len(near) > 3*len(stem) {
		return append(globs, names...)
	}
	return append(names, globs...)
}
