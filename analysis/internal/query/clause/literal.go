package clause

import (
	"math/big"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A Literal is the right side of a comparison. Whether it is text or a quantity depends on the left side.
type Literal struct {
	Written string
	Text    string   // Without its quotes.
	Number  *big.Rat // Exact and before its unit is applied; nil if the literal does not start with one.
	Unit    string
}

// ParseLiteral reads the right side of a comparison.
func ParseLiteral(written string) Literal {
	l := Literal{Written: written, Text: Unquote(written)}
	l.Number, l.Unit, _ = source.SplitLiteral(strings.TrimPrefix(l.Text, "@"))
	return l
}

// Unquote removes a pair of single or double quotes from around a text.
func Unquote(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}

// digits returns the number as it was written.
func (l Literal) digits() string { return strings.TrimSpace(strings.TrimSuffix(l.Text, l.Unit)) }

// A Unit is the suffix of a quantity, and the factor that it stands for.
type Unit struct {
	Name string
	Size int64
}

// The units to write, ascending.
var (
	timeUnits = []Unit{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}
	sizeUnits = []Unit{{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40}}
)

var decimalSizeUnits = []Unit{{"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}}

// UnitsOf returns the units in which quantities of a type are written, smallest first.
func UnitsOf(kind result.Type) []Unit {
	switch kind {
	case result.Duration, result.Timestamp:
		return timeUnits
	case result.Bytes:
		return sizeUnits
	case result.Percent:
		return []Unit{{"%", 1}}
	}
	return []Unit{{"", 1}}
}

// Value returns the literal in the base unit of a numeric type, unless its unit does not suit that type.
// A bare number is taken only where it cannot be misread: 5 may be meant as ms, and 0.05 as 5%.
func (l Literal) Value(kind result.Type) (*big.Rat, bool) {
	if l.Number == nil {
		return nil, false
	}
	size, ok := int64(1), l.Unit == "" && (l.Number.Sign() == 0 || kind == result.Bytes)
	accepted := [][]Unit{UnitsOf(kind)}
	switch kind {
	case result.Duration, result.Timestamp:
		if ns, known := source.DurationUnit(l.Unit); known {
			size, ok = ns, true
		}
	case result.Bytes:
		accepted = append(accepted, decimalSizeUnits)
	}
	for _, units := range accepted {
		for _, u := range units {
			if strings.EqualFold(u.Name, l.Unit) {
				size, ok = u.Size, true
			}
		}
	}
	return new(big.Rat).Mul(l.Number, big.NewRat(size, 1)), ok
}
