package scan

import (
	"bytes"
	"regexp"
)

// A state is where in a file a stretch begins.
type state uint8

const (
	atStart       state = iota
	firstProperty       // After the root's brace.
	nextProperty        // After a property's value.
	firstElement        // After the bracket of traceEvents.
	nextElement         // After an element and its comma.
	afterBracket        // The file ends with the bracket of traceEvents, as only a bare array should.
	afterRoot
	notJSON
)

// A property is a top-level key, traceEvents included.
type property struct {
	key   string
	value any // Nil if it is too large to keep.
}

// maxProperty is the size of the largest top-level value that is kept.
const maxProperty = 1 << 20

// eventsKey holds a trace's events. A bare array counts as its value.
const eventsKey = "traceEvents"

// parse reads as many whole elements and properties as text holds, starting in the given state.
// Unless text is the file's last, what it leaves must be offered again with more behind it.
func (p *parser) parse(b *Batch, text []byte, offset int64, from state, final bool) {
	*b = Batch{Entries: b.Entries[:0], Table: p.table, start: offset, next: from, final: final, counts: b.counts}
	for _, counts := range b.counts {
		clear(counts)
	}
	p.cursor = cursor{text: text, decoded: p.decoded}
	done := 0
	for whole := true; whole; {
		p.peek()
		if done = p.pos; p.atEnd() {
			break
		}
		p.repairs = 0
		switch b.next {
		case atStart:
			whole = p.root(b)
		case firstProperty, nextProperty:
			whole = p.property(b)
		case firstElement, nextElement:
			whole = p.listItem(b)
		case afterBracket, afterRoot, notJSON:
			whole = false
		}
		if whole && p.repairs != 0 {
			b.repairs.note(p.repairs, offset+int64(done))
		}
	}
	b.end, b.Symbols = offset+int64(done), p.symbols.texts
}

func (p *parser) root(b *Batch) bool {
	const byteOrderMark = "\uFEFF"
	switch rest := p.text[p.pos:]; {
	case rest[0] == '{':
		b.next = firstProperty
	case rest[0] == '[':
		b.properties, b.next, b.bare = append(b.properties, property{key: eventsKey}), firstElement, true
	case bytes.HasPrefix(rest, []byte(byteOrderMark)):
		p.pos += len(byteOrderMark) - 1
	case len(rest) < len(byteOrderMark) && !b.final:
		return false
	default:
		b.next = notJSON
		return false
	}
	p.pos++
	return true
}

var nextPropertyStart = regexp.MustCompile(`,\s*"[\w .-]+"\s*:|"traceEvents"\s*:\s*\[|` + eventStart)

// property reads one top-level key and its value, but of traceEvents only the bracket.
func (p *parser) property(b *Batch) bool {
	start := p.pos
	more, ok := p.more(b.next == firstProperty, '}')
	if ok && !more {
		if p.peek(); p.atEnd() && b.final {
			b.next = afterRoot
			return true
		}
	} else if ok && p.propertyValue(b) {
		return true
	}
	if p.atEnd() && !b.final {
		return false
	}

	// Lose this value alone. The search starts early, since stray quotes may have hidden the next key.
	p.repairs = 1 << BrokenProperty
	for from := start + 1; ; from++ {
		found := nextPropertyStart.FindIndex(p.text[from:])
		if found == nil {
			break
		}
		switch from += found[0]; p.text[from] {
		case ',':
			p.pos, b.next = from, nextProperty
			return true
		case '"':
			p.pos, b.next = from, firstProperty
			return true
		}
		_, isEvent, end := p.probe(from)
		if end == len(p.text) && !b.final {
			return false
		}
		if isEvent { // Damage ended the list too early.
			p.pos, p.repairs, b.next = from, 1<<BrokenEvent, nextElement
			return true
		}
	}
	if b.final && bytes.HasSuffix(bytes.TrimSpace(p.text[start:]), []byte("}")) {
		p.pos, b.next = len(p.text), afterRoot
		return true
	}
	return false
}

func (p *parser) propertyValue(b *Batch) bool {
	key, ok := p.key()
	if !ok {
		return false
	}
	found := property{key: string(key)}
	if found.key == eventsKey && p.peek() == '[' {
		p.pos++
		b.properties, b.next = append(b.properties, found), firstElement
		return true
	}
	start := p.pos
	if kind, _ := p.value(inObject, 1); kind == invalidToken || p.peek() != ',' && p.peek() != '}' {
		return false
	}
	if p.pos-start <= maxProperty {
		p.pos = start
		found.value, _ = p.tree(inObject, 1)
	}
	switch found.key {
	case "ph", "ts": // An event outside the list: damage ended the list too early.
		p.repairs.add(BrokenEvent)
	case eventsKey:
	default:
		b.properties = append(b.properties, found)
	}
	b.next = nextProperty
	return true
}
