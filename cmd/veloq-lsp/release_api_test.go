package main

import (
	"bytes"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

var publicPackages = []string{"veloq-lsp/analysis", "veloq-lsp/analysis/result", "veloq-lsp/diagnostics", "veloq-lsp/examples", "veloq-lsp/lsp"}

func TestReleasedGoAPIIsKept(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, BuildFlags: []string{"-trimpath"}}, publicPackages...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the public packages do not load: %v", err)
	}
	eachRelease(t, func(t *testing.T, dir string, record bool) {
		released, current := &apidiff.Module{Path: "veloq-lsp"}, &apidiff.Module{Path: "veloq-lsp"}
		imports := map[string]*types.Package{}
		for _, pkg := range loaded {
			file := filepath.Join(dir, path.Base(pkg.PkgPath)+".api")
			if record {
				writeExportData(t, file, pkg)
			}
			old, err := gcexportdata.Read(strings.NewReader(read(t, file)), token.NewFileSet(), imports, pkg.PkgPath)
			if err != nil {
				t.Fatal(err)
			}
			released.Packages, current.Packages = append(released.Packages, old), append(current.Packages, pkg.Types)
		}
		for _, change := range apidiff.ModuleChanges(released, current).Changes {
			if !change.Compatible {
				t.Errorf("this breaks programs written against the release: %s", change.Message)
			}
		}
	})
}

func writeExportData(t *testing.T, file string, pkg *packages.Package) {
	var data bytes.Buffer
	if err := gcexportdata.Write(&data, pkg.Fset, pkg.Types); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, data.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
}
