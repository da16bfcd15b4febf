package human

import "testing"

func TestWriting(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(int64(412_300_000)), "412 ms"},
		{Duration(int64(999_700)), "1.00 ms"},
		{Duration(int64(60)), "60 ns"},
		{Duration(-1500.0), "-1.50 µs"},
		{Bytes(int64(14180440)), "13.5 MiB"},
		{Count(-123456), "-123,456"},
		{Count(2.25), "2.25"},
		{Plural(1, "rank"), "1 rank"},
		{Plural(2_266_836, "event"), "2.27M events"},
		{Percent(7.44), "7.4%"},
		{Percent(61.2), "61%"},
		{Percent(99.9), "99.9%"},
		{Percent(100), "100%"},
		{Cut("ab · cd", 6), "ab…"},
		{Join("a", "", "b"), "a · b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
