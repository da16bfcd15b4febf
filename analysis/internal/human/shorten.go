package human

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

var endsTell = regexp.MustCompile(`^[^ ]*/|^[^ ]*\.py\(\d+\)| > |^autograd::engine::`)

// EndTells reports whether a name's end says the most, as in frames, paths, call paths and autograd's wrappers.
func EndTells(name string) bool { return endsTell.MatchString(name) }

// Name returns the name of a kernel, operator, frame or file as [Plain] text within width terminal cells.
// A C++ signature is reduced to what tells it from others even if it fits. A width of 0 is no limit.
func Name(name string, width int) string {
	if kernel, ok := parseKernel(demangled(name)); ok {
		return kernel.within(width)
	}
	name = Plain(name)
	if width <= 0 || ansi.StringWidth(name) <= width {
		return name
	}
	if EndTells(name) {
		return cutLeft(name, width)
	}
	return cutRight(name, width)
}

func cutRight(s string, width int) string { return ansi.Truncate(s, width, "…") }

// cutLeft keeps the end of s, from the start of a path's element if that loses little.
func cutLeft(s string, width int) string {
	excess := ansi.StringWidth(s) - width + 1
	end := ansi.TruncateLeft(s, excess, "")
	if ansi.StringWidth(end) >= width { // The cut fell inside a wide character.
		end = ansi.TruncateLeft(s, excess+1, "")
	}
	for _, separator := range []string{" > ", "/", ": "} {
		if i := strings.Index(end, separator); i >= 0 && i <= len(end)/3 {
			return "…" + end[i:]
		}
	}
	return "…" + end
}
