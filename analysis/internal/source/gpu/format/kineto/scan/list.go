package scan

import (
	"regexp"
	"slices"
)

// listItem reads an element of traceEvents with the comma after it, or the end of the list.
func (p *parser) listItem(b *Batch) bool {
	start := p.pos
	switch p.text[start] {
	case ',':
		p.repairs.add(StrayComma)
		p.pos++
		return true
	case ']':
		if b.next == nextElement {
			p.repairs.add(StrayComma)
		}
		return p.endList(b)
	}

	if len(b.Entries) == cap(b.Entries) {
		b.Entries = slices.Grow(b.Entries, max(len(b.Entries), 1))
	}
	e := &b.Entries[:len(b.Entries)+1][len(b.Entries)]
	ok := p.element(e)
	end := p.pos
	if ok = ok && p.elementEnds(b); !ok && p.atEnd() && !b.final {
		return false
	}
	if !ok {
		limit, found := p.brokenEnd(b, start)
		if !found && !b.final {
			return false
		}
		if end, ok = p.reread(e, start, limit); !ok {
			p.pos, p.repairs = limit, 1<<BrokenEvent
			return found && p.separator(b)
		}
	}

	e.Offset, e.Length, e.Position = b.start+int64(start), int32(end-start), b.Elements
	if !p.separator(b) {
		return false
	}
	b.Elements++
	b.count(phases, p.phase)
	b.count(categories, p.category)
	for _, key := range p.seenArgs {
		b.count(argKeys, key)
	}
	if name := e.Texts[MetadataName]; name != 0 && p.symbols.texts[e.Name] == "process_name" {
		b.ProcessNames = append(b.ProcessNames, ProcessName{e.PID, name})
	}
	if p.timed {
		b.Entries = b.Entries[:len(b.Entries)+1]
	} else if p.symbols.texts[p.phase] == "X" {
		p.repairs.add(MissingTime)
	}
	return true
}

// elementEnds reports whether what follows the cursor can follow an element.
func (p *parser) elementEnds(b *Batch) bool {
	switch p.peek() {
	case ',', '{':
		return true
	case ']':
		after := p.cursor
		after.pos++
		if next := after.peek(); next == ',' || next == '}' || after.atEnd() && b.final {
			return true
		}
		p.pos = after.pos
		return false
	}
	return p.atEnd() && b.final
}

// separator reads what stands between an element and the next.
func (p *parser) separator(b *Batch) bool {
	switch p.peek() {
	case ']':
		return p.endList(b)
	case ',':
		p.pos++
	case '{':
		p.repairs.add(StrayComma)
	}
	b.next = nextElement
	return true
}

// endList reads the list's closing bracket.
func (p *parser) endList(b *Batch) bool {
	p.pos++
	switch p.peek(); {
	case !p.atEnd():
		b.next = nextProperty
	case b.final:
		b.next = afterBracket
	default:
		return false
	}
	return true
}

const eventStart = `\{\s*"(?:ph|name|cat|ts|pid|tid|dur|args|bp|id)"\s*:`

var (
	nextEventStart = regexp.MustCompile(`,\s*` + eventStart)
	eventsEnd      = regexp.MustCompile(`\}[\s,]*(\])\s*(,\s*"[^"]+"\s*:|\}?\s*$)`)
)

// brokenEnd returns where the unreadable element at start ends: at the comma before the next event,
// or else at the end of the list.
func (p *parser) brokenEnd(b *Batch, start int) (end int, found bool) {
	for from := start; ; {
		at := nextEventStart.FindIndex(p.text[from:])
		if at == nil {
			break
		}
		comma := from + at[0]
		whole, isEvent, next := p.probe(comma + 1)
		if next == len(p.text) && !b.final {
			return next, false
		}
		if isEvent || !whole { // The next event may be broken too.
			return comma, true
		}
		from = next
	}
	if at := eventsEnd.FindSubmatchIndex(p.text[start:]); at != nil && b.final {
		return start + at[2], true
	}
	return len(p.text), false
}

// probe tries the object at from, and returns how far it read. Names, arguments and deviceProperties
// have objects that begin as events do; an event has at least two of the keys ph, pid and ts.
func (p *parser) probe(from int) (whole, isEvent bool, end int) {
	c, telling := cursor{text: p.text, pos: from}, 0
	c.peek()
	whole = c.members('}', 0, func(key string, at place) bool {
		if key == "ph" || key == "pid" || key == "ts" {
			telling++
		}
		kind, _ := c.value(at, 1)
		return kind != invalidToken
	})
	return whole, whole && telling >= 2, c.pos
}

// reread reads the element in text[start:limit] again, allowing quotes inside its strings.
func (p *parser) reread(e *Entry, start, limit int) (end int, ok bool) {
	whole := p.text
	p.text, p.pos, p.lenient = whole[:limit], start, true
	ok = p.element(e) && p.timed
	end = p.pos
	for p.peek() == ',' {
		p.pos++
	}
	ok = ok && (p.atEnd() || p.peek() == ']')
	p.text, p.pos, p.lenient = whole, end, false
	return end, ok
}
