package evidence

import (
	"iter"
	"maps"
	"slices"
)

// A set remembers what it has been shown.
type set[T comparable] map[T]bool

// again adds an item, and reports whether it was there already.
func (s set[T]) again(item T) bool {
	was := s[item]
	s[item] = true
	return was
}

// pointers yields a slice's items in place, since records are large.
func pointers[T any](items []T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range items {
			if !yield(&items[i]) {
				return
			}
		}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// entry returns the value of a key, which it adds if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
