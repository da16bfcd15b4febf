package query

import (
	"slices"
	"sync"
	"sync/atomic"

	"veloq-lsp/analysis/internal/source"
)

// A load is what reading one state of a trace's files gave. All who open them share it.
type load struct {
	ref      TraceRef
	name     string // The reference, as a key.
	identity string // The files and their stamps.
	from     source.Source
	files    []source.File

	trace   source.Trace   // Nil if the files are at fault.
	fault   source.Problem // Kept, so that a large broken file is not read again at each keystroke.
	damaged atomic.Bool    // Its cache files have been changed or deleted.

	// Guarded by loads.mu.
	holds  int
	closed bool
}

func (l *load) paths() []string {
	paths := make([]string, len(l.files))
	for i, file := range l.files {
		paths[i] = file.Path
	}
	return paths
}

// loads keeps a trace open while it is held, and the latest few after that.
type loads struct {
	maxIdle int
	closing func(*load)

	mu      sync.Mutex
	current map[string]*load // By name: the load that the next Open may share.
	idle    []*load          // Those of current without a hold, the longest idle first.
}

// find returns the current load of these files, without a hold, or nil.
func (ls *loads) find(name, identity string) *load {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.current[name]; l != nil && l.identity == identity {
		return l
	}
	return nil
}

// add makes l the current load of its name. It is idle until someone holds it.
func (ls *loads) add(l *load) {
	ls.change(func() []*load {
		earlier := ls.current[l.name]
		ls.current[l.name], ls.idle = l, append(ls.idle, l)
		return []*load{earlier}
	})
}

// hold keeps l open until release. It fails if l has been closed.
func (ls *loads) hold(l *load) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if !l.closed {
		l.holds++
		ls.wake(l)
	}
	return !l.closed
}

func (ls *loads) release(l *load) {
	ls.change(func() []*load {
		if l.holds--; l.holds == 0 && ls.current[l.name] == l {
			ls.idle = append(ls.idle, l)
			return nil
		}
		return []*load{l}
	})
}

// retire sees to it that l is not shared again.
func (ls *loads) retire(l *load) {
	ls.change(func() []*load {
		if ls.current[l.name] == l {
			delete(ls.current, l.name)
		}
		return []*load{l}
	})
}

func (ls *loads) retireAll() {
	ls.change(func() []*load {
		clear(ls.current)
		return slices.Clone(ls.idle)
	})
}

func (ls *loads) wake(l *load) {
	ls.idle = slices.DeleteFunc(ls.idle, func(other *load) bool { return other == l })
}

// change calls edit under the lock, and then closes the loads that it returns unless they are held,
// and the idle ones that there is no room for.
func (ls *loads) change(edit func() (unwanted []*load)) {
	var closing []*load
	drop := func(l *load) {
		if l != nil && l.holds == 0 && !l.closed {
			l.closed, closing = true, append(closing, l)
			ls.wake(l)
		}
	}
	ls.mu.Lock()
	for _, l := range edit() {
		drop(l)
	}
	for len(ls.idle) > ls.maxIdle {
		delete(ls.current, ls.idle[0].name)
		drop(ls.idle[0])
	}
	ls.mu.Unlock()
	for _, l := range closing {
		ls.closing(l)
		if l.trace != nil {
			l.trace.Close()
		}
	}
}
