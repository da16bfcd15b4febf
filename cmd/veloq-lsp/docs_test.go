package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

// Each line that the walkthrough or the page on advice shows must begin a line of its command's output.
func TestWalkthrough(t *testing.T) {
	pages := read(t, testenv.Root(t, "docs", "walkthrough.md")) + read(t, testenv.Root(t, "docs", "advice.md"))
	blocks := regexp.MustCompile("(?s)```console\n\\$ veloq-lsp ([^\n]*)\n(.*?)\n```").FindAllStringSubmatch(pages, -1)
	if len(blocks) < 7 {
		t.Fatalf("found only %d commands", len(blocks))
	}
	sandbox(t, nil)
	call(t, 0, "demo")
	t.Chdir(filepath.Join("veloq-demo", "pytorch"))
	for _, block := range blocks {
		out := call(t, 0, strings.Fields(block[1])...).out
		for shown := range strings.SplitSeq(block[2], "\n") {
			if !strings.Contains("\n"+out, "\n"+shown) {
				t.Errorf("%s does not print\n%s\nbut\n%s", block[1], shown, out)
			}
		}
	}
}

func TestLinksBetweenPages(t *testing.T) {
	pages, _ := filepath.Glob(testenv.Root(t, "docs", "*.md"))
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	for _, page := range append(pages, testenv.Root(t, "README.md")) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
			} else if match[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), func(h []string) bool { return anchor(h[1]) == match[2] }) {
				t.Errorf("%s: %s has no heading %s", filepath.Base(page), match[1], match[2])
			}
		}
	}
}

// anchor returns the fragment that GitHub gives a heading.
func anchor(heading string) string {
	return "#" + strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
