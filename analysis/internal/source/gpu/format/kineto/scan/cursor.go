package scan

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxDepth bounds the nesting of values, and so the stack. Real traces reach about six.
const maxDepth = 200

// A cursor reads JSON values, and the near-JSON that Kineto writes, from a buffer.
// Its methods return false for text they cannot read; if pos is then at the end, more text might help.
type cursor struct {
	text    []byte
	pos     int
	repairs repairSet
	// lenient lets a string run on past quotes that cannot be its end. It is for a second attempt,
	// with text cut to one event, since a string that lacks its closing quote would swallow the next.
	lenient bool
	decoded []byte // Holds the last string that needed decoding.
}

// A place is where a value stands, which tells what may follow it.
type place uint8

const (
	inEvent place = iota
	inObject
	inArray
)

// peek skips white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	for text, i := c.text, c.pos; i < len(text); i++ {
		if b := text[i]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			c.pos = i
			return b
		}
	}
	c.pos = len(c.text)
	return 0
}

func (c *cursor) atEnd() bool { return c.pos >= len(c.text) }

// more moves to the next member of an object or array, or else past its closing byte.
func (c *cursor) more(first bool, closing byte) (more, ok bool) {
	commas := 0
	for ; c.peek() == ','; c.pos++ {
		commas++
	}
	more = c.peek() != closing
	wanted := 0
	if more && !first {
		wanted = 1
	}
	if commas < wanted || c.atEnd() {
		return false, false
	}
	if commas > wanted {
		c.repairs.add(StrayComma)
	}
	if !more {
		c.pos++
	}
	return more, true
}

// key reads a key and its colon. The result is valid until the next string is read.
func (c *cursor) key() ([]byte, bool) {
	if c.peek() != '"' {
		return nil, false
	}
	key, ok := c.strictString()
	if !ok || c.peek() != ':' {
		return nil, false
	}
	c.pos++
	return key, true
}

// A token is the kind of a value.
type token uint8

const (
	invalidToken token = iota
	nullToken
	booleanToken
	numberToken
	stringToken
	arrayToken
	objectToken
)

func (t token) scalar() bool { return t == stringToken || t == numberToken || t == booleanToken }

// value reads any value. It returns a string's content, and the source text of anything else.
func (c *cursor) value(at place, depth int) (token, []byte) {
	first := c.peek()
	start, kind := c.pos, invalidToken
	switch first {
	case '"':
		if content, ok := c.string(at); ok {
			return stringToken, content
		}
	case '[':
		if c.members(']', depth, nil) {
			kind = arrayToken
		}
	case '{':
		if c.members('}', depth, nil) {
			kind = objectToken
		}
	case ',', '}':
		if at != inArray {
			c.repairs.add(MissingValue)
			kind = nullToken
		}
	default:
		if end := numberEnd(c.text, start); end > start && end < len(c.text) && endsWord[c.text[end]] {
			c.pos = end
			return numberToken, c.text[start:end]
		}
		kind = c.word()
	}
	return kind, c.text[start:c.pos]
}

var endsWord = [256]bool{',': true, '}': true, ']': true, ' ': true, '\n': true, '\r': true, '\t': true}

func (c *cursor) word() token {
	start := c.pos
	for !c.atEnd() && !endsWord[c.text[c.pos]] {
		c.pos++
	}
	word := c.text[start:c.pos]
	switch {
	case c.atEnd():
		return invalidToken
	case string(word) == "null":
		return nullToken
	case string(word) == "true" || string(word) == "false":
		return booleanToken
	}
	switch strings.ToLower(string(bytes.TrimLeft(word, "+-"))) {
	case "inf", "infinity", "nan", "nan(ind)", "n/a":
		c.repairs.add(BareWord)
		return nullToken
	}
	return invalidToken
}

// members reads an object or array. If visit is not nil, it reads each member's value.
func (c *cursor) members(closing byte, depth int, visit func(key string, at place) bool) bool {
	if depth >= maxDepth {
		return false
	}
	c.pos++
	for first := true; ; first = false {
		more, ok := c.more(first, closing)
		if !more {
			return ok
		}
		var key []byte
		at := inArray
		if closing == '}' {
			if key, ok = c.key(); !ok {
				return false
			}
			if at = inObject; depth == 0 {
				at = inEvent
			}
		}
		if visit != nil {
			ok = visit(string(key), at)
		} else {
			kind, _ := c.value(at, depth+1)
			ok = kind != invalidToken
		}
		if !ok {
			return false
		}
	}
}

// tree reads any value into the types of encoding/json, with numbers as json.Number.
func (c *cursor) tree(at place, depth int) (any, bool) {
	switch c.peek() {
	case '{':
		object := map[string]any{}
		return object, c.members('}', depth, func(key string, at place) (ok bool) {
			object[key], ok = c.tree(at, depth+1)
			return ok
		})
	case '[':
		array := []any{}
		ok := c.members(']', depth, func(_ string, at place) bool {
			item, ok := c.tree(at, depth+1)
			array = append(array, item)
			return ok
		})
		return array, ok
	}
	switch kind, text := c.value(at, depth); kind {
	case stringToken:
		return string(text), true
	case booleanToken:
		return text[0] == 't', true
	case numberToken:
		if !json.Valid(text) { // Leading zeros.
			return string(text), true
		}
		return json.Number(text), true
	default:
		return nil, kind == nullToken
	}
}

// Decode returns the value of one event's text, repaired as it was when it was scanned.
func Decode(text []byte) (map[string]any, bool) {
	for _, lenient := range []bool{false, true} {
		c := cursor{text: text, lenient: lenient}
		value, ok := c.tree(inArray, 0)
		if object, isObject := value.(map[string]any); ok && isObject && c.atEnd() {
			return object, true
		}
	}
	return nil, false
}
