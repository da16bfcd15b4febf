package model

import (
	_ "embed" // For the template.
	"fmt"
	"strings"
	"text/template"
)

// Settings are the choices that a manifest has beside its model. Memory and Reserve are expressions.
type Settings struct {
	Backend         string // The built-in catalog: cuda or metal.
	Memory, Reserve string
	IsAssumed       bool // Nobody gave the memory.

	Context, Sequences, TP uint64
	KVType                 string
	// WholeContext has sliding layers keep every token, as Ferrum does.
	WholeContext bool

	ServerStaticBytes uint64   // What a running server reported, or 0.
	Notes             []string // Paragraphs for the opening comment.
}

//go:embed manifest.tmpl
var manifestText string

var manifestTemplate = template.Must(template.New("").Funcs(template.FuncMap{"comment": comment, "list": list, "inFlow": inFlow}).Parse(manifestText))

// Description returns sentences that name the model's family, and say whether Ferrum plans it.
func (m *Model) Description() string {
	return fmt.Sprintf("The model belongs to the %s family. Ferrum 0.18.4 %s.", m.family.name, m.family.ferrum)
}

// Manifest returns the text of a manifest for the model.
func (m *Model) Manifest(settings Settings) (string, error) {
	data := struct {
		Settings
		Description, Family, Quantization, Epsilon, Head string
		ModelContext, Window                             uint64
		Sizes, Shares                                    []variable
		Splits                                           []split
		Sections                                         []*section
	}{
		Settings: settings, Description: m.Description(), Family: m.family.modelType, Epsilon: m.epsilon,
		ModelContext: m.context, Window: m.window, Sizes: m.sizes, Shares: m.shares, Splits: m.splits, Sections: m.sections,
	}
	if m.quantization != nil {
		data.Quantization = m.quantization.notation
	}
	const table = "rank_vocab, hidden"
	if m.quantization.hasHead() {
		data.Head = tensor(table, "quantized: true")
	} else if !m.tied {
		data.Head = tensor(table)
	}
	var text strings.Builder
	err := manifestTemplate.Execute(&text, data)
	return text.String(), err
}

const lineWidth = 130

// wrap joins words with spaces into lines, each of which starts at a column. Later lines get there with a prefix.
func wrap(words []string, prefix string) string {
	var text strings.Builder
	column := len(prefix)
	for i, word := range words {
		if i > 0 && column+1+len(word) > lineWidth {
			text.WriteString("\n" + prefix)
			column = len(prefix)
		} else if i > 0 {
			text.WriteString(" ")
			column++
		}
		text.WriteString(word)
		column += len(word)
	}
	return text.String()
}

// comment writes a paragraph as lines of a YAML comment.
func comment(paragraph string) string { return "# " + wrap(strings.Fields(paragraph), "# ") }

// list writes the items between brackets or braces, for a first item that starts at a column.
func list(column int, items []string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = item + ","
	}
	return strings.TrimSuffix(wrap(words, strings.Repeat(" ", column)), ",")
}
