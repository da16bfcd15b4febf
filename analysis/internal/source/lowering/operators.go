package lowering

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"veloq-lsp/analysis/internal/human"
)

// lastStableID ends the operators of TOSA 1.0. Those after it are of the draft of 1.1, and may be renumbered.
const lastStableID = 75

// operatorNames is the Op enum of TOSA's flatbuffer schema, twenty to a line.
var operatorNames = strings.Fields(`
	UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D TRANSPOSE_CONV2D CLAMP ERF SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR
	INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT CEIL CLZ COS EXP FLOOR LOG
	LOGICAL_NOT NEGATE RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE
	TILE TRANSPOSE GATHER SCATTER RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP VARIABLE VARIABLE_WRITE VARIABLE_READ CONST_SHAPE MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED DIM
	CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE ASSERT_EQUAL_SHAPE CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE`)

// operatorName returns "" for an id that names no operator.
func operatorName(id int64) string {
	if id < 1 || id >= int64(len(operatorNames)) {
		return ""
	}
	return operatorNames[id]
}

// A tally is how many records have one value.
type tally struct {
	value string
	count int
}

func (t tally) String() string {
	if t.count == 1 {
		return t.value
	}
	return t.value + " ×" + human.Count(t.count)
}

// tallyBy counts the values that records have, in the order of their first appearance.
func tallyBy(records []*record, value func(*record) string) []tally {
	var tallies []tally
	index := map[string]int{}
	for _, r := range records {
		v := value(r)
		if v == "" {
			continue
		}
		if _, seen := index[v]; !seen {
			index[v], tallies = len(tallies), append(tallies, tally{value: v})
		}
		tallies[index[v]].count++
	}
	return tallies
}

// byCount sorts tallies in place, the most frequent first.
func byCount(tallies []tally) []tally {
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.count - a.count })
	return tallies
}

// plumbing are the operators that only change a tensor's layout, type or scale.
var plumbing = []string{"RESCALE", "TRANSPOSE", "RESHAPE", "CAST", "IDENTITY"}

// operators counts the TOSA operators of records. Those that compute come first, since they say what a line does.
func operators(records []*record) []tally {
	tallies := tallyBy(records, func(r *record) string { return cmp.Or(r.tosaOp(), none) })
	slices.SortStableFunc(tallies, func(a, b tally) int {
		return slices.Index(plumbing, a.value) - slices.Index(plumbing, b.value)
	})
	return tallies
}

// wholeList is a width in which all operators fit.
const wholeList = 4096

// list writes tallies within a width, and counts the records of those that do not fit: "CONV2D, RESCALE ×2, +3 more".
func list(tallies []tally, width int) string {
	left := 0
	for _, t := range tallies {
		left += t.count
	}
	var parts []string
	used := 0
	for i, t := range tallies {
		part, more := t.String(), ""
		if i < len(tallies)-1 {
			more = fmt.Sprintf(", +%d more", left-t.count)
		}
		if i > 0 && used+utf8.RuneCountInString(part+more) > width {
			parts = append(parts, fmt.Sprintf("+%d more", left))
			break
		}
		parts, used, left = append(parts, part), used+utf8.RuneCountInString(part+", "), left-t.count
	}
	return human.Cut(strings.Join(parts, ", "), width)
}
