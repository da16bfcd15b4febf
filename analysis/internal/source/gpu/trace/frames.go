package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/result"
)

// ParseFrame reads a name of the form "pkg/file.py(23): forward". Frames without a file to open have no place.
func ParseFrame(name string) (result.SourceLine, bool) {
	if strings.HasPrefix(name, "<") || strings.Contains(name, "\n") {
		return result.SourceLine{}, false
	}
	const separator, mostDigits = "): ", 9
	for end := strings.LastIndex(name, separator); end >= 0; end = strings.LastIndex(name[:end], separator) {
		open := strings.LastIndexByte(name[:end], '(')
		digits, function := name[open+1:end], name[end+len(separator):]
		if line, err := strconv.ParseUint(digits, 10, 32); err == nil && len(digits) <= mostDigits && open > 0 && function != "" {
			return result.SourceLine{File: name[:open], Line: int(line), Function: function}, true
		}
	}
	return result.SourceLine{}, false
}

// Identities returns a function that gives a name the form it has in any trace. A frame goes by its file,
// its function and its order among the file's functions of that name, since edits move lines. A step goes by its position.
func (t *Trace) Identities() func(id int64) string {
	type function struct{ file, name string }
	type frame struct {
		id   int64
		line int
	}
	byFunction, known := map[function][]frame{}, map[int64]string{}
	position := t.StepPositions()
	for _, n := range t.Names.List {
		if at, ok := ParseFrame(n.Text); ok {
			key := function{strings.ReplaceAll(at.File, `\`, "/"), at.Function}
			byFunction[key] = append(byFunction[key], frame{n.ID, at.Line})
		} else if _, digits, _ := strings.Cut(n.Text, "#"); n.Types.Has(tables.Step) {
			if number, err := strconv.ParseInt(digits, 10, 64); err == nil && digits == strconv.FormatInt(number, 10) {
				known[n.ID] = "\x00" + strings.TrimSuffix(n.Text, digits) + position(tables.Pack(number))
			}
		}
	}
	for key, frames := range byFunction {
		slices.SortFunc(frames, func(a, b frame) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.id, b.id)) })
		for order, f := range frames {
			known[f.id] = key.file + "\x00" + key.name + "\x00" + strconv.Itoa(order)
		}
	}
	return func(id int64) string { return cmp.Or(known[id], t.Names.Text(id)) }
}
