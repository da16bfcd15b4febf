package trace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Names are the texts of all a trace's files. Filters are matched against them in Go,
// so that SQL compares only numbers, and are looked up last, for the rows that are shown.
type Names struct {
	mu    sync.Mutex // Guards byID and bytes while the files load.
	byID  map[int64]*Name
	bytes int64
	List  []*Name // By cost.
}

// A Name is a text, and the events that it names.
type Name struct {
	ID    int64
	Text  string
	Types TypeSet // Empty for a text that names no event.
	Count int64
	Total int64  // Without events of type other.
	Nests bool   // Device work can lie under two events of this name at once.
	class string // The user's class, if one matches.
}

// IsModule reports whether the name is that of a frame that calls a module.
func (n *Name) IsModule() bool { return strings.HasPrefix(n.Text, tables.ModulePrefix) }

// NewNames returns an empty set of names.
func NewNames() *Names { return &Names{byID: map[int64]*Name{}} }

// Load adds the names of the cache entry in dir. Several entries may load at once.
func (n *Names) Load(dir string) error {
	rows, err := tables.ReadNames(dir, n.hasAll)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, row := range rows {
		known := n.byID[row.ID]
		if known == nil {
			known = &Name{ID: row.ID, Text: row.Text}
			n.byID[row.ID] = known
			n.bytes += bytesPerName + 2*int64(len(row.Text)) // DuckDB gets a copy.
		}
		if typ := tables.Type(row.Type); typ != tables.NoEvent {
			known.Types |= TypesOf(typ)
			known.Nests = known.Nests || row.Nests
			if typ != tables.Other {
				known.Count, known.Total = known.Count+row.Count, known.Total+row.Total
			}
		}
	}
	return err
}

// bytesPerName is what a name takes beside its text.
const bytesPerName = 200

// Bytes returns about how much memory the names take.
func (n *Names) Bytes() int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.bytes
}

func (n *Names) hasAll(rows []tables.NameRow) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !slices.ContainsFunc(rows, func(row tables.NameRow) bool { return n.byID[row.ID] == nil })
}

// classify applies the user's classes to the kernels, once all files have loaded.
func (n *Names) classify(classes []source.Class) {
	n.List = slices.SortedFunc(maps.Values(n.byID), func(a, b *Name) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Text, b.Text))
	})
	for _, name := range n.List {
		if !name.Types.Has(tables.Kernel) {
			continue
		}
		at := slices.IndexFunc(classes, func(class source.Class) bool {
			return slices.ContainsFunc(class.Globs, func(glob string) bool { return source.MatchGlob(glob, name.Text) })
		})
		if at >= 0 {
			name.class = classes[at].Name
		}
	}
}

// Text returns the text with an id, or "" for none.
func (n *Names) Text(id int64) string {
	if name := n.byID[id]; name != nil {
		return name.Text
	}
	return ""
}

// IDs lists the names that pass a test.
func (n *Names) IDs(test func(*Name) bool) []int64 {
	var ids []int64
	for _, name := range n.List {
		if test(name) {
			ids = append(ids, name.ID)
		}
	}
	return ids
}

// Any reports whether some name passes a test.
func (n *Names) Any(test func(*Name) bool) bool { return slices.ContainsFunc(n.List, test) }

// NameFields are the columns of the table that Texts returns.
var NameFields = relation.Fields[*Name]{
	relation.Integer("id", func(n *Name) any { return n.ID }),
	relation.Text("text", func(n *Name) any { return n.Text }),
}

// Texts returns a table of NameFields.
func (t *Trace) Texts(ctx context.Context) (relation.SQL, error) {
	return t.Table(ctx, "texts", func() relation.Relation { return NameFields.Tabulate(t.Names.List) })
}
