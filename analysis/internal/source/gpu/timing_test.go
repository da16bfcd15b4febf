package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func warns(t *testing.T, got answer, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got.Warnings), part) {
		t.Errorf("no warning has %q: %v", part, got.Warnings)
	}
}

func TestPairsGoByTimeAndThread(t *testing.T) {
	begin := func(name string, time int) string {
		return fmt.Sprintf(`{"ph":"B","cat":"cpu_op","name":%q,"pid":1,"tid":1,"ts":%d,"args":{"rank":2}}`, name, time)
	}
	end := func(time int) string { return fmt.Sprintf(`{"ph":"E","pid":1,"tid":1,"ts":%d}`, time) }
	events := []string{begin("outer", 10), begin("inner", 20), end(25), end(40)}
	for range 2 {
		got := ask(t, write(t, "", events...), "stats")
		got.is("axes.name total_ns self_ns", "outer 30000 25000", "inner 5000 5000")
		equal(t, "warnings", len(got.Warnings), 0)
		slices.Reverse(events)
	}
}

func TestLostTimesStayOutOfTheSpan(t *testing.T) {
	for _, c := range []struct {
		clock           int64
		start, duration any
		total, warning  string
	}{
		{1000, 0, 0, "3 8000", "time was lost"},
		{7e12, 0, 1712195495505582, "3 8000", "time was lost"}, // Only the start was lost.
		{7e12, "1712195495505582988", 2, "3 10000", "too large for microseconds"},
	} {
		path := write(t, "", x("kernel", "k", 7, c.clock, 5, ""), x("kernel", "k", 7, c.start, c.duration, ""), x("kernel", "k", 7, c.clock+7, 3, ""))
		ask(t, path, "stats").is("count total_ns", c.total)
		got := ask(t, path, "breakdown")
		got.is("span_ns idle_ns", "10000 2000")
		warns(t, got, c.warning)
	}
	fromZero := ask(t, write(t, "", x("cpu_op", "first", 1, 0, 0, ""), x("cpu_op", "second", 1, 3, 2, "")), "stats")
	equal(t, "warnings and span", []int64{int64(len(fromZero.Warnings)), fromZero.TraceSpan.Span}, []int64{0, 5000})
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for head, want := range map[string]string{"PK\x03\x04": "zip", "version https://git-lfs.github.com/spec/v1\n": "git lfs pull"} {
		path := filepath.Join(t.TempDir(), "t.json")
		if err := os.WriteFile(path, []byte(head), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := refuses(t, path, "summary", "pytorch.trace.parse-json"); !strings.Contains(got.Message, want) {
			t.Errorf("%q gave %q", head, got.Message)
		}
	}
}
