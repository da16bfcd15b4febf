package verbs

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/interval"
)

// literal writes nanoseconds exactly, in the largest unit that is whole.
func literal(ns int64) string {
	unit := 0
	for ; unit < 3 && ns%1000 == 0; unit++ {
		ns /= 1000
	}
	return strconv.FormatInt(ns, 10) + []string{"ns", "us", "ms", "s"}[unit]
}

// roundUp returns the next number of the series 1, 2, 5, 10, 20, ... that is at least n.
func roundUp(n int64) int64 {
	for power := int64(1); power <= math.MaxInt64/10; power *= 10 {
		for _, factor := range []int64{1, 2, 5} {
			if factor*power >= n {
				return factor * power
			}
		}
	}
	return math.MaxInt64
}

// mendUnit shortens a unit that is spelled out at the end of a literal: "5 msec" becomes "5ms".
func mendUnit(text string) string {
	number := strings.TrimRightFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	short, ok := source.SpelledUnit(strings.TrimSpace(text[len(number):]))
	if !ok {
		return text
	}
	return number + short
}

func parseDurations(text string) (interval.Interval, error) {
	for _, operator := range []string{">=", "<=", ">", "<"} {
		literal, ok := strings.CutPrefix(text, operator)
		if !ok {
			continue
		}
		bound, err := source.ParseDuration(literal)
		switch operator {
		case ">":
			return interval.Interval{Start: interval.SaturatingAdd(bound, 1), End: math.MaxInt64}, err
		case ">=":
			return interval.Interval{Start: bound, End: math.MaxInt64}, err
		case "<":
			return interval.Interval{Start: math.MinInt64, End: interval.SaturatingAdd(bound, -1)}, err
		}
		return interval.Interval{Start: math.MinInt64, End: bound}, err
	}
	dash := strings.IndexByte(text[min(len(text), 1):], '-') + 1
	if dash == 0 {
		return interval.Interval{}, errors.New("it has no comparison and is no range")
	}
	low, err := source.ParseDuration(text[:dash])
	if err != nil {
		return interval.Interval{}, err
	}
	high, err := source.ParseDuration(text[dash+1:])
	if err == nil && high < low {
		err = errors.New("the range ends before it begins")
	}
	return interval.Interval{Start: low, End: high}, err
}
