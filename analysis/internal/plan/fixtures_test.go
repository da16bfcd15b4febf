package plan

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/tools/txtar"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/document/documenttest"
	"veloq-lsp/diagnostics"
)

func TestFixtures(t *testing.T) {
	raised := documenttest.Run(t, Kind{}, "testdata/*.txtar")
	rejections, err := txtar.ParseFile("testdata/providers.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range (Kind{}).Codes() {
		// A reason for a rejection is no diagnostic: a marker expects it in a message or a hover.
		isExpected := code.Severity == diagnostics.Hint && strings.Contains(string(txtar.Format(rejections)), `"(`+code.Name+`)"`)
		if !raised[code.Name] && !isExpected {
			t.Errorf("no fixture raises %s", code.Name)
		}
	}
}

// FuzzManifest holds any text to the promise that it has a memory plan or an error, and that no feature panics on it.
func FuzzManifest(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	files := map[string]string{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if files["/"+file.Name] = string(file.Data); isManifestPath(file.Name) && !strings.HasSuffix(path, "limits.txtar") {
				f.Add(string(file.Data), uint16(len(file.Data)/2))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string, at uint16) {
		if !utf8.ValidString(text) {
			t.Skip("a file is always UTF-8")
		}
		outcome := documenttest.Evaluate(t, Kind{}, memoryHost{files: files}, document.File{Path: "/fuzz.veloq-plan.yaml", Text: text})
		d := outcome.Document.(*planDocument)
		if d.evaluated.Load().plan.Memory == nil && !slices.ContainsFunc(outcome.Diagnostics, func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Error }) {
			t.Error("there is neither a memory plan nor an error")
		}
		for _, diagnostic := range outcome.Diagnostics {
			for _, fix := range diagnostic.Fixes {
				outcome.Apply(t, fix.Edits)
			}
		}
		offset := int(at) % (len(text) + 1)
		for _, completion := range d.Complete(offset) {
			outcome.Apply(t, []diagnostics.Edit{completion.Edit})
		}
		d.Hover(offset)
		d.References(offset)
		d.Symbols()
		d.Links()
		d.Report()
	})
}

// A memoryHost keeps the fuzzer off the disk.
type memoryHost struct {
	*documenttest.Host
	files map[string]string
}

func (h memoryHost) ReadFile(path string) (document.File, error) {
	text, ok := h.files[path]
	if !ok {
		return document.File{}, fs.ErrNotExist
	}
	return document.File{Path: path, Text: text}, nil
}
