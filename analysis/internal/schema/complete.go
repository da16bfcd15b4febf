package schema

import (
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/analysis/result"
)

// Complete lists what may be typed at a cursor in a document that root describes: the keys that the mapping there
// lacks, or the values of the field there. Values are the caller's, if any, and then the field's other choices.
func Complete(tree *syntax.Tree, cursor syntax.Cursor, root Field, values []Choice) []result.Completion {
	field, ok := root.At(cursor.Path)
	if !ok {
		return nil
	}
	var completions []result.Completion
	for _, form := range field.forms() {
		if form.Kind == Record && cursor.AtKey {
			completions = append(completions, completeKeys(cursor, tree.Root.At(cursor.Path), form.Fields)...)
		}
		if values = slices.Concat(values, form.Choices); form.Kind == Boolean {
			values = append(values, booleans...)
		}
	}
	if cursor.HasColon || cursor.AtKey && field.Kind == Record {
		return completions
	}

	// In comma text only the item at the cursor changes.
	before, after := "", ""
	if field.Kind == List {
		parts := splitAtCommas(cursor.Word[:cursor.Typed])
		before = cursor.Word[:cursor.Typed-len(strings.TrimLeft(parts[len(parts)-1], " "))]
		after = cursor.Word[len(before)+len(splitAtCommas(cursor.Word[len(before):])[0]):]
	}
	seen := map[string]bool{}
	for _, item := range SplitList(before + after) {
		seen[item] = true
	}
	labels := human.Names(Values(values), labelWidth)
	for i, choice := range values {
		if seen[choice.Value] {
			continue
		}
		seen[choice.Value] = true
		edit := cursor.Write(before + choice.Value + after)
		if written := tree.Text[edit.Span.Start:edit.Span.End]; before != "" && strings.HasPrefix(written, before) && strings.HasPrefix(edit.Text, before) {
			edit.Span.Start, edit.Text = edit.Span.Start+len(before), edit.Text[len(before):] // Editors filter on the replaced text.
		}
		if slices.Contains(booleans, choice) {
			edit.Text = strings.ReplaceAll(edit.Text, `"`, "")
		}
		completion := result.Completion{Label: labels[i], Detail: choice.Doc, Edit: edit}
		if completion.Label != choice.Value {
			completion.Doc = human.Code(choice.Value)
		}
		completions = append(completions, completion)
	}
	return completions
}

// labelWidth is about what an editor's list of completions shows of a label. A kernel's whole signature is in its doc.
const labelWidth = 64

func completeKeys(cursor syntax.Cursor, mapping *syntax.Node, fields []Field) []result.Completion {
	var completions []result.Completion
	for _, field := range fields {
		if pair, given := mapping.Pair(field.Name); given && !pair.Key.Span.Contains(cursor.Span.Start) {
			continue
		}
		edit := cursor.Write(field.Name)
		if !cursor.HasColon {
			if edit.Text += ":"; field.Kind != Map && field.Kind != Record && field.Kind != Sequence || cursor.InFlow {
				edit.Text += " "
			}
		}
		completions = append(completions, result.Completion{Label: field.Name, Detail: field.Type(), Doc: field.Doc, Key: true, Edit: edit})
	}
	return completions
}
