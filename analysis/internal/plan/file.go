package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/spelling"
)

// A file is a manifest or a catalog, parsed and held to its field tables. It is immutable.
type file struct {
	path        string
	tree        *syntax.Tree
	field       schema.Field
	isManifest  bool
	diagnostics []diagnostics.Diagnostic

	// flaws are the sorted starts of the diagnostics that leave the text around them in doubt.
	flaws []int
	// ignored are the sorted starts of the unknown keys of an exported catalog, which the tree no longer has.
	ignored []int
	cuts    []diagnostics.Span // The expressions that commas have cut in pieces.
}

func parseFile(source document.File, isManifest bool) *file {
	f := &file{path: source.Path, field: catalogField, isManifest: isManifest}
	if isManifest {
		f.field = manifestField
	}
	if strings.EqualFold(filepath.Ext(source.Path), ".json") {
		f.tree = syntax.ParseJSON(source.Text)
	} else {
		f.tree = syntax.ParseYAML(source.Text)
	}
	checker := schema.Checker{Tree: f.tree, UnknownKey: unknownField, MissingKey: missingField, BadType: badType}
	var warnings []diagnostics.Diagnostic
	if catalog := f.catalog(f.root()); isExported(catalog) {
		warnings = f.ignoreUnknownKeys(catalog.node, checker)
	}
	f.diagnostics = checker.Check(f.tree.Root, f.field)
	f.checkChoices(f.tree.Root, f.field)
	for _, d := range f.diagnostics {
		// A key that resembles no real one is just extra; a misspelled one hides a value.
		if d.Code != unknownField.Name || strings.HasPrefix(d.Hint, "did you mean") {
			f.flaws = append(f.flaws, d.Span.Start)
		}
	}
	f.findCuts(f.tree.Root)
	for _, cut := range f.cuts {
		f.flaws = append(f.flaws, cut.Start)
	}
	slices.Sort(f.flaws)
	for _, err := range f.tree.Errors {
		f.diagnostics = append(f.diagnostics, err.Diagnostic(f.codeOf(err)))
	}
	f.diagnostics = slices.DeleteFunc(f.diagnostics, func(d diagnostics.Diagnostic) bool { return f.isCut(d.Span) })
	for _, cut := range f.cuts {
		f.diagnostics = append(f.diagnostics, f.cutDiagnostic(cut))
	}
	f.diagnostics = document.Distinct(append(f.diagnostics, warnings...)) // An alias has its anchor's text checked again.
	return f
}

func (f *file) codeOf(err syntax.Error) diagnostics.Code {
	if err.Kind == syntax.TooLarge {
		return tooLarge
	}
	if _, path, _ := f.tree.Find(err.First.Start); err.Kind == syntax.DuplicateKey && len(path) >= 2 {
		switch path[len(path)-2].Key {
		case "operations", "estimators":
			return resolve.CatalogDuplicate
		case "weights", "states":
			return resolve.DuplicateID
		case "inputs":
			return resolve.DuplicateValue
		}
	}
	return badSyntax
}

// checkChoices reports the words that are none of their field's choices.
func (f *file) checkChoices(node *syntax.Node, field schema.Field) {
	form, fits := field.Form(node)
	if !fits || form.Kind == schema.Any {
		return
	}
	if words := schema.Values(form.Choices); len(words) > 0 && !slices.Contains(words, node.Text) && !f.namesTypeVar(node, form) {
		d := badType.At(node.Span, "%.80q is not one of %s", node.Text, strings.Join(words, ", "))
		if word, ok := spelling.Nearest(node.Text, words); ok {
			d = d.WithFix("Change to "+word, f.tree.Replace(node, syntax.Raw(word))...)
		}
		f.diagnostics = append(f.diagnostics, d)
	}
	for _, item := range node.Items {
		f.checkChoices(item, *form.Elem)
	}
	for _, pair := range node.Pairs {
		if form.Kind == schema.Map {
			f.checkChoices(pair.Value, *form.Elem)
		} else if inner, ok := schema.Find(form.Fields, pair.Key.Text); ok {
			f.checkChoices(pair.Value, inner)
		}
	}
}

// namesTypeVar reports whether an element type is given by one of the file's vars.
func (f *file) namesTypeVar(node *syntax.Node, form schema.Field) bool {
	return form.Name == "element_type" && f.tree.Root.Get("vars").Get(node.Text) != nil
}

// flawed reports whether a diagnostic leaves a span in doubt.
func (f *file) flawed(span diagnostics.Span) bool { return anyWithin(f.flaws, span) }

// anyWithin reports whether one of the sorted offsets lies in a span.
func anyWithin(offsets []int, span diagnostics.Span) bool {
	i, _ := slices.BinarySearch(offsets, span.Start)
	return i < len(offsets) && offsets[i] <= span.End
}

// root returns the site of the whole file.
func (f *file) root() site { return site{file: f, node: f.tree.Root} }

// catalog returns the site of the file's catalog keys.
func (f *file) catalog(root site) site {
	if f.isManifest {
		return root.get("catalog")
	}
	return root
}

// lineEnd returns the end of the line that holds offset.
func (f *file) lineEnd(offset int) int {
	if i := strings.IndexAny(f.tree.Text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(f.tree.Text)
}
