package schema

import (
	"fmt"
	"strings"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

// Hover explains the key, or the choice, at offset in a document that root describes. It returns nil for anything else.
func Hover(tree *syntax.Tree, offset int, root Field) *result.Hover {
	node, path, isKey := tree.Find(offset)
	field, ok := root.At(path)
	if node == nil || !ok {
		return nil
	}
	if isKey {
		if field.Doc == "" {
			return nil
		}
		return &result.Hover{Span: node.Span, Markdown: field.Markdown()}
	}
	for _, form := range field.forms() {
		for _, choice := range form.Choices {
			for _, item := range SplitList(node.Text) {
				if span := tree.Part(node, item); item == choice.Value && choice.Doc != "" && span.Contains(offset) {
					return &result.Hover{Span: span, Markdown: fmt.Sprintf("`%s`: %s", choice.Value, choice.Doc)}
				}
			}
		}
	}
	return nil
}

// Markdown describes the field for a hover.
func (f Field) Markdown() string {
	text := f.Doc
	if f.Name != "" {
		text = fmt.Sprintf("`%s`: %s\n\n%s", f.Name, f.Type(), f.Doc)
	}
	if f.Default != "" {
		text += fmt.Sprintf(" Default: `%s`.", f.Default)
	}
	if len(f.Choices) > 0 {
		text += "\n"
	}
	for _, choice := range f.Choices {
		text += strings.TrimSuffix(fmt.Sprintf("\n- `%s`: %s", choice.Value, choice.Doc), ": ")
	}
	return text
}

// Reference returns a Markdown table of fields. A nested key follows its parent, as parent.key, parent.NAME.key or parent[].key.
func Reference(fields []Field) string {
	var out strings.Builder
	out.WriteString("| Key | Takes | Default | Meaning |\n|---|---|---|---|\n")
	writeRows(&out, "", Field{Kind: Record, Fields: fields})
	return out.String()
}

func writeRows(out *strings.Builder, path string, parent Field) {
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	for _, form := range parent.forms() {
		switch form.Kind {
		case Map:
			writeRows(out, path+".NAME", form.elem())
		case Sequence:
			writeRows(out, path+"[]", form.elem())
		case Record:
			for _, field := range form.Fields {
				name, meaning, initial := strings.TrimPrefix(path+"."+field.Name, "."), field.Doc, ""
				if len(field.Choices) > 0 {
					meaning += " Values: `" + strings.Join(Values(field.Choices), "`, `") + "`."
				}
				if field.Default != "" {
					initial = "`" + field.Default + "`"
				} else if field.Required {
					initial = "required"
				}
				fmt.Fprintf(out, "| `%s` | %s | %s | %s |\n", name, field.Type(), cell(initial), cell(meaning))
				writeRows(out, name, field)
			}
		}
	}
}
