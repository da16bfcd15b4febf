package evidence

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// fixtures returns the names of the fixtures that end in a suffix.
func fixtures(t testing.TB, suffix string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("..", "testdata", "*"+suffix))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixture ends in %s: %v", suffix, err)
	}
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}

type reporter interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func decode(t reporter, text string) any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

// sameNumber lets 1 equal 1.0, but rounds no integer.
var sameNumber = cmp.Comparer(func(a, b json.Number) bool {
	if !strings.ContainsAny(string(a+b), ".e") {
		return a == b
	}
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	return x == y
})

func wantView(t reporter, c *Capture, want string) {
	t.Helper()
	got, err := c.Packet.View()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(decode(t, want), decode(t, string(got)), sameNumber); diff != "" {
		t.Fatalf("the payload differs from the crate's (-crate +ours):\n%s", diff)
	}
}

func TestViewEqualsTheCrates(t *testing.T) {
	for _, name := range slices.Concat(fixtures(t, ".jsonl"), fixtures(t, ".evidence.json")) {
		stem, _, _ := strings.Cut(name, ".")
		if stem == "killed" {
			continue // The crate refuses it.
		}
		t.Run(name, func(t *testing.T) {
			c := Read([]byte(fixture(t, name)))
			if len(c.Faults) > 0 {
				t.Errorf("faults: %v", c.Faults)
			}
			wantView(t, c, fixture(t, stem+".view.json"))
		})
	}
}

// The comparison above is only as good as the rules that its traces break.
func TestFixturesBreakEveryHealthRule(t *testing.T) {
	var payloads string
	for _, name := range fixtures(t, ".view.json") {
		payloads += fixture(t, name)
	}
	for _, code := range Codes {
		ours := code == codeTooDeep || code == codeOtherIssue || strings.Contains(code.Page, "itself refuses")
		if !ours && !strings.Contains(payloads, `"code":"`+issueCode(code.Name)+`"`) {
			t.Errorf("the crate raised %s on no fixture", code.Name)
		}
	}
}

func TestOlderPacket(t *testing.T) {
	// Version 4 is version 5 without activations.
	packet := decode(t, fixture(t, "nsight.evidence.json")).(map[string]any)
	packet["schema"] = "candle-graph/evidence/4"
	delete(packet, "activations")
	delete(packet["capabilities"].(map[string]any), "activation_coverage")
	delete(packet["provenance"].(map[string]any)["capture_contract"].(map[string]any), "activations")
	text, err := json.Marshal(packet)
	if err != nil {
		t.Fatal(err)
	}
	want := decode(t, fixture(t, "nsight.view.json")).(map[string]any)
	shown := want["views"].(map[string]any)["evidence"].(map[string]any)
	delete(shown["capabilities"].(map[string]any), "activation_coverage")
	shown["provenance"].(map[string]any)["capture_contract"].(map[string]any)["activations"] = "none"
	wantText, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	c := Read(text)
	if len(c.Faults) > 0 {
		t.Errorf("faults: %v", c.Faults)
	}
	wantView(t, c, string(wantText))
}
