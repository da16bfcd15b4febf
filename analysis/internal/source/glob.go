package source

import "unicode/utf8"

// MatchGlob reports whether the whole of name matches pattern, in which * is any run of characters,
// ? is one character, and everything else stands for itself.
func MatchGlob(pattern, name string) bool {
	p, n := 0, 0
	afterStar, retry := -1, 0 // Where to go on in each if the text after the last star fails to match.
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, retry = p, n
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(name[n:])
			p, n = p+1, n+size
		case p < len(pattern) && pattern[p] == name[n]:
			p, n = p+1, n+1
		case afterStar >= 0:
			_, size := utf8.DecodeRuneInString(name[retry:])
			retry += size
			p, n = afterStar, retry
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}
