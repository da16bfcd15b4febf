package scan

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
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
		if !p.field(e, key.field) {
			break
		}
	}
	return false
}

func (p *parser) field(e *Entry, field field) bool {
	if field == argsField && p.peek() == '{' {
		return p.args(e)
	}
	kind, text := p.value(inEvent, 1)
	scalar := kind == stringToken || kind == numberToken || kind == booleanToken
	switch field {
	case phaseField:
		e.Phase, p.phase = p.label(kind, text)
	case categoryField:
		e.Category, p.category = p.label(kind, text)
	case pidField:
		e.PID, _ = p.label(kind, text)
	case tidField:
		e.TID, _ = p.label(kind, text)
	case nameField:
		if e.Name = 0; scalar {
			e.Name = p.symbols.internName(text)
		}
	case startField:
		e.Start, p.timed = microseconds(kind, text)
	case durationField:
		e.Duration, _ = microseconds(kind, text)
	case idField:
		if scalar {
			e.FlowID, e.HasFlowID = flowID(text), true
		}
	case id2Field:
		if kind == objectToken && !e.HasFlowID {
			e.FlowID, e.HasFlowID = scopedFlowID(text)
		}
	}
	return kind != invalidToken
}

// label returns the symbol of a scalar, and the one that the survey counts.
func (p *parser) label(kind token, text []byte) (symbol, surveyed Symbol) {
	switch kind {
	case stringToken:
		symbol = p.symbols.intern(text)
		return symbol, symbol
	case numberToken, booleanToken:
		symbol = p.symbols.intern(text)
	}
	return symbol, nonStringSymbol
}

func (p *parser) args(e *Entry) bool {
	p.pos++
	for key, ok := p.nextKey(&p.argKeys, &p.argKeys.start); ok; key, ok = p.nextKey(&p.argKeys, key) {
		if key == nil {
			return true
		}
		p.seenArgs = append(p.seenArgs, key.symbol)
		kind, text := p.value(inObject, 2)
		switch {
		case kind == invalidToken:
			return false
		case key.field == intField && kind == numberToken && key.outranks(e.intSpelling[key.arg]):
			e.ints[key.arg], e.intSpelling[key.arg] = Integer(text), key.spelling
		case key.field != textField || kind == nullToken || kind == objectToken || !key.outranks(e.textSpelling[key.arg]):
		case kind != arrayToken:
			e.Texts[key.arg], e.textSpelling[key.arg] = p.symbols.intern(text), key.spelling
		case Text(key.arg) == Shape:
			e.Texts[Shape], e.textSpelling[Shape] = p.symbols.internArray(text), key.spelling
		}
	}
	return false
}

func (k *key) outranks(spelling uint8) bool { return spelling == 0 || k.spelling <= spelling }

// microseconds converts a time, which some exporters write as a string.
func microseconds(kind token, text []byte) (int64, bool) {
	if kind == stringToken {
		if text = bytes.TrimSpace(text); len(text) > 0 && numberEnd(text, 0) == len(text) {
			kind = numberToken
		}
	}
	if kind != numberToken {
		return 0, false
	}
	return nanoseconds(text), true
}

func flowID(text []byte) int64 {
	if 0 < len(text) && len(text) < 19 && skipDigits(text, 0) == len(text) {
		return Integer(text)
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
