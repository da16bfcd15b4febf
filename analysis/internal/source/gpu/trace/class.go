package trace

import (
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// An event's built-in class is worked out when its file is read. The spec's classes override it, by the names of kernels.

// ClassNames lists every class. A class is its place in this list, which begins with tables.Classes.
func (t *Trace) ClassNames() []string {
	list := slices.Clone(tables.Classes)
	for _, class := range t.classes {
		if !slices.Contains(list, class.Name) {
			list = append(list, class.Name)
		}
	}
	return list
}

// ClassSQL is the expression for the class of a row of Events or Work.
func (t *Trace) ClassSQL() relation.SQL {
	var cases []relation.SQL
	for number, class := range t.ClassNames() {
		if names := t.namesInClass(class); len(names) > 0 {
			cases = append(cases, relation.Q("WHEN ? THEN ?", relation.In("name", names), number))
		}
	}
	if len(cases) == 0 {
		return relation.Q("builtin_class")
	}
	return relation.Q("CASE ? ELSE builtin_class END", relation.Join(" ", cases...))
}

// IsComm is the condition that a row of Events or Work is communication.
func (t *Trace) IsComm() relation.SQL {
	builtin := relation.Q("builtin_class = ?", tables.CommClass)
	if names := t.namesInClass(tables.Classes[tables.CommClass]); len(names) > 0 {
		return relation.Q("(? OR ?)", builtin, relation.In("name", names))
	}
	return relation.Q("(?)", builtin)
}

// HasComm reports whether any event is communication.
func (t *Trace) HasComm() bool {
	return slices.ContainsFunc(t.Files, func(f *File) bool { return f.HasComm }) || len(t.namesInClass(tables.Classes[tables.CommClass])) > 0
}

// namesInClass returns the kernels that the spec puts in a class.
func (t *Trace) namesInClass(class string) []int64 {
	if len(t.classes) == 0 {
		return nil
	}
	return t.Names.IDs(func(n *Name) bool { return n.class == class })
}

// IsComm is Trace.IsComm for one event with this name.
func (n *Name) IsComm(builtin tables.Class) bool {
	return builtin == tables.CommClass || n.class == tables.Classes[tables.CommClass]
}
