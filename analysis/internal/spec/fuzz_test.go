package spec

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/diagnostics"
)

// mistakes are, for each verb, groups of keys with one mistake that has a fix. A query takes some from different groups.
var mistakes = map[string][][]string{
	"stats": {
		{"type: kernl", "type: [kernel, memcopy]", "tpye: kernel", "type: kernel"},
		{"group-by: nmae", "group-by: stream", "group-by: [name, device]", "group_by: step"},
		{"limit: 0", "limt: 3", "limit: 3;limit: 4"},
		{"stream: 7", "device: 0", "rank: 0;all-ranks: true", "all-ranks: ture"},
		{"where: cuont > 0", "sort: slef", "per: stp"},
	},
	"search": {
		{"name: *gemm*", "name: sm90_gem", `name: "*m*";name-regex: m`, "name: [sm90_gemm]"},
		{"from: 1us", "to: 1s", "from: 1s;to: 1us", "from: @1us;to: 1s", "duration: >1us", "duration: 1us"},
		{"stream: 7", "limit: 0"},
	},
	"timeline":    {{"interval: 0ms", "interval: 100us", "intreval: 100us"}, {"type: kernl", "device: 0"}},
	"slices":      {{"aggregate: true;group-by: stpe", "limit: 0"}},
	"breakdown":   {{"group-by: stpe", "baseline: befor"}},
	"collectives": {{"limit: 0", "rnak: 0"}},
}

// randomSpec writes a spec with several mistakes, in a random layout.
func randomSpec(r *rand.Rand) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	indent := pick("  ", "    ")
	text := "# Top.\ntraces:\n" + indent + "after: " + pick("ranks", "ranks/rank0.json") + "\n" + indent + "before: ranks/rank0.json\n"
	text += "defaults: {trace: after" + pick("", ", all-ranks: true", ", rank: 0", ", limit: 0", ", type: kernl") + "}\nqueries:\n"
	for i := range 2 {
		verb := pick("stats", "stats", "search", "search", "timeline", "slices", "breakdown", "collectives")
		keys := []string{"verb: " + verb + pick("", "", "", "s")}
		for j, group := range mistakes[verb] {
			if j == 0 || r.IntN(2) == 0 {
				keys = append(keys, strings.Split(pick(group...), ";")...)
			}
		}
		r.Shuffle(len(keys), func(a, b int) { keys[a], keys[b] = keys[b], keys[a] })
		if text += fmt.Sprintf("%sq%d:", indent, i); r.IntN(2) == 0 {
			text += " {" + strings.Join(keys, ", ") + "} # Kept.\n"
		} else {
			text += "\n" + indent + indent + strings.Join(keys, pick("\n", " # Note.\n")+indent+indent) + "\n# Kept.\n"
		}
	}
	return strings.ReplaceAll(text, "\n", pick("\n", "\r\n"))
}

var seeds = flag.Uint64("seeds", 40, "the number of random specs whose fixes are tried")

func TestAnyFixRemovesItsDiagnosticAndAddsNoError(t *testing.T) {
	kind, fixes := NewKind(newEngine(t)), 0
	for seed := range *seeds {
		out := evaluate(t, kind, randomSpec(rand.New(rand.NewPCG(seed, 0))))
		documenttest.CheckFixes(t, kind, &documenttest.Host{}, out)
		for _, d := range out.Diagnostics {
			for _, fix := range d.Fixes {
				if fixes++; strings.Count(out.Apply(t, fix.Edits), "# Kept.") != 2 {
					t.Errorf("%q loses a comment", fix.Title)
				}
			}
		}
		if t.Failed() {
			t.Fatalf("with the seed %d", seed)
		}
	}
	if fixes < 150 {
		t.Errorf("only %d fixes were tried", fixes)
	}
}

// FuzzSpec asks everything that needs no trace, at any offset of any text. Every span and edit must lie in the text.
func FuzzSpec(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	marker := regexp.MustCompile(` #@.*`)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			text := marker.ReplaceAllString(string(file.Data), "")
			f.Add(text, uint(len(text)*3/4))
		}
	}
	kind := NewKind(newEngine(f))
	f.Fuzz(func(t *testing.T, text string, at uint) {
		s, offset := kind.Parse(fileOf(text)).(*spec), int(at%uint(len(text)+1))
		apply := func(edits ...diagnostics.Edit) {
			if _, err := diagnostics.Apply(text, edits); err != nil {
				t.Fatalf("%v: %+v", err, edits)
			}
		}
		fixes := s.Refactorings(diagnostics.Span{Start: offset, End: offset})
		for _, d := range s.Diagnostics() {
			apply(diagnostics.Edit{Span: d.Span})
			fixes = append(fixes, d.Fixes...)
		}
		for _, fix := range fixes {
			apply(fix.Edits...)
		}
		for _, completion := range s.Complete(offset) {
			apply(completion.Edit)
		}
		if hover := s.Hover(offset); hover != nil {
			apply(diagnostics.Edit{Span: hover.Span})
		}
		for _, symbol := range s.Symbols() {
			apply(diagnostics.Edit{Span: symbol.Span})
		}
		edits, _ := s.Rename(offset, "new")
		apply(edits...)
		for _, q := range s.queries {
			if len(q.readings) == 0 && q.fault == nil {
				t.Fatalf("%s can be neither run nor explained", q.name)
			}
		}
	})
}
