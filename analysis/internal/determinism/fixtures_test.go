package determinism

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// TestFixtures runs testdata/faults.txtar, whose comment explains it.
func TestFixtures(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/faults.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range codes {
		name := strings.TrimPrefix(code.Name, "determinism.")
		if !slices.ContainsFunc(archive.Files, func(f txtar.File) bool { return strings.Contains(string(f.Data), "want "+name+" ") }) {
			t.Errorf("no fixture raises %s", code.Name)
		}
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			got := evaluate(t, edited(t, string(file.Data)))
			root := syntax.ParseJSON(got.File.Text).Root
			var places []string
			said := map[string]string{}
			for _, d := range got.Diagnostics {
				place := strings.TrimPrefix(d.Code, "determinism.") + " " + pathAt(root, d.Span)
				places = append(places, place)
				said[place] += fmt.Sprintln(d.Severity+":", d.Message, d.Hint)
				for _, fix := range d.Fixes {
					said[place] += fmt.Sprintln("fix:", fix.Title)
				}
			}
			var want []string
			for line := range strings.Lines(string(file.Data)) {
				if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "want "); ok {
					pattern, part, _ := strings.Cut(rest, ": ")
					for _, place := range expand(pattern) {
						if want = append(want, place); !strings.Contains(said[place], part) {
							t.Errorf("%s says %q, want %q in it", place, said[place], part)
						}
					}
				}
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(places))); diff != "" {
				t.Errorf("diagnostics (-want +got):\n%s", diff)
			}
			documenttest.CheckFixes(t, Kind{}, &documenttest.Host{}, got)
		})
	}
}

func evaluate(t testing.TB, text string) documenttest.Outcome {
	t.Helper()
	return documenttest.Evaluate(t, Kind{}, &documenttest.Host{}, document.File{Path: "/case.json", Text: text})
}

// edited returns the example after a fixture's edits.
func edited(t testing.TB, script string) string {
	t.Helper()
	root := decoded(t, compose(t, exampleNodes, 1))
	var replacements []string
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		pattern, argument, _ := strings.Cut(rest, " ")
		switch verb {
		case "want", "":
		case "batch":
			root = decoded(t, compose(t, exampleNodes, 4))
		case "bare":
			root = valueAt(root, pattern)
		case "replace":
			replacements = append(replacements, pattern, argument)
		default:
			for _, path := range expand(pattern) {
				root = change(root, strings.Split(path, "/")[1:], func(old any) []any {
					switch verb {
					case "set":
						return []any{decoded(t, argument)}
					case "copy":
						return []any{decoded(t, encoded(t, valueAt(root, argument)))}
					case "repeat":
						return []any{old, decoded(t, encoded(t, old))}
					case "reverse":
						slices.Reverse(old.([]any))
						return []any{old}
					case "delete":
						return nil
					}
					t.Fatalf("unknown edit %q", verb)
					return nil
				})[0]
			}
		}
	}
	return strings.NewReplacer(replacements...).Replace(encoded(t, root))
}

// change puts what edit returns, which may be no value or two, in place of the value at a path.
func change(v any, path []string, edit func(any) []any) []any {
	if len(path) == 0 {
		return edit(v)
	}
	if items, ok := v.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		return []any{slices.Replace(items, i, i+1, change(items[i], path[1:], edit)...)}
	}
	object := v.(map[string]any)
	if values := change(object[path[0]], path[1:], edit); len(values) > 0 {
		object[path[0]] = values[0]
	} else {
		delete(object, path[0])
	}
	return []any{object}
}

func valueAt(root any, path string) (found any) {
	change(root, strings.Split(path, "/")[1:], func(v any) []any { found = v; return []any{v} })
	return found
}

// expand returns the paths that a pattern stands for: "/a/2..0" is /a/2, /a/1 and /a/0.
func expand(pattern string) []string {
	steps := strings.Split(pattern, "/")
	for i, step := range steps {
		var from, to int
		if n, _ := fmt.Sscanf(step, "%d..%d", &from, &to); n == 2 {
			var paths []string
			for index := min(from, to); index <= max(from, to); index++ {
				steps[i] = strconv.Itoa(index)
				paths = append(paths, expand(strings.Join(steps, "/"))...)
			}
			if from > to {
				slices.Reverse(paths)
			}
			return paths
		}
	}
	return []string{pattern}
}

// pathAt returns the path of the innermost entry that holds a span.
func pathAt(node *syntax.Node, at diagnostics.Span) string {
	holds := func(s diagnostics.Span) bool { return s.Start <= at.Start && at.End <= s.End }
	for _, pair := range node.Pairs {
		if holds(pair.Span()) {
			return "/" + pair.Key.Text + strings.TrimSuffix(pathAt(pair.Value, at), "/")
		}
	}
	for i, item := range node.Items {
		if holds(item.Span) {
			return "/" + strconv.Itoa(i) + strings.TrimSuffix(pathAt(item, at), "/")
		}
	}
	return "/"
}

// decoded reads JSON in which OTHER stands for a digest that the example lacks.
func decoded(t testing.TB, text string) (v any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(strings.ReplaceAll(text, "OTHER", strconv.Quote(strings.Repeat("f", 64)))))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func encoded(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
