package query

import (
	"math/big"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// A literal is the right side of a comparison. Whether it is text or a quantity depends on the left side.
type literal struct {
	written string
	text    string   // Without its quotes.
	number  *big.Rat // Exact and before its unit is applied; nil if the literal does not start with one.
	unit    string
}

func parseLiteral(written string) literal {
	l := literal{written: written, text: unquote(written)}
	l.number, l.unit, _ = source.SplitLiteral(strings.TrimPrefix(l.text, "@"))
	return l
}

func unquote(text string) string {
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return text[1 : n-1]
	}
	return text
}

// digits returns the number as it was written.
func (l literal) digits() string { return strings.TrimSpace(strings.TrimSuffix(l.text, l.unit)) }

type unit struct {
	name string
	size int64
}

// The units to write, ascending.
var (
	timeUnits = []unit{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}
	sizeUnits = []unit{{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40}}
)

var decimalSizeUnits = []unit{{"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}}

func unitsOf(kind result.Type) []unit {
	switch kind {
	case result.Duration, result.Timestamp:
		return timeUnits
	case result.Bytes:
		return sizeUnits
	case result.Percent:
		return []unit{{"%", 1}}
	}
	return []unit{{"", 1}}
}

// value returns the literal in the base unit of a numeric type, unless its unit does not suit that type.
// A bare number is taken only where it cannot be misread: 5 may be meant as ms, and 0.05 as 5%.
func (l literal) value(kind result.Type) (*big.Rat, bool) {
	if l.number == nil {
		return nil, false
	}
	size, ok := int64(1), l.unit == "" && (l.number.Sign() == 0 || kind == result.Bytes)
	accepted := [][]unit{unitsOf(kind)}
	switch kind {
	case result.Duration, result.Timestamp:
		if ns, known := source.DurationUnit(l.unit); known {
			size, ok = ns, true
		}
	case result.Bytes:
		accepted = append(accepted, decimalSizeUnits)
	}
	for _, units := range accepted {
		for _, u := range units {
			if strings.EqualFold(u.name, l.unit) {
				size, ok = u.size, true
			}
		}
	}
	return new(big.Rat).Mul(l.number, big.NewRat(size, 1)), ok
}
