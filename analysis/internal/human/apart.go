package human

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	tagWidth     = 18
	shortestHead = 12
)

// Names is [Name] for a column of names. Where different names would read the same,
// each ends in the first word that sets it apart: "gemm_kernel<float> ‹128›".
func Names(names []string, width int) []string { return apart(names, width, Name) }

// Labels is [Names] with the forms of [Leading].
func Labels(names []string, width int) []string { return apart(names, width, Leading) }

func apart(names []string, width int, shorten func(name string, width int) string) []string {
	short, alike := make(map[string]string, len(names)), map[string][]string{}
	for _, name := range names {
		if _, done := short[name]; !done {
			short[name] = shorten(name, width)
			alike[short[name]] = append(alike[short[name]], name)
		}
	}
	for _, group := range alike {
		if len(group) == 1 {
			continue
		}
		spelled := make(map[string]string, len(group))
		for _, name := range group {
			spelled[name] = demangled(name)
		}
		// The name most like another is then its neighbour.
		slices.SortFunc(group, func(a, b string) int { return strings.Compare(spelled[a], spelled[b]) })
		for i, name := range group {
			shared := 0
			if i > 0 {
				shared = sharedPrefix(spelled[name], spelled[group[i-1]])
			}
			if i+1 < len(group) {
				shared = max(shared, sharedPrefix(spelled[name], spelled[group[i+1]]))
			}
			tag := " ‹" + cutRight(wordAt(spelled[name], shared), tagWidth) + "›"
			switch room := width - ansi.StringWidth(tag); {
			case tag == " ‹›":
			case width <= 0:
				short[name] += tag
			case room >= shortestHead:
				short[name] = shorten(name, room) + tag
			}
		}
	}
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = short[name]
	}
	return shown
}

func sharedPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

// wordAt returns the letters and digits around offset, or else the next ones.
func wordAt(s string, offset int) string {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	start := len(strings.TrimRightFunc(s[:offset], isWord))
	word := strings.TrimLeftFunc(s[start:], func(r rune) bool { return !isWord(r) })
	return strings.TrimSuffix(word, strings.TrimLeftFunc(word, isWord))
}
