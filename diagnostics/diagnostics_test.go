package diagnostics

import (
	"strings"
	"testing"
)

func TestPositions(t *testing.T) {
	lines := NewLines("a😀b\r\né\rz\n")
	for _, c := range []struct {
		offset int
		unit   Unit
		want   Position
	}{
		{5, UTF16, Position{0, 3}},
		{5, CodePoints, Position{0, 2}},
		{10, UTF16, Position{1, 1}},
		{11, UTF16, Position{2, 0}},
		{13, UTF16, Position{3, 0}},
	} {
		if got := lines.Position(c.offset, c.unit); got != c.want {
			t.Errorf("Position(%d) = %v, want %v", c.offset, got, c.want)
		}
		if got := lines.Offset(c.want, c.unit); got != c.offset {
			t.Errorf("Offset(%v) = %d, want %d", c.want, got, c.offset)
		}
	}
	for position, want := range map[Position]int{{0, 2}: 1, {0, 99}: 6, {99, 0}: 13} {
		if got := lines.Offset(position, UTF16); got != want {
			t.Errorf("Offset(%v) = %d, want it clamped to %d", position, got, want)
		}
	}
}

func TestApply(t *testing.T) {
	got, err := Apply("abcd", []Edit{{Span{2, 4}, "X"}, {Span{2, 2}, "1"}, {Span{2, 2}, "2"}, {Span{0, 1}, ""}})
	if got != "b12X" || err != nil {
		t.Errorf("Apply = %q, %v", got, err)
	}
	if _, err := Apply("abcd", []Edit{{Span{0, 2}, ""}, {Span{1, 3}, ""}}); err == nil {
		t.Error("overlapping edits were applied")
	}
}

func TestPositionsOnALongLine(t *testing.T) {
	const first, piece = "é\n", "aé😀" // The piece has 7 bytes, 3 code points and 4 code units.
	lines := NewLines(first + strings.Repeat(piece, 2000))
	for n := range 2001 {
		offset := len(first) + 7*n
		if points, units := lines.Position(offset, CodePoints), lines.Position(offset, UTF16); points != (Position{1, 3 * n}) || units != (Position{1, 4 * n}) {
			t.Fatalf("after %d pieces: %v and %v", n, points, units)
		}
	}
}
