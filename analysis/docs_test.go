package analysis

import (
	"os"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

func TestThePageOfTheAPIShowsTheTestedExample(t *testing.T) {
	page, err := os.ReadFile(testenv.Root(t, "docs", "go-api.md"))
	if err != nil {
		t.Fatal(err)
	}
	example, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```go\n")
	shown, _, _ := strings.Cut(rest, "```")
	if shown == "" || !strings.Contains(strings.ReplaceAll(string(example), "\n\t", "\n"), shown) {
		t.Errorf("example_test.go does not have the page's code:\n%s", shown)
	}
}
