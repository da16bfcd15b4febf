package ingest

import (
	"regexp"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A classifier gives events their classes. It reads each name once.
type classifier struct {
	*recording
	byName map[Text]tables.Class
	copies map[Text]bool
}

// classify gives each event its class. Device work must have been linked to its launch calls.
// Operators are classed like kernels, so that the classes serve on a CPU too.
func (r *recording) classify() {
	c := classifier{r, map[Text]tables.Class{}, map[Text]bool{}}
	for i := range r.events.count {
		switch e := r.at(i); {
		case r.texts.at(e.name).comm:
			e.class = tables.CommClass
		case e.typ.OnDevice():
			e.class = c.ofWork(e)
		case e.typ == tables.Operator && c.ofName(e.name) != tables.CommClass: // One such as AllGatherBackward only wraps a collective call.
			e.class = c.ofName(e.name)
		}
		if r.at(i).class == tables.CommClass && r.at(i).typ != tables.Other {
			r.meta.HasComm = true
		}
	}
}

func (c *classifier) ofName(name Text) tables.Class {
	class, ok := c.byName[name]
	if !ok {
		class = classOfName(c.texts.at(name).text)
		c.byName[name] = class
	}
	return class
}

func (c *classifier) ofWork(e *event) tables.Class {
	if e.class == tables.CommClass {
		return e.class // It carries a collective's arguments.
	}
	if e.typ != tables.Kernel {
		return tables.MemoryClass
	}
	operator := c.ancestor(e.parent, func(outer *event) bool { return outer.typ == tables.Operator })
	if c.enclosingCall(e) != none && !c.isCopy(e.name) && (operator == none || !c.isCopy(c.at(operator).name)) {
		return tables.CommClass
	}
	if operator == none {
		return c.ofName(e.name)
	}
	return classUnderOperator(c.ofName(e.name), c.ofName(c.at(operator).name))
}

var copyWords = regexp.MustCompile("copy|memcpy|memset|fill|_cast|_aten_(to|cat|clone|contiguous|zero)_")

// isCopy reports whether a kernel or an operator only copies or casts. A collective call does that to pack its tensors.
func (c *classifier) isCopy(name Text) bool {
	copies, ok := c.copies[name]
	if !ok {
		text := c.texts.at(name).text
		copies = copyWords.MatchString(words(text[:min(len(text), 2048)]))
		c.copies[name] = copies
	}
	return copies
}
