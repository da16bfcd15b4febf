// Package internal_test guards the direction of the module's imports.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

const (
	inner    = "veloq-lsp/analysis/internal/"
	aSource  = inner + "source/.+"
	anyKind  = inner + "(spec|plan|determinism)(/.*)?"
	anything = ".*"
)

// Each rule forbids the packages that match importer, unless they match except, to import those that match imported.
var rules = []struct{ reason, importer, except, imported string }{
	{"only lsp knows the protocol", anything, "veloq-lsp/lsp(/.*)?", `go\.lsp\.dev/.*`},
	{"only store knows the driver", anything, inner + "store", "github.com/duckdb/.*"},
	{"diagnostics imports nothing of ours", "veloq-lsp/diagnostics", "", "veloq-lsp/.*"},
	{"imports run from cmd to lsp to analysis", "veloq-lsp/(analysis|internal)(/.*)?", "", "veloq-lsp/lsp(/.*)?"},
	{"analysis is above its own packages", "veloq-lsp/(analysis|internal)/.+", "", "veloq-lsp/analysis"},
	{"a source is named only where it is registered", anything, "veloq-lsp/analysis|" + aSource, aSource},
	{"a kind of document is named only where it is registered", anything, "veloq-lsp/analysis|" + anyKind, anyKind},
	{"document knows no source", inner + "document", "", inner + "(source|query|store)"},
	{"query knows no YAML", inner + "query", "", inner + `syntax|go\.yaml\.in/.*`},
	{"the resolver is pure", inner + "plan/resolve", "", "os|net|" + inner + "(syntax|document|store)"},
}

func TestImports(t *testing.T) {
	whole := func(pattern string) func(string) bool { return regexp.MustCompile("^(" + pattern + ")$").MatchString }
	sourceOf := regexp.MustCompile("^" + inner + "source/[^/]+").FindString
	imports := moduleImports(t)
	if !imports[[2]string{"veloq-lsp/cmd/veloq-lsp", "veloq-lsp/lsp"}] {
		t.Fatal("the walk missed the module's files")
	}
	for _, rule := range rules {
		applies, exempt, forbidden := whole(rule.importer), whole(rule.except), whole(rule.imported)
		for edge := range imports {
			if applies(edge[0]) && !exempt(edge[0]) && forbidden(edge[1]) {
				t.Errorf("%s imports %s, but %s", edge[0], edge[1], rule.reason)
			}
		}
	}
	for edge := range imports {
		importer, imported := edge[0], edge[1]
		if from, to := sourceOf(importer), sourceOf(imported); from != "" && to != "" && from != to {
			t.Errorf("%s imports %s, but one source knows no other", importer, imported)
		}
	}
}

// moduleImports returns each importer with each package that it imports, tests aside.
func moduleImports(t *testing.T) map[[2]string]bool {
	root, imports := testenv.Root(t), map[[2]string]bool{}
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && (entry.Name()[0] == '.' || entry.Name() == "node_modules" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		importer := path.Join("veloq-lsp", filepath.ToSlash(strings.TrimPrefix(filepath.Dir(name), root)))
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			imports[[2]string{importer, imported}] = true
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}
