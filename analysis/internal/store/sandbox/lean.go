package sandbox

import (
	"cmp"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/relation"
)

// A LeanView is a view without some costly columns. DuckDB makes a view's joins even if nothing reads what they bring,
// so a statement that cannot read those columns gets this form instead.
type LeanView struct {
	Select  relation.SQL
	LeftOut []string // The names of the columns, in lower case.
}

type sentLeanView struct {
	Text    string
	LeftOut []string
}

// mentions are the ways in which a statement reaches columns.
type mentions struct {
	names   map[string]bool // Every text of its parse tree, which includes each name that it uses.
	columns map[string]bool // The names that it uses as columns.
	tables  map[string]bool // The names that it gives to sources of rows.
	unnamed bool            // It takes columns without naming them: by a star, by position, or by a pivot or a natural join.
}

func mentionsIn(tree any) *mentions {
	m := &mentions{names: map[string]bool{}, columns: map[string]bool{}, tables: map[string]bool{}}
	m.add(tree)
	return m
}

func (m *mentions) add(value any) {
	switch value := value.(type) {
	case string:
		m.names[foldName(value)] = true
	case []any:
		for _, item := range value {
			m.add(item)
		}
	case treeNode:
		renamed, _ := value["column_name_alias"].([]any)
		m.unnamed = m.unnamed || len(renamed) > 0 || value["ref_type"] == "NATURAL" ||
			slices.Contains([]string{"STAR", "POSITIONAL_REFERENCE", "PIVOT"}, textOf(value, "type"))
		if value["type"] == "BASE_TABLE" {
			m.tables[foldName(cmp.Or(textOf(value, "alias"), textOf(value, "table_name")))] = true
		}
		if parts, _ := value["column_names"].([]any); len(parts) > 0 {
			m.columns[foldName(fmt.Sprint(parts[len(parts)-1]))] = true
		}
		for _, item := range value {
			m.add(item)
		}
	}
}

// mayRead reports whether the statement could read one of some columns.
func (m *mentions) mayRead(columns []string) bool {
	for table := range m.tables {
		if m.columns[table] { // A table's name stands for its whole row.
			return true
		}
	}
	return m.unnamed || slices.ContainsFunc(columns, func(column string) bool { return m.names[column] })
}
