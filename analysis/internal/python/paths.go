package python

import (
	"slices"
	"strings"
)

// elements splits a path of any operating system.
func elements(path string) []string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	return slices.DeleteFunc(parts, func(part string) bool { return part == "." || part == ".." })
}

// baseName returns the last element of a path of any operating system.
func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

func isAbsolute(path string) bool {
	return strings.IndexAny(path, `/\`) == 0 || strings.Index(path, ":") == 1
}

// suffixLength counts the last elements that two paths have in common.
func suffixLength(a, b string) int {
	x, y := elements(a), elements(b)
	slices.Reverse(x)
	slices.Reverse(y)
	return common(x, y)
}

func common(x, y []string) (n int) {
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}
