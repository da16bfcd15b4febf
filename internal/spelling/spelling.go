// Package spelling finds the name that a misspelt word was meant to be.
package spelling

import (
	"strings"
	"unicode/utf8"
)

// Nearest returns the candidate that word most likely meant, if one is close enough to suggest.
// Letter case and the choice between - and _ do not count. Earlier candidates win ties.
func Nearest(word string, candidates []string) (string, bool) {
	const longest = 256 // Comparing is quadratic, and nobody types a longer word.
	if word == "" || len(word) > longest {
		return "", false
	}
	word = fold(word)
	allowed := max(1, (utf8.RuneCountInString(word)+1)/3)
	best, least := "", allowed+2
	for _, candidate := range candidates {
		if len(candidate) > longest {
			continue
		}
		folded := fold(candidate)
		a, b := []rune(word), []rune(folded)
		cost := max(len(a)-len(b), len(b)-len(a)) // The distance is at least this.
		if cost <= allowed {
			cost = distance(a, b)
		}
		if cost > allowed {
			if min(len(word), len(folded)) < 3 || !strings.Contains(folded, word) && !strings.HasPrefix(word, folded) {
				continue
			}
			cost = allowed + 1 // A part of the name is a weaker match than any typo.
		}
		if cost < least {
			best, least = candidate, cost
		}
	}
	return best, least <= allowed+1
}

// IsSlip reports whether word differs from meant by at most one slip of the fingers.
func IsSlip(word, meant string) bool { return distance([]rune(fold(word)), []rune(fold(meant))) <= 1 }

func fold(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "-") }

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := old[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			row[j] = min(substitute, old[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
