package documenttest

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"

	"veloq-lsp/analysis/internal/document"
)

// CheckRandomFixes runs [CheckFixes] on the faulty texts that a generator writes for the seeds from 0.
// FIX_SEEDS asks for another number of them. On average every other text must have a fix.
func CheckRandomFixes(t *testing.T, kind document.Kind, path string, seeds int, faulty func(*rand.Rand) string) {
	t.Helper()
	if n, err := strconv.Atoi(os.Getenv("FIX_SEEDS")); err == nil {
		seeds = n
	}
	fixes := 0
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			out := Evaluate(t, kind, &Host{}, document.File{Path: path, Text: faulty(rand.New(rand.NewPCG(uint64(seed), 0)))})
			CheckFixes(t, kind, &Host{}, out)
			for _, d := range out.Diagnostics {
				fixes += len(d.Fixes)
			}
		})
	}
	if fixes < seeds/2 {
		t.Errorf("only %d fixes were tried on %d texts", fixes, seeds)
	}
}

// Mistype makes a slip of the fingers in one of the words that a pattern finds, each of two letters or more.
func Mistype(r *rand.Rand, text string, words *regexp.Regexp) string {
	all := words.FindAllStringIndex(text, -1)
	word := all[r.IntN(len(all))]
	i := word[0] + r.IntN(word[1]-word[0]-1)
	a, b := text[i:i+1], text[i+1:i+2]
	return text[:i] + []string{b, a + a + b, b + a, "x" + b}[r.IntN(4)] + text[i+2:]
}
