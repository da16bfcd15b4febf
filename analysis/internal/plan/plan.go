// Package plan is the document kind of plan manifests and their catalogs.
//
// A file is parsed and held to the field tables at once. Evaluating it reads its includes, expands it into
// the input of package resolve, and maps what the resolver finds back onto the text.
package plan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Kind is the kind of *.veloq-plan.yaml and *.veloq-catalog.yaml.
// The zero Kind keeps no copies of the built-in catalogs.
type Kind struct{ builtins func() *builtins }

// NewKind returns the kind, which keeps copies of the built-in catalogs below dir for editors to open.
func NewKind(dir string) Kind {
	return Kind{sync.OnceValue(func() *builtins { return newBuiltins(dir) })}
}

func isManifestPath(path string) bool { return document.IsYAMLNamed(path, ".veloq-plan") }

func isCatalogPath(path string) bool { return document.IsYAMLNamed(path, ".veloq-catalog") }

// Match goes by the file's name.
func (Kind) Match(path string, _ []byte) bool { return isManifestPath(path) || isCatalogPath(path) }

// Parse reads a manifest or a catalog.
func (k Kind) Parse(source document.File) document.Document {
	d := &planDocument{file: parseFile(source, !isCatalogPath(source.Path)), builtins: k.builtins}
	if d.builtins == nil {
		d.builtins = unsavedBuiltins
	}
	return d
}

// Codes lists the codes of reading and of resolving.
func (Kind) Codes() []diagnostics.Code { return slices.Concat(codes, resolve.Codes) }

type planDocument struct {
	*file
	builtins  func() *builtins
	evaluated atomic.Pointer[evaluation]
	// operations are the latest that are known, perhaps from an earlier text, for completion.
	operations atomic.Pointer[map[string]*resolve.Offer]
}

// An evaluation is what reading and resolving a document gave. It is immutable once published.
type evaluation struct {
	*reader
	plan  *resolve.Plan
	study *contextStudy // Nil if the plan was not tried at other contexts.
}

func evaluate(ctx context.Context, host document.Host, f *file, builtins *builtins) (*evaluation, error) {
	e := &evaluation{reader: newReader(ctx, host, f, builtins)}
	if !f.isManifest {
		e.plan = resolve.CheckCatalog(e.catalog(e.readVars(f), isFragment))
		return e, ctx.Err()
	}
	var err error
	if e.plan, err = resolve.Resolve(ctx, e.manifest(), host.Workers()); err != nil {
		return nil, err
	}
	e.findLongestSequence()
	return e, ctx.Err()
}

// isFragment reports whether a catalog file lacks a whole section or the device's memory, and so relies on the files beside which it is included.
func isFragment(parts []site) bool {
	var memory, operations, providers bool
	for _, part := range parts {
		memory = memory || !part.get("device").get("total_memory_bytes").absent()
		operations = operations || !part.get("operations").absent()
		providers = providers || !part.get("providers").absent()
	}
	return !memory || !operations || !providers
}

func (d *planDocument) Diagnostics() []diagnostics.Diagnostic { return d.diagnostics }

func (d *planDocument) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	e, err := evaluate(ctx, host, d.file, d.builtins())
	if err != nil {
		return err
	}
	found := e.diagnose()
	part := result.Part{Key: "plan", Diagnostics: found, Hints: e.hints(), Answers: e.answers(slices.Concat(d.diagnostics, found))}
	if err := ctx.Err(); err != nil { // A trial that was cancelled looks like one that does not fit.
		return err
	}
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
