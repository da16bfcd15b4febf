package trace

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Labels turn the numbers of axes into texts. They are for one goroutine.
type Labels struct {
	trace *Trace
	paths *Paths // Nil unless an axis needs them.
	name  func(id int64) string
	step  func(tables.Packed) string
	run   func(*Run) string

	stacks map[*Path]string
}

// Labels returns the labels of some axes, as people read them.
func (t *Trace) Labels(axes []Axis) (l *Labels, err error) {
	l = &Labels{trace: t, name: t.Names.Text, step: tables.Packed.String, run: func(run *Run) string { return run.Name }, stacks: map[*Path]string{}}
	if slices.ContainsFunc(axes, func(a Axis) bool { return a.Name == "python-path" }) {
		l.paths, err = t.Paths()
	}
	return l, err
}

// ForBaseline returns labels for the same axes that are the same in another trace of the same program.
func (l *Labels) ForBaseline() *Labels {
	return &Labels{
		trace: l.trace, paths: l.paths, name: l.trace.Identities(), step: l.trace.StepPositions(), stacks: map[*Path]string{},
		run: func(*Run) string { return "" }, // Each run is compared with the baseline as a whole.
	}
}

// Of returns the text of a number on an axis.
func (l *Labels) Of(axis Axis, number int64) string { return cmp.Or(axis.text(l, number), "none") }

// stack returns the names of a stack's frames. Stacks share their outer frames, so each is written once.
func (l *Labels) stack(p *Path) string {
	written, ok := l.stacks[p]
	if !ok && p.Outer != nil {
		written = tables.ExtendPath(l.stack(p.Outer), PathSeparator, l.name(p.Name))
		l.stacks[p] = written
	}
	return written
}
