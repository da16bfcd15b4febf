package python

import (
	"regexp"
	"strings"

	"veloq-lsp/diagnostics"
)

var (
	notCode = regexp.MustCompile(`(?s)#[^\r\n]*|\\\r?\n|"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)

	importStatement = regexp.MustCompile(`(?m)(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^;\n]*)`)
	importedName    = regexp.MustCompile(`([\w.*]+)(?:\s+as\s+(\w+))?`)
	callStart       = regexp.MustCompile(`(def\s+)?([\w.]+)\s*\(`)
)

// maskCode returns a text of the same length in which only code is left. Comments and line continuations
// become spaces, and each string becomes a word of underscores.
func maskCode(text string) string {
	return notCode.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '#' || match[0] == '\\' {
			return strings.Repeat(" ", len(match))
		}
		return strings.Repeat("_", len(match))
	})
}

// imports holds what the names that a file imports stand for, wherever in the file it does so.
type imports struct {
	names     map[string]string // The full name of each.
	wildcards []string          // The modules of which everything is imported.
}

func findImports(code string) imports {
	found := imports{names: map[string]string{}}
	for _, statement := range importStatement.FindAllStringSubmatch(code, -1) {
		for _, item := range importedName.FindAllStringSubmatch(statement[2], -1) {
			module, name, alias := statement[1], item[1], item[2]
			switch {
			case name == "*":
				found.wildcards = append(found.wildcards, module)
			case module != "" && alias != "":
				found.names[alias] = module + "." + name
			case module != "":
				found.names[name] = module + "." + name
			case alias != "":
				found.names[alias] = name
			default:
				top, _, _ := strings.Cut(name, ".")
				found.names[top] = top
			}
		}
	}
	return found
}

// fullNames returns what a dotted name can stand for.
func (i imports) fullNames(name string) (full []string) {
	first, _, _ := strings.Cut(name, ".")
	if imported, ok := i.names[first]; ok {
		return []string{imported + name[len(first):]}
	}
	for _, module := range i.wildcards {
		full = append(full, module+"."+name)
	}
	return full
}

// A bracketed is a list in brackets, such as the arguments of a call.
type bracketed struct {
	open, close int                // The offsets of its brackets.
	items       []diagnostics.Span // Without the space around them.
	lastComma   int                // The offset of the comma after its last item, or 0.
}

// readBracketed reads the list whose bracket is at an offset of masked code. It fails for one that is not closed.
func readBracketed(code string, open int) (list bracketed, ok bool) {
	list.open = open
	depth, start := 0, open+1
	endItem := func(end int) {
		item := strings.TrimSpace(code[start:end])
		if item != "" {
			from := start + strings.Index(code[start:end], item)
			list.items, list.lastComma = append(list.items, diagnostics.Span{Start: from, End: from + len(item)}), 0
		}
		start = end + 1
	}
	for i := open + 1; i < len(code); i++ {
		switch c := code[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case (c == ')' || c == ']' || c == '}') && depth > 0:
			depth--
		case c == ')' || c == ']' || c == '}':
			endItem(i)
			list.close = i
			return list, true
		case c == ',' && depth == 0:
			endItem(i)
			list.lastComma = i
		}
	}
	return list, false
}

// add returns the edits that append an item in the list's own layout: on a line of its own if the last item has one.
func (b bracketed) add(text, item string) []diagnostics.Edit {
	insert := func(at int, words string) diagnostics.Edit {
		return diagnostics.Edit{Span: diagnostics.Span{Start: at, End: at}, Text: words}
	}
	if len(b.items) == 0 {
		return []diagnostics.Edit{insert(b.open+1, item)}
	}
	last := b.items[len(b.items)-1]
	lineStart := strings.LastIndexByte(text[:last.Start], '\n') + 1
	indent := text[lineStart:last.Start]
	if strings.TrimSpace(indent) != "" {
		return []diagnostics.Edit{insert(last.End, ", "+item)}
	}
	newLine := "\n" + indent
	if strings.HasSuffix(text[:lineStart], "\r\n") {
		newLine = "\r" + newLine
	}

	// A comment after the last item stays on that item's line.
	end := max(last.End, b.lastComma+1)
	if toLineEnd := strings.IndexAny(text[end:b.close], "\r\n"); toLineEnd >= 0 {
		end += toLineEnd
	}
	switch {
	case b.lastComma > 0:
		return []diagnostics.Edit{insert(end, newLine+item+",")}
	case end == last.End:
		return []diagnostics.Edit{insert(end, ","+newLine+item)}
	}
	return []diagnostics.Edit{insert(last.End, ","), insert(end, newLine+item)}
}
