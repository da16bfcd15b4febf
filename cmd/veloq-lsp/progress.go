package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"veloq-lsp/diagnostics"
)

const (
	progressDelay    = 300 * time.Millisecond // Work that ends sooner shows nothing.
	progressInterval = 100 * time.Millisecond
)

// A progressLine shows the oldest running task on one line of a terminal, and leaves nothing behind.
type progressLine struct {
	out   io.Writer
	width int

	mu    sync.Mutex // Guards the rest, and writes to out.
	tasks []*task
	drawn bool
}

type task struct {
	title       string
	done, total int64
	timer       *time.Timer
}

// begin is an [analysis.Options] Progress function.
func (p *progressLine) begin(title string, _ func()) (report func(done, total int64), end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &task{title: diagnostics.Printable(title)}
	t.timer = time.AfterFunc(progressDelay, func() { p.tick(t) })
	p.tasks = append(p.tasks, t)

	report = func(done, total int64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		t.done, t.total = done, total
	}
	end = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		t.timer.Stop()
		p.tasks = slices.DeleteFunc(p.tasks, func(other *task) bool { return other == t })
		if p.drawn {
			fmt.Fprint(p.out, "\r"+ansi.EraseLineRight)
			p.drawn = false
		}
	}
	return report, end
}

func (p *progressLine) tick(t *task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	place := slices.Index(p.tasks, t)
	if place < 0 {
		return
	}
	t.timer.Reset(progressInterval)
	if place > 0 {
		return
	}
	state := " …"
	if t.done < t.total {
		state = fmt.Sprintf(" %d%%", 100*t.done/t.total)
	}
	// A line that wrapped could not be erased.
	fmt.Fprint(p.out, "\r"+ansi.Truncate(t.title, p.width-len(" 100% "), "…")+state+ansi.EraseLineRight)
	p.drawn = true
}
