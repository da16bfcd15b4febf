package query

import (
	"math"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/query/clause"
	"veloq-lsp/analysis/result"
)

// roundedUp writes the least literal of two significant digits that is at least value.
func roundedUp(kind result.Type, value float64) string {
	units := clause.UnitsOf(kind)
	chosen := units[0]
	for _, u := range units {
		if math.Abs(value) >= float64(u.Size) {
			chosen = u
		}
	}
	if value /= float64(chosen.Size); value == 0 {
		return "0" + chosen.Name
	}
	exponent := int(math.Floor(math.Log10(math.Abs(value)))) - 1
	step := math.Pow10(exponent)
	digits := strconv.FormatFloat(math.Ceil(value/step)*step, 'f', max(0, -exponent), 64)
	if exponent < 0 {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits + chosen.Name
}

// show writes a measured cell for people. A change or a delta is signed.
func show(kind result.Type, cell any, signed bool) string {
	switch cell := cell.(type) {
	case string:
		return human.Cut(cell, human.HintWidth)
	case bool:
		return strconv.FormatBool(cell)
	}
	value := human.Float(cell)
	var text string
	switch {
	case math.IsInf(value, 0) && signed:
		return "new"
	case kind == result.Duration:
		text = human.Duration(value)
	case kind == result.Bytes:
		text = human.Bytes(value)
	case kind == result.Percent:
		text = human.Percent(value)
	case kind == result.ID || kind == result.Timestamp:
		text = showExactly(kind, cell)
	default:
		text = human.Count(value)
	}
	if signed && value > 0 {
		return "+" + text
	}
	return text
}

// showExactly writes a number in its base unit with all its digits.
func showExactly(kind result.Type, cell any) string {
	digits := strconv.FormatFloat(human.Float(cell), 'f', -1, 64)
	if n, ok := cell.(int64); ok {
		digits = strconv.FormatInt(n, 10)
	}
	return digits + clause.UnitsOf(kind)[0].Name
}
