package tables

import (
	"strconv"
	"strings"
)

// SplitList returns the items of a list, without looking into those that are lists themselves.
// It returns nil for an empty list, and for a text that is none.
func SplitList(list string) (items []string) {
	if len(list) <= len("[]") || list[0] != '[' || list[len(list)-1] != ']' {
		return nil
	}
	depth, start := 0, 1
	for i := start; i < len(list)-1; i++ {
		switch {
		case list[i] == '[':
			depth++
		case list[i] == ']':
			depth--
		case list[i] == ',' && depth == 0:
			items, start = append(items, list[start:i]), i+1
		}
	}
	return append(items, list[start:len(list)-1])
}

// Integers returns the items of a list of integers, or nil if it holds anything else.
func Integers(list string) (numbers []int64) {
	for _, item := range SplitList(list) {
		number, err := strconv.ParseInt(strings.TrimSpace(item), 10, 64)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}
