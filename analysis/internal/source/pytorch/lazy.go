package pytorch

import (
	"context"
	"sync"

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

// table returns the name of a table that is loaded when it is first needed.
func (t *trace) table(ctx context.Context, l *lazy[*store.Table], columns []store.Column, rows func() [][]any) (store.SQL, error) {
	table, err := l.get(func() (*store.Table, error) { return t.store.Load(ctx, columns, rows()) })
	if err != nil {
		return store.SQL{}, err
	}
	return table.Name(), nil
}
