package evidence

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A syntax error in one node costs that node at most: the sections after it are those of the whole packet.
func TestMalformedPacketKeepsWhatFollows(t *testing.T) {
	indented := fixture(t, "nsight.evidence.json")
	oneLine := strings.NewReplacer("\n", "", "  ", "").Replace(indented)
	whole := Read([]byte(indented))
	const start = `"start_ns": 0,` // Of the first node.
	for name, test := range map[string]struct {
		text, old, new string
		lost           int
	}{
		"NaN":                     {indented, start, `"start_ns": NaN,`, 1},
		"a lost comma":            {indented, start, `"start_ns": 0`, 1},
		"a lost quote":            {indented, start, `"start_ns: 0,`, 1},
		"a brace too many":        {indented, start, `"start_ns": 0},`, 1},
		"an open bracket":         {indented, start, `"start_ns": [0,`, 1},
		"a comma between members": {indented, "\n  },\n", "\n  }\n", 0},
		"an unclosed section":     {indented, "\n  },\n", "\n", 0},
		"NaN on one line":         {oneLine, start, `"start_ns": NaN,`, 1},
		"a comma on one line":     {oneLine, `},"health"`, `}"health"`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.Replace(test.text, test.old, test.new, 1)
			c := Read([]byte(text))
			checkSanity(t, c, len(text))
			if codes := faultCodes(c); len(codes) != 1 || codes[0] != codeSyntax.Name && codes[0] != codeTruncated.Name {
				t.Fatalf("the faults are %v", codes)
			}
			kept := func(c *Capture) []any {
				return []any{
					c.Packet.Provenance.RunID, c.Packet.Health.Valid, c.Packet.WallTime(), c.Packet.PeakLiveBytes(),
					len(c.Graph.Edges), c.Packet.GPU.Kernels, len(c.Packet.GPU.Members), len(c.Activations),
				}
			}
			if diff := cmp.Diff(kept(whole), kept(c)); diff != "" {
				t.Error(diff)
			}
			if got, want := len(c.Graph.Nodes), len(whole.Graph.Nodes)-test.lost; got != want {
				t.Errorf("%d nodes are kept, want %d", got, want)
			}
		})
	}
}

func TestPacketWithSortedKeys(t *testing.T) {
	packet := decode(t, fixture(t, "nsight.evidence.json")).(object)
	for _, schema := range []string{packetSchema, oldPacketSchema} {
		if packet["schema"] = schema; schema == oldPacketSchema {
			delete(packet, "activations")
		}
		text, err := json.MarshalIndent(packet, "", "    ")
		if err != nil {
			t.Fatal(err)
		}
		if kind := Sniff(text[:4096]); kind != PacketFile {
			t.Errorf("%s is sniffed as %d", schema, kind)
		}
		wantView(t, Read(text), fixture(t, "nsight.view.json"))
	}
}
