// Package plan is the document kind of plan manifests and their catalogs.
//
// A file is parsed and held to the field tables at once. Evaluating it reads its includes, expands it into
// the input of package resolve, and maps what the resolver finds back onto the text.
package plan

import (
	"context"
	"slices"
	"sync/atomic"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Kind is the kind of *.veloq-plan.yaml and *.veloq-catalog.yaml.
type Kind struct{}

func isManifestPath(path string) bool { return document.IsYAMLNamed(path, ".veloq-plan") }

func isCatalogPath(path string) bool { return document.IsYAMLNamed(path, ".veloq-catalog") }

// Match goes by the file's name.
func (Kind) Match(path string, _ []byte) bool { return isManifestPath(path) || isCatalogPath(path) }

// Parse reads a manifest or a catalog.
func (Kind) Parse(source document.File) document.Document {
	return &planDocument{file: parseFile(source, !isCatalogPath(source.Path))}
}

// Codes lists the codes of reading and of resolving.
func (Kind) Codes() []diagnostics.Code { return slices.Concat(codes, resolve.Codes) }

type planDocument struct {
	*file
	evaluated atomic.Pointer[evaluation]
	// operations are the latest that are known, perhaps from an earlier text, for completion.
	operations atomic.Pointer[map[string]*resolve.Offer]
}

// An evaluation is what reading and resolving a document gave. It is immutable once published.
type evaluation struct {
	*reader
	plan *resolve.Plan
}

func evaluate(ctx context.Context, host document.Host, f *file) (*evaluation, error) {
	e := &evaluation{reader: newReader(ctx, host, f)}
	if !f.isManifest {
		e.plan = resolve.CheckCatalog(e.catalog(e.readVars(f), isFragment))
		return e, ctx.Err()
	}
	var err error
	e.plan, err = resolve.Resolve(ctx, e.manifest(), host.Workers())
	return e, err
}

// isFragment reports whether a catalog file lacks a whole section, and so relies on the files beside which it is included.
func isFragment(parts []site) bool {
	return slices.ContainsFunc([]string{"device", "operations", "providers"}, func(key string) bool {
		return !slices.ContainsFunc(parts, func(part site) bool { return !part.get(key).absent() })
	})
}

func (d *planDocument) Diagnostics() []diagnostics.Diagnostic { return d.diagnostics }

func (d *planDocument) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	e, err := evaluate(ctx, host, d.file)
	if err != nil {
		return err
	}
	found := e.diagnose()
	part := result.Part{Key: "plan", Diagnostics: found, Hints: e.hints(), Answers: e.answers(slices.Concat(d.diagnostics, found))}
	d.evaluated.Store(e)
	if operations := e.plan.Operations; len(operations) > 0 {
		d.operations.Store(&operations)
	}
	emit(part)
	return nil
}

func (d *planDocument) Inherit(previous document.Document) {
	if previous, ok := previous.(*planDocument); ok {
		d.operations.Store(previous.operations.Load())
	}
}

func (d *planDocument) Report() any {
	e := d.evaluated.Load()
	if e == nil || !d.isManifest {
		return struct{}{}
	}
	return e.plan.Report()
}
