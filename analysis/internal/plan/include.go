package plan

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
)

const maxIncludes = 256

// An include is a catalog file that the document takes in, directly or not.
type include struct {
	file    *file
	written string // Its path, as the file that includes it has it.
	via     site   // The item of the document's own include list that leads to it.
}

// includedPath returns the file that an include names. A network path names none: reading it would contact a server.
func includedPath(from *file, written string, builtins *builtins) (string, bool) {
	if name, ok := strings.CutPrefix(written, builtinPrefix); ok {
		if f := builtins.files[name]; f != nil {
			return f.path, true
		}
		return "", false
	}
	if path := strings.ReplaceAll(written, `\`, "/"); written == "" || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/??/") {
		return "", false
	}
	if filepath.IsAbs(written) {
		return filepath.Clean(written), true
	}
	return filepath.Join(filepath.Dir(from.path), written), true
}

// gather returns the catalogs that make up one, in the order of merging: its includes, then itself.
// A file that is reached twice counts once. Chain is the files that led here.
func (r *reader) gather(catalog site, chain []*include) (catalogs []site) {
	r.expectKeys(catalog)
	for item := range r.items(catalog.get("include")) {
		if included := r.open(item, chain); included != nil {
			catalogs = append(catalogs, r.gather(r.readVars(included.file), append(slices.Clone(chain), included))...)
		}
	}
	return append(catalogs, catalog)
}

// open reads an included file, unless it cannot be or has been.
func (r *reader) open(item site, chain []*include) *include {
	if !r.expect(item.is(syntax.Scalar)) {
		return nil
	}
	written := item.node.Text
	path, isLocal := includedPath(item.file, written, r.builtins)
	isIt := func(i *include) bool { return i.file.path == path }
	switch {
	case !isLocal && strings.HasPrefix(written, builtinPrefix):
		r.add(item, includeNotFound.At(item.span(), "there is no catalog %.80q", written).
			WithHint("the built-in catalogs are %s", strings.Join(slices.Sorted(maps.Keys(r.builtins.files)), ", ")))
		return nil
	case !isLocal:
		r.fail(includeNotFound, item, "%q is not the path of a local file", written)
		return nil
	case path == r.root.path || slices.ContainsFunc(chain, isIt):
		r.fail(includeCycle, item, "including %s leads back to this file", written)
		return nil
	case slices.ContainsFunc(r.includes, isIt):
		return nil
	case len(r.includes) == maxIncludes:
		r.fail(tooLarge, item, "a document can include at most %d files", maxIncludes)
		return nil
	}
	f, err := r.load(written, path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // The path as written is enough.
	}
	if err != nil {
		r.fail(includeNotFound, item, "cannot read %s: %v", written, err)
		return nil
	}
	included := &include{f, written, item}
	// Diagnostics quote their file, which must not happen to one that only got named here.
	if root := included.file.tree.Root; !isCatalogPath(path) && root.Get("operations") == nil && (root.Get("veloq") == nil || root.Get("program") != nil) {
		r.fail(includeNotFound, item, "%s is not a catalog", written)
		return nil
	}
	if len(chain) > 0 {
		included.via = chain[0].via
	}
	r.includes = append(r.includes, included)
	for _, d := range included.file.diagnostics {
		r.findings = append(r.findings, finding{Diagnostic: d, at: site{file: included.file}})
	}
	return included
}

// load returns an included file. Trials share what is parsed, and so read no file again.
func (r *reader) load(written, path string) (*file, error) {
	if f := r.parsed[path]; f != nil {
		return f, nil
	}
	if name, ok := strings.CutPrefix(written, builtinPrefix); ok {
		r.parsed[path] = r.builtins.files[name]
		r.builtins.save(r.parsed[path])
		return r.parsed[path], nil
	}
	source, err := r.host.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r.parsed[path] = parseFile(source, false)
	return r.parsed[path], nil
}
