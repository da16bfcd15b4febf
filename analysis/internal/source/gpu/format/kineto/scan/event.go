package scan

import (
	"bytes"
	"encoding/json"
	"hash/fnv"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A parser turns stretches of a file into batches. Each goroutine has its own.
type parser struct {
	cursor
	table     int
	symbols   symbols
	eventKeys keys
	argKeys   keys

	// What the element being read adds to the survey, if it proves to be whole.
	phase, category Symbol
	seenArgs        []Symbol
	timed           bool
}

func newParser(table int) *parser {
	p := &parser{table: table, symbols: newSymbols(), eventKeys: eventKeys()}
	p.argKeys = argumentKeys(&p.symbols)
	return p
}

// element reads one element of traceEvents into e.
func (p *parser) element(e *Entry) bool {
	*e = Entry{}
	p.repairs, p.seenArgs, p.timed = 0, p.seenArgs[:0], false
	if p.text[p.pos] != '{' {
		p.phase, p.category = nonObjectSymbol, nonObjectSymbol
		kind, _ := p.value(inArray, 1)
		return kind != invalidToken
	}
	p.phase, p.category = missingSymbol, missingSymbol
	p.pos++
	for key, ok := p.nextKey(&p.eventKeys, &p.eventKeys.start); ok; key, ok = p.nextKey(&p.eventKeys, key) {
		if key == nil {
			return true
		}
		if !p.field(e, key) {
			break
		}
	}
	return false
}

// field reads the value of one of an event's keys.
func (p *parser) field(e *Entry, key *key) (ok bool) {
	var found label
	switch key.field {
	case phaseField:
		found, ok = p.label(key)
		e.Phase, p.phase = found.symbol, found.surveyed
	case categoryField:
		found, ok = p.label(key)
		e.Category, p.category = found.symbol, found.surveyed
	case pidField:
		found, ok = p.label(key)
		e.PID = found.symbol
	case tidField:
		found, ok = p.label(key)
		e.TID = found.symbol
	case startField:
		e.Start, p.timed, ok = p.time()
	case durationField:
		e.Duration, _, ok = p.time()
	case argsField:
		if p.peek() == '{' {
			return p.args(e)
		}
		fallthrough
	default:
		kind, text := p.value(inEvent, 1)
		switch ok = kind != invalidToken; {
		case key.field == nameField && kind.scalar():
			e.Name = p.symbols.internName(text)
		case key.field == nameField:
			e.Name = 0
		case key.field == idField && kind.scalar():
			e.FlowID, e.HasFlowID = flowID(text), true
		case key.field == id2Field && kind == objectToken && !e.HasFlowID:
			e.FlowID, e.HasFlowID = scopedFlowID(text)
		}
	}
	return ok
}

// A label is the value of a key that has only a few, such as a category.
type label struct {
	symbol   Symbol // 0 unless it is a scalar.
	surveyed Symbol // What the survey counts.
}

// label reads a value, which is mostly one that the key has had before.
func (p *parser) label(key *key) (found label, ok bool) {
	start := p.pos
	if known := key.labels.match(p.text[start:]); known != nil && !p.lenient {
		p.pos += len(known.text) - 1
		return known.meaning, true
	}
	kind, text := p.value(inEvent, 1)
	found.surveyed = nonStringSymbol
	if !kind.scalar() {
		return found, kind != invalidToken
	}
	if found.symbol = p.symbols.intern(text); kind == stringToken {
		found.surveyed = found.symbol
	}
	if p.repairs == 0 && !p.lenient && !p.atEnd() {
		key.labels.remember(p.text[start:p.pos+1], found) // The byte after the value shows that it ends there.
	}
	return found, true
}

// time reads a number of microseconds, which some exporters write as a string. Another value is read, but not known.
func (p *parser) time() (ns int64, known, ok bool) {
	if ns, ok = p.plainNumber(nanosecondShift); ok {
		return ns, true, true
	}
	kind, text := p.value(inEvent, 1)
	if kind == stringToken {
		if text = bytes.TrimSpace(text); len(text) > 0 && numberEnd(text, 0) == len(text) {
			kind = numberToken
		}
	}
	if kind != numberToken {
		return 0, false, kind != invalidToken
	}
	return nanoseconds(text), true, true
}

func (p *parser) args(e *Entry) bool {
	p.pos++
	for key, ok := p.nextKey(&p.argKeys, &p.argKeys.start); ok; key, ok = p.nextKey(&p.argKeys, key) {
		if key == nil {
			return true
		}
		p.seenArgs = append(p.seenArgs, key.symbol)
		if key.field != textField {
			if number, ok := p.plainNumber(0); ok {
				e.setInt(key, number)
				continue
			}
		}
		kind, text := p.value(inObject, 2)
		switch {
		case kind == invalidToken:
			return false
		case key.field == intField && (kind == numberToken || kind == stringToken && isInteger(text)): // Tools that rewrite a trace may quote its ids.
			e.setInt(key, Integer(text))
		case key.field != textField || kind == nullToken || kind == objectToken || !key.outranks(e.textSpelling[key.arg]):
		case kind != arrayToken:
			e.Texts[key.arg], e.textSpelling[key.arg] = p.symbols.intern(text), key.spelling
		case key.arg < uint8(tables.ArgCount):
			e.Texts[key.arg], e.textSpelling[key.arg] = p.symbols.internArray(text), key.spelling
		}
	}
	return false
}

func isInteger(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("-"))
	return len(digits) > 0 && skipDigits(digits, 0) == len(digits)
}

// setInt keeps a number, if its key is the best spelling so far of an integer argument.
func (e *Entry) setInt(key *key, number int64) {
	if key.field == intField && key.outranks(e.intSpelling[key.arg]) {
		e.ints[key.arg], e.intSpelling[key.arg] = number, key.spelling
	}
}

func (k *key) outranks(spelling uint8) bool { return spelling == 0 || k.spelling <= spelling }

func flowID(text []byte) int64 {
	if 0 < len(text) && len(text) < 19 && skipDigits(text, 0) == len(text) {
		var id int64
		for _, digit := range text {
			id = id*10 + int64(digit-'0')
		}
		return id
	}
	hash := fnv.New64a()
	hash.Write(text)
	return int64(hash.Sum64())
}

func scopedFlowID(object []byte) (int64, bool) {
	scopes, _ := Decode(object)
	for _, scope := range []string{"global", "local"} {
		switch id := scopes[scope].(type) {
		case string:
			return flowID([]byte(id)), true
		case json.Number:
			return flowID([]byte(id)), true
		}
	}
	return 0, false
}
