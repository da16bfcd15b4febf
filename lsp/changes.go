package lsp

import (
	"maps"
	"slices"
	"sync"
)

// changes collects the files that have a new snapshot, and wakes those who wait for one.
type changes struct {
	mu    sync.Mutex
	paths map[string]bool
	wake  chan struct{}
}

func newChanges() *changes { return &changes{paths: map[string]bool{}, wake: make(chan struct{})} }

// add never blocks.
func (c *changes) add(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.paths[path] = true
	close(c.wake)
	c.wake = make(chan struct{})
}

// next returns a channel that the next add closes.
func (c *changes) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wake
}

// take returns the paths added since it was last called.
func (c *changes) take() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	paths := slices.Sorted(maps.Keys(c.paths))
	clear(c.paths)
	return paths
}
