// Package shell writes commands that a user can paste.
package shell

import (
	"fmt"
	"regexp"
	"strings"

	"veloq-lsp/diagnostics"
)

var bare = regexp.MustCompile(`^[A-Za-z0-9/._:@,-]+$`)

// Word returns s as one word of a shell command, quoted only if it has to be.
func Word(s string) string {
	if bare.MatchString(s) {
		return s
	}
	if diagnostics.Printable(s) == s {
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	// Pasting a control character would run it, quoted or not. $'…' spells it out.
	var out strings.Builder
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' || b == '!' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return "$'" + out.String() + "'"
}
