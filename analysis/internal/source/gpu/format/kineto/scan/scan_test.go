package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

// A reading is all that a scan gave, in a form that does not depend on symbols or batches.
type reading struct {
	Entries []readEntry
	Result  *Result
	Err     string
}

type readEntry struct {
	Position, Start, Duration int64
	Name, Text                string
	Correlation               any
}

func read(t testing.TB, reader io.Reader, text []byte, blockSize int) reading {
	var got reading
	var elements int64
	result, err := Scan(t.Context(), reader, Options{Workers: 2, BlockSize: blockSize}, func(b *Batch) error {
		for _, e := range b.Entries {
			entry := readEntry{elements + int64(e.Position), e.Start, e.Duration, b.Symbols[e.Name], string(text[e.Offset:][:e.Length]), nil}
			if id, ok := e.Int(Correlation); ok {
				entry.Correlation = id
			}
			got.Entries = append(got.Entries, entry)
		}
		elements += int64(b.Elements)
		return nil
	})
	if got.Result = result; err != nil {
		return reading{Err: err.Error()}
	}
	return got
}

// readAnyhow reads text in blocks of several sizes, which must not matter.
func readAnyhow(t testing.TB, text []byte) reading {
	t.Helper()
	whole := read(t, bytes.NewReader(text), text, len(text)+1)
	for _, size := range []int{1, 7, 64, 300} {
		if diff := cmp.Diff(whole, read(t, bytes.NewReader(text), text, size)); diff != "" {
			t.Fatalf("blocks of %d bytes read %q differently:\n%s", size, text, diff)
		}
	}
	return whole
}

func event(name, args string) string {
	return fmt.Sprintf(`{"ph": "X", "cat": "cpu_op", "name": "%s", "pid": 1, "tid": 1, "ts": 5, "dur": 2, "args": {%s}}`, name, args)
}

func list(events ...string) string {
	return `{"traceEvents": [` + strings.Join(events, ",\n") + `], "distributedInfo": {"rank": 3}}`
}

var first, last = event("first", ""), event("last", "")

var damaged = []struct {
	text, names string
	repair      Repair
}{
	{list(first, event(`say "hi", ok`, ""), last), `first|say "hi", ok|last`, StrayQuote},
	{list(first, event(`one " quote`, "")), `first|one " quote`, StrayQuote},
	{list(event(`{"name": "x", "id": "y", "a": ["b"]}`, ""), last), `{"name": "x", "id": "y", "a": ["b"]}|last`, StrayQuote},
	{list(event(`{"l": [{"name": "a"}, {"name": "b"}], "c": 1}`, ""), last), `{"l": [{"name": "a"}, {"name": "b"}], "c": 1}|last`, StrayQuote},
	{list(event(`{"ph": "X", "pid": 3}`, ""), last), `{"ph": "X", "pid": 3}|last`, StrayQuote},
	{list(first, event("a", `"l": [{"name": 1}, {"name": 2}], x": 1`), last), "first|last", BrokenEvent},
	{list(first+"]", last), "first|last", BrokenEvent},
	{list(first+"]}", last), "first|last", BrokenEvent},
	{`{"traceEvents": [` + first + "," + event("a", "x") + `], "l": [{"id": 0}, {"id": 1}], "distributedInfo": {"rank": 3}}`, "first", BrokenEvent},
	{list(first, `{"ph": "X", "name": "a", "ts": null, "dur": 2}`), "first", MissingTime},
	{list(event("a", `"Call stack": "f("x");g", "n": 1`), last), "a|last", StrayQuote},
	{list(event("a\nb\x01", "")), "a\nb\x01", ControlByte},
	{list(event("a\xffb", "")), "a\uFFFDb", NotUTF8},
	{list(event(`C:\new\dir`, "")), `C:\new\dir`, StrayBackslash},
	{list(event(`C:\new\`, ""), last), `C:\new\|last`, StrayBackslash},
	{list(event("a", `"x": -nan, "y": Infinity, "z": N/A`)), "a", BareWord},
	{list(event("a", `, "x": [1,,2,],`), "", last, ""), "a|last", StrayComma},
	{list(first + last), "first|last", StrayComma},
	{list(event("a", `"x": , "y": `)), "a", MissingValue},
	{`{"INFO": ["a "b" c", "d"], "user": "x/"y/"", ` + list(first)[1:], "first", BrokenProperty},
	{`{"traceEvents": [` + first + `], "INFO": "a "b"}", "distributedInfo": {"rank": 3}}`, "first", BrokenProperty},
	{list(first, event("a", `"x: 1`), last), "first|last", BrokenEvent},
	{list(first, strings.Replace(event("a", ""), `"a"`, `"a`, 1), last), "first|last", BrokenEvent},
	{list(first, event("a", `x`)), "first", BrokenEvent},
	{`{"distributedInfo": {"rank": 3}, "traceEvents": [` + first + "," + last[:40], "first", CutShort},
	{`{"distributedInfo": {"rank": 3}, "traceEvents": [` + first + "]", "first", CutShort},
	{`{"distributedInfo": {"rank": 3}, "traceEvents": [` + first, "first", CutShort},
}

func TestRepairs(t *testing.T) {
	for _, c := range damaged {
		got := readAnyhow(t, []byte(c.text))
		if got.Err != "" {
			t.Errorf("%s: %s", c.text, got.Err)
			continue
		}
		var names []string
		for _, e := range got.Entries {
			if decoded, _ := Decode([]byte(e.Text)); decoded["name"] != e.Name {
				t.Errorf("%s decodes to %v", e.Text, decoded)
			}
			names = append(names, e.Name)
		}
		if strings.Join(names, "|") != c.names || fmt.Sprint(got.Result.Properties["distributedInfo"]) != "map[rank:3]" {
			t.Errorf("%s\ngave %q and %v", c.text, names, got.Result.Properties)
		}
		for kind, tally := range got.Result.Repairs {
			if (tally.Count > 0) != (Repair(kind) == c.repair) {
				t.Errorf("%s\nhas %d times: %s", c.text, tally.Count, Repair(kind))
			}
		}
	}
}

func TestWhatIsNoTrace(t *testing.T) {
	for text, want := range map[string]error{
		"": ErrEmpty, " \n": ErrEmpty, "PK\x03\x04": ErrNotJSON, `"text"`: ErrNotJSON, `{"nodes": [{"a": 1}, {"a": 2}]}`: ErrNoEvents,
		`{"traceEvents": 3}`: ErrNoEvents, `{"schemaVersion": 1, "traceEv`: ErrCutShort, `[[1, 2], [3, 4]]`: ErrNoEvents,
		`[{"loss": 2}, {"loss": 1}]`: ErrNoEvents,
	} {
		if got := readAnyhow(t, []byte(text)); got.Err != want.Error() {
			t.Errorf("%q: got %q, want %q", text, got.Err, want)
		}
	}
}

func TestReadErrors(t *testing.T) {
	text := []byte(list(first, last))
	if got := read(t, io.MultiReader(bytes.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF)), text, 0); got.Result.Repairs[CutShort].Count != 1 {
		t.Errorf("a stream that is cut short gave %+v", got)
	}
	if got := read(t, io.MultiReader(bytes.NewReader(text), iotest.ErrReader(errors.New("bad disk"))), text, 0); got.Err != "bad disk" {
		t.Errorf("a failed read gave %+v", got)
	}
}

// exact is nanoseconds by rational arithmetic.
func exact(number string) (ns int64, ok bool) {
	if len(number) > 40 || strings.ContainsAny(number, "eE") && len(number)-strings.IndexAny(number, "eE") > 4 {
		return 0, false
	}
	value, _ := new(big.Rat).SetString(number)
	rounded, _ := new(big.Int).SetString(value.Mul(value, big.NewRat(1000, 1)).FloatString(0), 10)
	if !rounded.IsInt64() || rounded.Int64() == math.MinInt64 {
		return int64(rounded.Sign()) * math.MaxInt64, true
	}
	return rounded.Int64(), true
}

func TestNanoseconds(t *testing.T) {
	for _, number := range []string{
		"0", "1.5", "1712195495505582.988", "270.1259994506836", "-0.0005", "0.00049", "1.8e1", "12E-4", "1e+15", "9223372036854775.807",
		"9223372036854775.808", "99999999999999999999", "1e99", "0.000000000000000000001e22",
	} {
		if want, _ := exact(number); nanoseconds([]byte(number)) != want {
			t.Errorf("%s µs is %d ns, not %d", number, want, nanoseconds([]byte(number)))
		}
	}
}

func TestPlainNumbersAreExact(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?[1-9][0-9]{0,15}(\.[0-9]{1,3})?`).Draw(t, "number")
		c := cursor{text: []byte(number + `, "dur": 1}`)}
		got, ok := c.plainNumber(nanosecondShift)
		if want, _ := exact(number); !ok || got != want || c.pos != len(number) {
			t.Fatalf("%s µs is %d ns, but %d bytes were read as %d", number, want, c.pos, got)
		}
	})
}

// FuzzScan holds the scanner against a standard parser on valid JSON, and against itself in any block size on anything.
func FuzzScan(f *testing.F) {
	for _, c := range damaged {
		f.Add([]byte(c.text))
	}
	f.Add([]byte(list(event(`é\u00e9\ud83d\ude00\"\\`, `"correlation": 7, "l": [{"name": 1}, {"ph": "X", "ts": 1}]`), `{"ts": 1.5e2}`, "{}", "[]", "null")))
	odd, _ := filepath.Glob("../../testdata/odd/*.json")
	for _, path := range odd {
		text, _ := os.ReadFile(path)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := readAnyhow(t, text)
		var root map[string]json.RawMessage
		var elements []json.RawMessage
		if !jsontext.Value(text).IsValid() || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) >= maxDepth ||
			json.Unmarshal(text, &root) != nil || json.Unmarshal(root[eventsKey], &elements) != nil || elements == nil || root["ph"] != nil || root["ts"] != nil {
			return
		}
		if got.Err != "" || got.Result.Repairs != (Repairs{MissingTime: got.Result.Repairs[MissingTime]}) {
			t.Fatalf("valid JSON gave %q, %+v", got.Err, got.Result)
		}
		byPosition := map[int64]readEntry{}
		for _, e := range got.Entries {
			byPosition[e.Position] = e
		}
		for i, element := range elements {
			var want map[string]any
			decoder := json.NewDecoder(bytes.NewReader(element))
			decoder.UseNumber()
			_ = decoder.Decode(&want) // What is no object has no fields.
			e, found := byPosition[int64(i)]
			start, numeric := want["ts"].(json.Number)
			if _, quoted := want["ts"].(string); found != numeric && !quoted {
				t.Fatalf("element %d, %s: found is %v", i, element, found)
			}
			if !numeric {
				continue
			}
			if ns, ok := exact(string(start)); ok && ns != e.Start {
				t.Fatalf("%s starts at %d", element, e.Start)
			}
			if name, ok := want["name"].(string); ok && name != e.Name && !strings.HasPrefix(name, "<built-in ") {
				t.Fatalf("%s is named %q", element, e.Name)
			}
			if decoded, _ := Decode([]byte(e.Text)); e.Text != string(element) || !cmp.Equal(decoded, want) {
				t.Fatalf("%s was found as %s and decodes to %v", element, e.Text, decoded)
			}
		}
	})
}
