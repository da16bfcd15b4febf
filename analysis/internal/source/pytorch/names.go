package pytorch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

// names are the texts of all a trace's files. Filters are matched against them in Go,
// so that SQL compares only numbers, and are looked up last, for the rows that are shown.
type names struct {
	mu   sync.Mutex // Guards byID while the files load.
	byID map[int64]*name
	list []*name // By cost.
}

// A name is a text, and the events that it names.
type name struct {
	id    int64
	text  string
	types typeSet // Empty for a text that names no event.
	count int64
	total int64 // Without events of type other.
	comm  bool
	nests bool   // Device work can lie under two events of this name at once.
	class string // The user's class, if one matches.
}

func (n *names) load(dir string) error {
	rows, err := kineto.ReadNames(dir, n.hasAll)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, row := range rows {
		known := n.byID[row.ID]
		if known == nil {
			known = &name{id: row.ID, text: row.Text}
			n.byID[row.ID] = known
		}
		if typ := kineto.Type(row.Type); typ != kineto.NoEvent {
			known.types |= typesOf(typ)
			known.comm, known.nests = known.comm || row.Comm, known.nests || row.Nests
			if typ != kineto.Other {
				known.count, known.total = known.count+row.Count, known.total+row.Total
			}
		}
	}
	return err
}

func (n *names) hasAll(rows []kineto.NameRow) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !slices.ContainsFunc(rows, func(row kineto.NameRow) bool { return n.byID[row.ID] == nil })
}

// classify applies the user's classes to the kernels, once all files have loaded.
func (n *names) classify(classes []source.Class) {
	n.list = slices.SortedFunc(maps.Values(n.byID), func(a, b *name) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.text, b.text))
	})
	for _, name := range n.list {
		if !name.types.has(kineto.Kernel) {
			continue
		}
		at := slices.IndexFunc(classes, func(class source.Class) bool {
			return slices.ContainsFunc(class.Globs, func(glob string) bool { return source.MatchGlob(glob, name.text) })
		})
		if at >= 0 {
			name.class, name.comm = classes[at].Name, name.comm || classes[at].Name == commClass
		}
	}
}

// text returns the text with an id, or "" for none.
func (n *names) text(id int64) string {
	if name := n.byID[id]; name != nil {
		return name.text
	}
	return ""
}

// ids lists the names that pass a test.
func (n *names) ids(test func(*name) bool) []int64 {
	var ids []int64
	for _, name := range n.list {
		if test(name) {
			ids = append(ids, name.id)
		}
	}
	return ids
}

// among returns the condition that a column is one of ids.
func among(column string, ids []int64) store.SQL {
	const few = 5
	switch {
	case len(ids) == 0:
		return store.Q("false")
	case len(ids) > few: // Inside a larger expression DuckDB compares each row with each item of a list, but hashes a subquery.
		return store.Q("? IN (SELECT unnest([?]::BIGINT[]))", store.Q(column), ids)
	}
	return store.Q("? IN (?)", store.Q(column), ids)
}

// isComm is the condition that an event is communication.
func (t *trace) isComm() store.SQL {
	return among("name", t.names.ids(func(n *name) bool { return n.comm }))
}

// texts returns a table of id and text.
func (t *trace) texts(ctx context.Context) (store.SQL, error) {
	return t.table(ctx, &t.nameTable, append(integers("id"), store.Col("text", result.Text, "")), func() [][]any {
		rows := make([][]any, len(t.names.list))
		for i, name := range t.names.list {
			rows[i] = []any{name.id, name.text}
		}
		return rows
	})
}

func (n *name) isModule() bool { return strings.HasPrefix(n.text, modulePrefix) }
