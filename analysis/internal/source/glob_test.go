package source

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

func TestGlobAgreesWithRegexp(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune(`ab*?é[\`)), 0, 7, -1)
	testenv.Property(t, func(t *rapid.T) {
		pattern, name := text.Draw(t, "pattern"), text.Draw(t, "name")
		var expression strings.Builder
		for _, r := range pattern {
			switch r {
			case '*':
				expression.WriteString(".*")
			case '?':
				expression.WriteString(".")
			default:
				expression.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
		if want := regexp.MustCompile("^" + expression.String() + "$").MatchString(name); MatchGlob(pattern, name) != want {
			t.Fatalf("MatchGlob(%q, %q) != %v", pattern, name, want)
		}
	})
}
