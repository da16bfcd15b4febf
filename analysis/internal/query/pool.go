package query

import (
	"slices"
	"sync"
	"sync/atomic"

	"veloq-lsp/analysis/internal/source"
)

// An openedTrace is what reading one state of a trace's files gave. All who open them share it.
type openedTrace struct {
	ref      TraceRef
	name     string // The reference, as a key.
	identity string // The files and their stamps.
	from     source.Source
	files    []source.File

	trace   source.Trace   // Nil if the files are at fault.
	problem source.Problem // Kept, so that a large broken file is not read again at each keystroke.
	damaged atomic.Bool    // Its cache files have been changed or deleted.

	// Guarded by tracePool.mu.
	holds  int
	closed bool
}

func (opened *openedTrace) paths() []string {
	paths := make([]string, len(opened.files))
	for i, file := range opened.files {
		paths[i] = file.Path
	}
	return paths
}

// A tracePool keeps a trace open while it is held, and the latest few after that.
type tracePool struct {
	maxIdle int
	closing func(*openedTrace)

	mu      sync.Mutex
	current map[string]*openedTrace // By name: the opened trace that the next Open may share.
	idle    []*openedTrace          // Those of current without a hold, the longest idle first.
}

// find returns the current opened trace of these files, without a hold, or nil.
func (p *tracePool) find(name, identity string) *openedTrace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if opened := p.current[name]; opened != nil && opened.identity == identity {
		return opened
	}
	return nil
}

// add makes the trace the current opened trace of its name. It is idle until someone holds it.
func (p *tracePool) add(opened *openedTrace) {
	p.change(func() []*openedTrace {
		earlier := p.current[opened.name]
		p.current[opened.name], p.idle = opened, append(p.idle, opened)
		return []*openedTrace{earlier}
	})
}

// hold keeps the trace open until release. It fails if the trace has been closed.
func (p *tracePool) hold(opened *openedTrace) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !opened.closed {
		opened.holds++
		p.removeIdle(opened)
	}
	return !opened.closed
}

func (p *tracePool) release(opened *openedTrace) {
	p.change(func() []*openedTrace {
		if opened.holds--; opened.holds == 0 && p.current[opened.name] == opened {
			p.idle = append(p.idle, opened)
			return nil
		}
		return []*openedTrace{opened}
	})
}

// invalidate sees to it that the trace is not shared again.
func (p *tracePool) invalidate(opened *openedTrace) {
	p.change(func() []*openedTrace {
		if p.current[opened.name] == opened {
			delete(p.current, opened.name)
		}
		return []*openedTrace{opened}
	})
}

func (p *tracePool) invalidateAll() {
	p.change(func() []*openedTrace {
		clear(p.current)
		return slices.Clone(p.idle)
	})
}

func (p *tracePool) removeIdle(opened *openedTrace) {
	p.idle = slices.DeleteFunc(p.idle, func(other *openedTrace) bool { return other == opened })
}

// change calls edit under the lock, and then closes the traces that it returns unless they are held,
// and the idle ones that there is no room for.
func (p *tracePool) change(edit func() (unwanted []*openedTrace)) {
	var closing []*openedTrace
	drop := func(opened *openedTrace) {
		if opened != nil && opened.holds == 0 && !opened.closed {
			opened.closed, closing = true, append(closing, opened)
			p.removeIdle(opened)
		}
	}
	p.mu.Lock()
	for _, opened := range edit() {
		drop(opened)
	}
	for len(p.idle) > p.maxIdle {
		delete(p.current, p.idle[0].name)
		drop(p.idle[0])
	}
	p.mu.Unlock()
	for _, opened := range closing {
		p.closing(opened)
		if opened.trace != nil {
			opened.trace.Close()
		}
	}
}
