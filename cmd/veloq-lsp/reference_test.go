package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

func TestReferenceOfCodes(t *testing.T) {
	var contents []string
	var body strings.Builder
	family := ""
	for _, code := range allCodes() {
		if first, _, _ := strings.Cut(code.Name, "."); first != family {
			family = first
			contents = append(contents, fmt.Sprintf("[%s](#%[1]s)", family))
			fmt.Fprintf(&body, "\n## %s\n", family)
		}
		fmt.Fprintf(&body, "\n### %s\n\n*%s.* %s\n\n%s\n", code.Name, code.Severity, code.Summary, strings.TrimSpace(code.Page))
	}
	testenv.Generated(t, "docs/codes.md", "# Codes\n\n<!-- Generated from the codes' declarations by `make docs`. -->\n\n"+
		"Every code that a diagnostic or an envelope can have. `veloq-lsp explain CODE` prints one. Only an error fails a check.\n\n"+
		strings.Join(contents, " · ")+"\n"+body.String())
}

func TestEachCodeIsDeclaredOnceWithAPage(t *testing.T) {
	dotted, seen := regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9_-]+)+$`), map[string]bool{}
	for _, code := range allCodes() {
		if seen[code.Name] {
			t.Errorf("%s is declared twice", code.Name)
		}
		if seen[code.Name] = true; !dotted.MatchString(code.Name) || code.Summary == "" || code.Page == "" {
			t.Errorf("%s needs a dotted name, a summary and a page", code.Name)
		}
	}
}
