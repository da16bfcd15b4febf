package trace

import (
	"context"
	"sync"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/store"
)

// A lazy is a value that is made when it is first needed. A failure, such as a cancellation, is not kept.
type lazy[T comparable] struct {
	mu    sync.Mutex
	value T
}

func (l *lazy[T]) get(build func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var zero T
	if l.value == zero {
		value, err := build()
		if err != nil {
			return zero, err
		}
		l.value = value
	}
	return l.value, nil
}

// loadedTables are the tables that a trace keeps in DuckDB, by a name for each.
type loadedTables struct {
	mu     sync.Mutex
	byName map[string]*lazy[*store.Table]
	kept   keptValues
}

// get returns the name in SQL of a table that is made when it is first needed.
func (l *loadedTables) get(name string, build func() (*store.Table, error)) (relation.SQL, error) {
	l.mu.Lock()
	if l.byName == nil {
		l.byName = map[string]*lazy[*store.Table]{}
	}
	if l.byName[name] == nil {
		l.byName[name] = &lazy[*store.Table]{}
	}
	slot := l.byName[name]
	l.mu.Unlock()
	table, err := slot.get(build)
	if err != nil {
		return relation.SQL{}, err
	}
	return table.Name(), nil
}

func (l *loadedTables) drop() {
	for _, slot := range l.byName {
		if slot.value != nil {
			slot.value.Drop()
		}
	}
}

// Table returns the name in SQL of a small table that lasts as long as the trace. Rows is called when it is first needed.
func (t *Trace) Table(ctx context.Context, name string, rows func() relation.Relation) (relation.SQL, error) {
	return t.loaded.get(name, func() (*store.Table, error) {
		table := rows()
		return t.Store.Load(ctx, table.Columns, table.Rows)
	})
}
