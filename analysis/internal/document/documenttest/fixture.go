package documenttest

import (
	"go/ast"
	"go/parser"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/document"
)

// Run runs the txtar fixtures that match a glob, each as a subtest, and returns the codes that they raised.
//
// A fixture's files are written to a temporary folder, and each that the kind matches is evaluated.
// A diagnostic without a marker fails the test, and every fix goes through [CheckFixes].
//
// Markers follow "#@" at the end of a line, in any kind of file, and are cut from it. Their arguments are Go strings.
// TEXT is the first occurrence of some text in that line, and GOLDEN names the fixture's file @GOLDEN/NAME,
// which holds the expected text of the file NAME after an edit.
//
//	diag(TEXT, CODE, PART...)        a diagnostic spans TEXT (or more lines, from TEXT); its message and hint hold each PART
//	fix(TEXT, CODE, LINE...)         the same, and after its first fix the file has these consecutive lines, without their indentation
//	quickfix(TEXT, CODE, GOLDEN)     the same, and its first fix gives GOLDEN
//	hint(PART...)                    a hint in this line holds each PART in its label or tooltip
//	nohint()                         this line has no hint
//	hover(TEXT, PART...)             the hover at the start of TEXT holds each PART
//	complete(TEXT, LABEL...)         completion at the end of TEXT offers these, in this order, and no "!LABEL"
//	accept(TEXT, LABEL, LINE)        taking that completion gives this line, without its indentation
//	def(TEXT, PART)                  TEXT is defined in a line that holds PART
//	refs(TEXT, COUNT)                TEXT has so many references
//	rename(TEXT, NAME, GOLDEN)       renaming TEXT gives GOLDEN
//	refactor(TEXT, TITLE, GOLDEN)    the refactoring at TEXT whose title holds TITLE gives GOLDEN
//	link(TEXT, SUFFIX)               TEXT links to a path that ends in SUFFIX
func Run(t *testing.T, kind document.Kind, glob string) (codes map[string]bool) {
	t.Helper()
	paths, err := filepath.Glob(glob)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures match %s: %v", glob, err)
	}
	codes = map[string]bool{}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			runFixture(t, kind, archive, codes)
		})
	}
	return codes
}

func runFixture(t *testing.T, kind document.Kind, archive *txtar.Archive, codes map[string]bool) {
	dir, goldens := t.TempDir(), map[string]string{}
	var files []*fixtureFile
	for _, entry := range archive.Files {
		text, markers := cutMarkers(t, entry)
		if strings.HasPrefix(entry.Name, "@") {
			goldens[entry.Name] = text
			continue
		}
		path := filepath.Join(dir, filepath.FromSlash(entry.Name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if kind.Match(path, []byte(text[:min(len(text), document.HeadSize)])) {
			files = append(files, &fixtureFile{t: t, name: entry.Name, markers: markers, goldens: goldens, Outcome: Outcome{File: document.File{Path: path, Text: text}}})
		} else if len(markers) > 0 {
			t.Errorf("%s has markers, but is not of this kind", entry.Name)
		}
	}
	if len(files) == 0 {
		t.Fatal("the fixture has no file of this kind")
	}
	for _, file := range files {
		file.Outcome = Evaluate(t, kind, &Host{}, file.File)
		file.check()
		CheckFixes(t, kind, &Host{}, file.Outcome)
		for _, d := range file.Diagnostics {
			codes[d.Code] = true
		}
	}
}

// A marker is one expectation about a line.
type marker struct {
	line int // From 0.
	name string
	args []string
}

func cutMarkers(t *testing.T, file txtar.File) (text string, markers []marker) {
	lines := strings.Split(string(file.Data), "\n")
	for i, line := range lines {
		kept, calls, ok := strings.Cut(line, "#@")
		if !ok {
			continue
		}
		lines[i] = strings.TrimSuffix(kept, " ")
		list, err := parser.ParseExpr("list(" + calls + ")")
		if err != nil {
			t.Fatalf("%s:%d: bad marker: %v", file.Name, i+1, err)
		}
		for _, call := range list.(*ast.CallExpr).Args {
			call := call.(*ast.CallExpr)
			m := marker{line: i, name: word(call.Fun)}
			for _, arg := range call.Args {
				m.args = append(m.args, word(arg))
			}
			markers = append(markers, m)
		}
	}
	return strings.Join(lines, "\n"), markers
}

// word returns the value of a string, or the spelling of a name or a number.
func word(expr ast.Expr) string {
	if name, ok := expr.(*ast.Ident); ok {
		return name.Name
	}
	spelling := expr.(*ast.BasicLit).Value
	if value, err := strconv.Unquote(spelling); err == nil {
		return value
	}
	return spelling
}
