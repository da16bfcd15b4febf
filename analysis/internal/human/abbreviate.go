package human

import "regexp"

// wideNameWidth is how much of a name a headline has where there is room for it.
const wideNameWidth = 100

// An abbreviation holds both forms of a name between control characters, which a [Plain] name never has.
var abbreviation = regexp.MustCompile("\x01([^\x02]*)\x02([^\x03]*)\x03")

// Abbreviated is [Name] for a headline, which must fit a hint in an editor but has room in a report.
// The text that it becomes part of must go through [Brief] or [Whole].
func Abbreviated(name string, width int) string {
	if name == "" {
		return ""
	}
	return "\x01" + Name(name, width) + "\x02" + Name(name, wideNameWidth) + "\x03"
}

// Brief returns a headline with its names shortened to their widths.
func Brief(headline string) string { return abbreviation.ReplaceAllString(headline, "$1") }

// Whole returns a headline with its names spelled out.
func Whole(headline string) string { return abbreviation.ReplaceAllString(headline, "$2") }
