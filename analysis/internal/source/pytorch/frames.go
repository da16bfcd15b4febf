package pytorch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/result"
)

var frameName = regexp.MustCompile(`^([^<].*)\((\d{1,9})\): (.+)$`)

// parseFrame reads a name of the form "pkg/file.py(23): forward". Frames without a file to open have no place.
func parseFrame(name string) (result.SourceLine, bool) {
	if !strings.Contains(name, "): ") {
		return result.SourceLine{}, false
	}
	match := frameName.FindStringSubmatch(name)
	if match == nil {
		return result.SourceLine{}, false
	}
	line, _ := strconv.Atoi(match[2])
	return result.SourceLine{File: match[1], Line: line, Function: match[3]}, true
}

// identities returns a function that gives a name the form it has in any trace. A frame goes by its file,
// its function and its order among the file's functions of that name, since edits move lines. A step goes by its position.
func (t *trace) identities() func(id int64) string {
	type function struct{ file, name string }
	type frame struct {
		id   int64
		line int
	}
	byFunction, known := map[function][]frame{}, map[int64]string{}
	position := t.stepPositions()
	for _, n := range t.names.list {
		if at, ok := parseFrame(n.text); ok {
			key := function{strings.ReplaceAll(at.File, `\`, "/"), at.Function}
			byFunction[key] = append(byFunction[key], frame{n.id, at.Line})
		} else if _, digits, _ := strings.Cut(n.text, "#"); n.types.has(kineto.Step) {
			if number, err := strconv.ParseInt(digits, 10, 64); err == nil && digits == label(number) {
				known[n.id] = "\x00" + strings.TrimSuffix(n.text, digits) + position(pack(number))
			}
		}
	}
	for key, frames := range byFunction {
		slices.SortFunc(frames, func(a, b frame) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.id, b.id)) })
		for order, f := range frames {
			known[f.id] = key.file + "\x00" + key.name + "\x00" + strconv.Itoa(order)
		}
	}
	return func(id int64) string { return cmp.Or(known[id], t.names.text(id)) }
}

// pathSeparator stands between the events of a call path.
const pathSeparator = " > "

// extendPath adds a name to the text of a path. One that grows too long loses its start to a hash of it,
// so that deep paths of long names stay distinct without taking memory by the square.
func extendPath(path, separator, name string) string {
	const longest = 16 << 10
	if path != "" {
		name = path + separator + name
	}
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("…%x…%s", kineto.TextID(name), strings.ToValidUTF8(name[len(name)-longest/2:], ""))
}

// linkFrame returns a source.Verb's Link for the first of these columns that ends in a frame.
func linkFrame(columns ...string) func(*result.Table, int) (result.SourceLine, bool) {
	return func(table *result.Table, row int) (result.SourceLine, bool) {
		for _, column := range columns {
			for _, name := range slices.Backward(strings.Split(text(table.Cell(row, column)), pathSeparator)) {
				if at, ok := parseFrame(name); ok {
					return at, true
				}
			}
		}
		return result.SourceLine{}, false
	}
}
