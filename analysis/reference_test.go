package analysis

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/plan"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/spec"
	"veloq-lsp/internal/testenv"
)

func TestReferenceOfKeys(t *testing.T) {
	w := New(Options{CacheDir: t.TempDir()})
	defer w.Close()
	var page strings.Builder
	page.WriteString("# Keys\n\n<!-- Generated from the field tables by `make docs`. -->\n\n" +
		"Every key of a query spec and of a plan manifest. On the command line a query's key is the flag of the same name.\n")
	section := func(heading, text string, fields []schema.Field) {
		fmt.Fprintf(&page, "\n%s\n", heading)
		if text != "" {
			fmt.Fprintf(&page, "\n%s\n", text)
		}
		if len(fields) > 0 {
			page.WriteString("\n" + schema.Reference(fields))
		}
	}
	section("## Query specs", "", spec.Fields())
	section("## Every table", "A verb that returns a table takes these beside its own keys.", w.engine.Fields(source.Verb{}))
	for _, from := range w.engine.Sources() {
		common := commonFields(from.Verbs())
		section("## "+from.Name(), "Reads "+strings.TrimSuffix(from.Doc(), ".")+".", common)
		for _, verb := range from.Verbs() {
			text := verb.Doc
			var shared []string
			own := slices.DeleteFunc(slices.Clone(verb.Fields), func(field schema.Field) bool {
				if !hasField(common, field) {
					return false
				}
				shared = append(shared, "`"+field.Name+"`")
				return true
			})
			if shared != nil {
				text += " Of the keys above it takes " + strings.Join(shared, ", ") + "."
			}
			if verb.Limit > 0 {
				text += fmt.Sprintf(" The default `limit` is %d.", verb.Limit)
			}
			section("### "+from.Name()+" "+verb.Name, text, own)
		}
	}
	section("## Plan manifests", "A catalog file has `veloq`, `vars` and the keys under `catalog`. A whole number may be an expression.", plan.Fields())
	testenv.Generated(t, "docs/keys.md", page.String())
}

// commonFields returns the fields that three or more verbs have, so that the page says each once.
func commonFields(verbs []source.Verb) (common []schema.Field) {
	var all []schema.Field
	for _, verb := range verbs {
		all = append(all, verb.Fields...)
	}
	for _, field := range all {
		same := slices.DeleteFunc(slices.Clone(all), func(other schema.Field) bool { return !reflect.DeepEqual(field, other) })
		if _, taken := schema.Find(common, field.Name); len(same) >= 3 && !taken {
			common = append(common, field)
		}
	}
	return common
}

func hasField(fields []schema.Field, field schema.Field) bool {
	found, _ := schema.Find(fields, field.Name)
	return reflect.DeepEqual(found, field)
}
