package human

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// HintWidth is the number of characters at which VS Code cuts an inlay hint.
const HintWidth = 43

// Cut returns s within width characters, ending in an ellipsis if it was longer.
func Cut(s string, width int) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	return strings.TrimRight(string([]rune(s)[:max(width-1, 0)]), " ·") + "…"
}

// Join writes the facts that are not empty on one line: "8 ranks · 4 steps".
func Join(facts ...string) string {
	var kept []string
	for _, fact := range facts {
		if fact != "" {
			kept = append(kept, fact)
		}
	}
	return strings.Join(kept, " · ")
}

// List writes the first few items for a message, and counts the rest.
func List[T any](items []T) string {
	const most = 12
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, ", ")
}
