package plan

import (
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A completer offers what may be typed at one cursor. Values and vars come from the text itself, as written,
// so that they keep their $(i); the catalog comes from the latest evaluation.
type completer struct {
	*file
	cursor     syntax.Cursor
	offset     int
	operations map[string]*resolve.Offer
}

func (d *planDocument) Complete(offset int) []result.Completion {
	cursor, ok := d.tree.CursorAt(offset)
	if !ok {
		return nil
	}
	c := completer{file: d.file, cursor: cursor, offset: offset}
	if text, ok := d.tree.ClosedAt(cursor); ok {
		c.file = parseFile(document.File{Path: d.path, Text: text}, d.isManifest)
	}
	if operations := d.operations.Load(); operations != nil {
		c.operations = *operations
	}
	typed := cursor.Word[:cursor.Typed]
	field, _ := d.field.At(cursor.Path)
	if hole := strings.LastIndex(typed, "$("); hole >= 0 && closingParenthesis(typed, hole+2) < 0 || takesExpression(field) && !cursor.HasColon {
		return c.names()
	}
	if path, rest, ok := nodeKey(cursor.Path); ok && len(rest) > 0 {
		return c.inNode(c.tree.Root.At(path), rest)
	}
	return c.inCatalog()
}

func (c completer) values(choices []schema.Choice) []result.Completion {
	return schema.Complete(c.tree, c.cursor, c.field, choices)
}

// keys offers those of the choices that the mapping at the cursor lacks.
func (c completer) keys(choices []schema.Choice) (completions []result.Completion) {
	mapping := c.tree.Root.At(c.cursor.Path)
	for _, choice := range choices {
		if pair, given := mapping.Pair(choice.Value); given && !pair.Key.Span.Contains(c.offset) {
			continue
		}
		edit := c.cursor.Write(choice.Value)
		if !c.cursor.HasColon {
			edit.Text += ": "
		}
		completions = append(completions, result.Completion{Label: choice.Value, Detail: choice.Doc, Key: true, Edit: edit})
	}
	return completions
}

func (c completer) inNode(node *syntax.Node, rest []syntax.Step) []result.Completion {
	offer := c.operations[textOf(node.Get("operation_id"))]
	switch key := rest[0].Key; {
	case key == "operation_id":
		return c.values(c.operationChoices())
	case key == "inputs" && len(rest) == 2, rest[len(rest)-1].Key == "value_id":
		return c.values(c.valueChoices())
	case offer == nil:
	case key == "preferred_provider":
		return c.values(providerChoices(offer))
	case key == "required_capabilities" && len(rest) == 2:
		return c.values(choicesOf(capabilitiesOf(offer)))
	case key == "attributes" && len(rest) == 1 && c.cursor.AtKey:
		return c.keys(attributeChoices(offer))
	case key == "attributes" && len(rest) == 2:
		switch attribute := offer.Attributes.Entries[rest[1].Key]; attribute.Kind {
		case resolve.BoolKind:
			return c.values([]schema.Choice{{Value: "true"}, {Value: "false"}})
		case resolve.TextKind:
			return c.values(choicesOf(attribute.Constraint.Choices))
		}
		return c.names()
	}
	return c.values(nil)
}

func (c completer) inCatalog() []result.Completion {
	path := c.cursor.Path
	last := func(back int) string {
		if len(path) < back {
			return ""
		}
		return path[len(path)-back].Key
	}
	var providers, capabilities []schema.Choice
	for _, id := range slices.Sorted(maps.Keys(c.operations)) {
		providers = append(providers, providerChoices(c.operations[id])...)
		capabilities = append(capabilities, choicesOf(capabilitiesOf(c.operations[id]))...)
	}
	switch {
	case last(1) == "providers" && c.cursor.AtKey:
		return c.keys(c.operationChoices())
	case last(1) == "estimators" && c.cursor.AtKey:
		return c.keys(providers)
	case last(1) == "operation_id":
		return c.values(c.operationChoices())
	case last(2) == "capabilities", last(2) == "required_capabilities":
		return c.values(capabilities)
	case last(2) == "outputs" && last(3) == "program":
		c.offset = len(c.tree.Text)
		return c.values(c.valueChoices())
	}
	return c.values(nil)
}

func choicesOf(words []string) []schema.Choice { return choice("", "", words...).Choices }

func (c completer) operationChoices() (choices []schema.Choice) {
	for _, id := range slices.Sorted(maps.Keys(c.operations)) {
		choices = append(choices, schema.Choice{Value: id, Doc: "version " + c.operations[id].Version.String()})
	}
	return choices
}

func providerChoices(offer *resolve.Offer) (choices []schema.Choice) {
	for _, provider := range offer.Providers {
		choices = append(choices, schema.Choice{Value: provider.ID, Doc: offer.ID})
	}
	return choices
}

// attributeChoices lists an operation's attributes, with those last that its dimensions supply.
func attributeChoices(offer *resolve.Offer) []schema.Choice {
	var written, derived []schema.Choice
	symbols := offer.Symbols()
	for _, name := range slices.Sorted(maps.Keys(offer.Attributes.Entries)) {
		if slices.Contains(symbols, name) {
			derived = append(derived, schema.Choice{Value: name, Doc: "follows the tensors by default"})
		} else {
			written = append(written, schema.Choice{Value: name, Doc: offer.Attributes.Entries[name].String()})
		}
	}
	return append(written, derived...)
}

// valueChoices lists the values that the text defines before the cursor, latest first, and those of the whole program.
func (c completer) valueChoices() (choices []schema.Choice) {
	add := func(id *syntax.Node, doc string) {
		if textOf(id) != "" {
			choices = append(choices, schema.Choice{Value: id.Text, Doc: doc})
		}
	}
	declared := func(owner *syntax.Node) {
		for _, key := range []string{"inputs", "weights", "states"} {
			noun := strings.TrimSuffix(key, "s")
			for _, pair := range pairsOf(owner.Get(key)) {
				add(firstOf(pair.Value.Get("value_id"), pair.Key), noun)
			}
			for _, item := range itemsOf(owner.Get(key)) {
				add(firstOf(item.Get("value_id"), item.Get("weight_id"), item.Get("id"), item), noun)
			}
		}
	}
	program := c.tree.Root.Get("program")
	declared(program)
	var blocks []*syntax.Node
	for _, outer := range itemsOf(program.Get("blocks")) {
		blocks = append(append(blocks, outer), itemsOf(outer.Get("blocks"))...)
	}
	for _, block := range blocks {
		if block.Span.Start > c.offset {
			break
		}
		declared(block)
		for _, node := range itemsOf(block.Get("nodes")) {
			path, _, inNode := nodeKey(c.cursor.Path)
			if node.Span.Start > c.offset || inNode && c.tree.Root.At(path) == node {
				break
			}
			for _, output := range itemsOf(node.Get("outputs")) {
				add(output, "from "+textOf(node.Get("id")))
			}
		}
	}
	slices.Reverse(choices)
	return choices
}

func firstOf(nodes ...*syntax.Node) *syntax.Node {
	return nodes[slices.IndexFunc(nodes, func(n *syntax.Node) bool { return n != nil })]
}

// names offers what an expression can use, in place of the word at the cursor.
func (c completer) names() (completions []result.Completion) {
	isWord := func(i int) bool { return 0 <= i && i < len(c.tree.Text) && expr.IsName("_"+c.tree.Text[i:i+1]) }
	word := diagnostics.Span{Start: c.offset, End: c.offset}
	for isWord(word.Start - 1) {
		word.Start--
	}
	for isWord(word.End) {
		word.End++
	}
	add := func(name, detail string) {
		if expr.IsName(name) && !slices.ContainsFunc(completions, func(c result.Completion) bool { return c.Label == name }) {
			completions = append(completions, result.Completion{Label: name, Detail: detail, Edit: diagnostics.Edit{Span: word, Text: name}})
		}
	}
	path := c.cursor.Path
	if len(path) == 2 && path[0].Key == "vars" && path[1].Key == kvTypeVar {
		for _, name := range kvTypes {
			add(name, "an element type")
		}
		return completions
	}
	for i, step := range path {
		add(textOf(c.tree.Root.At(path[:i]).Get("repeat").Get("as")), "the index")
		if i == 0 || path[i-1].Key != "estimators" {
			continue
		}
		for _, let := range pairsOf(c.tree.Root.At(path[:i+1]).Get("let")) {
			add(let.Key.Text, let.Value.Text)
		}
		for _, offer := range c.operations {
			if slices.ContainsFunc(offer.Providers, func(p *resolve.Provider) bool { return p.ID == step.Key }) {
				for _, name := range slices.Concat(slices.Sorted(maps.Keys(offer.Attributes.Entries)), offer.Symbols()) {
					add(name, "of the node")
				}
			}
		}
	}
	for _, variable := range pairsOf(c.tree.Root.Get("vars")) {
		add(variable.Key.Text, variable.Value.Text)
	}
	for _, function := range expr.Functions {
		completions = append(completions, result.Completion{
			Label: function.Name, Detail: function.Signature, Doc: function.Doc, Edit: diagnostics.Edit{Span: word, Text: function.Name},
		})
	}
	return completions
}
