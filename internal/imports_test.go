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
	gpu      = inner + "source/gpu"
)

// Each rule forbids the packages that match importer, unless they match except, to import those that match imported.
var rules = []struct{ reason, importer, except, imported string }{
	{"only lsp knows the protocol", anything, "veloq-lsp/lsp(/.*)?", `go\.lsp\.dev/.*`},
	{"only store and its sandbox know the driver", anything, inner + "store(/sandbox)?", "github.com/duckdb/.*"},
	{"diagnostics imports nothing of ours", "veloq-lsp/diagnostics", "", "veloq-lsp/.*"},
	{"imports run from cmd to lsp to analysis", "veloq-lsp/(analysis|internal)(/.*)?", "", "veloq-lsp/lsp(/.*)?"},
	{"analysis is above its own packages", "veloq-lsp/(analysis|internal)/.+", "", "veloq-lsp/analysis"},
	{"a source is named only where it is registered", anything, "veloq-lsp/analysis|" + aSource, aSource},
	{"a kind of document is named only where it is registered", anything, "veloq-lsp/analysis|" + anyKind, anyKind},
	{"document knows no source", inner + "document", "", inner + "(source|query|store|relation)(/.*)?"},
	{"query knows no YAML", inner + "query(/.*)?", "", inner + `syntax|go\.yaml\.in/.*`},
	{"relation runs nothing", inner + "relation", "", inner + "(query|source|store)(/.*)?|database/sql"},
	{"the cache knows no SQL", inner + "store/cache", "", inner + "(relation|store)"},
	{"the parts of query do not know the engine", inner + "query/.+", "", inner + "query"},
	{"a format is named only where it is registered", anything, gpu + "(/format/.+)?", gpu + "/format/.+"},
	{"only a format knows how to read its files", gpu + "/(ingest|trace|analyze|advise)(/.*)?", "", "encoding/json|github.com/go-json-experiment/.*"},
	{"a format only feeds ingest", gpu + "/format/.+", "", gpu + "(/(trace|analyze|advise|verbs)(/.*)?)?"},
	{"ingest only writes tables", gpu + "/ingest", "", gpu + "(/(trace|analyze|advise|verbs)(/.*)?)?"},
	{"tables knows neither its writer nor its readers", gpu + "/tables", "", gpu + "(/(ingest|trace|analyze|advise|verbs)(/.*)?)?"},
	{"trace is below the analyses", gpu + "/trace", "", gpu + "(/(ingest|analyze|advise|verbs)(/.*)?)?"},
	{"analyses know no findings and no verbs", gpu + "/analyze(/.*)?", "", gpu + "(/(ingest|advise|verbs))?"},
	{"analyses know no keys and no wording", gpu + "/(trace|analyze)(/.*)?", "", inner + "schema"},
	{"findings are below the verbs", gpu + "/advise", "", gpu + "(/(ingest|verbs))?"},
	{"verbs read traces only through trace", gpu + "/verbs", "", gpu + "(/ingest)?"},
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
