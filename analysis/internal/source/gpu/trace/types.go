package trace

import (
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A TypeSet is a set of event types.
type TypeSet uint16

// The sets that have a meaning of their own.
const (
	AllTypes    TypeSet = 1<<tables.Other - 1
	DeviceTypes TypeSet = 1<<tables.Kernel | 1<<tables.Memcpy | 1<<tables.Memset
	// EnclosingTypes are the events that work can be said to be under.
	EnclosingTypes TypeSet = 1<<tables.Step | 1<<tables.Annotation | 1<<tables.Operator | 1<<tables.Python
	// AnyComm is in a selection that takes communication of any type.
	AnyComm TypeSet = 1 << tables.NoEvent
)

// TypesOf returns the set of some types.
func TypesOf(types ...tables.Type) (set TypeSet) {
	for _, typ := range types {
		set |= 1 << typ
	}
	return set
}

// Has reports whether a type is in the set.
func (s TypeSet) Has(typ tables.Type) bool { return s&(1<<typ) != 0 }

// Within reports whether all of the set is in another.
func (s TypeSet) Within(other TypeSet) bool { return s&^other == 0 }

// Test returns the condition that a column's type is in the set.
func (s TypeSet) Test(column string) relation.SQL {
	var types []int64
	for typ := range tables.NoEvent {
		if s.Has(typ) {
			types = append(types, int64(typ))
		}
	}
	// A range lets DuckDB pass over whole row groups.
	if n := len(types); n > 0 && types[n-1]-types[0] == int64(n-1) {
		return relation.Q("? BETWEEN ? AND ?", relation.Q(column), types[0], types[n-1])
	}
	return relation.In(column, types)
}

// Possible returns the types that a selection can yield.
func (s TypeSet) Possible() TypeSet {
	if s&AnyComm != 0 {
		return s&^AnyComm | AllTypes
	}
	return s
}

// typeTexts returns a text for each type, in order.
func typeTexts(text func(tables.Type) string) []string {
	texts := make([]string, tables.NoEvent)
	for typ := range tables.NoEvent {
		texts[typ] = text(typ)
	}
	return texts
}

// TypeNameSQL returns the expression for the name of the type in a column.
func TypeNameSQL(column string) relation.SQL {
	return relation.EnumText(relation.Q(column), typeTexts(tables.Type.String))
}
