package scan

import (
	"encoding/binary"
	"math"
)

// A field is what the parser does with the value of a key.
type field uint8

const (
	ignoredField field = iota
	phaseField
	categoryField
	nameField
	pidField
	tidField
	startField
	durationField
	idField
	id2Field
	argsField
	intField
	textField
)

// A key is a key of events or of their args, with the keys that have been seen to follow it.
//
// A writer repeats a few layouts, so the bytes between one value and the next are nearly always
// ones that followed this key before. Comparing them replaces reading a comma, white space, a string
// and a colon, and looking the string up.
type key struct {
	field    field
	arg      uint8 // The Int or Text.
	spelling uint8
	symbol   Symbol

	successors []successor
	oldest     uint8

	last label
}

type successor struct {
	text string
	key  *key // Nil for the end of the object.
	// The text's signature is the words at 0 and at tailAt, under the mask.
	head, tail, mask uint64
	tailAt           int
}

func newSuccessor(text []byte, key *key) successor {
	signed := sign(text)
	if len(text) < 8 {
		return successor{string(text), key, signed.head, signed.head, 1<<(8*len(text)) - 1, 0}
	}
	return successor{string(text), key, signed.head, signed.tail, math.MaxUint64, len(text) - 8}
}

// begins reports whether text begins with the successor's. Within eight bytes of its end it may miss that.
func (s *successor) begins(text []byte) bool {
	return len(text) >= s.tailAt+8 &&
		binary.LittleEndian.Uint64(text)&s.mask == s.head && binary.LittleEndian.Uint64(text[s.tailAt:])&s.mask == s.tail &&
		(len(s.text) <= signedBytes || string(text[:len(s.text)]) == s.text)
}

// keys are the keys of one kind of object.
type keys struct {
	byName map[string]*key
	start  key // Stands before an object's first key.
}

// maxKeys bounds the distinct keys that are told apart, for files that put data in them.
const maxKeys = 4096

func eventKeys() keys {
	byName := map[string]*key{}
	for name, field := range map[string]field{
		"ph": phaseField, "cat": categoryField, "name": nameField, "pid": pidField, "tid": tidField,
		"ts": startField, "dur": durationField, "id": idField, "id2": id2Field, "args": argsField,
	} {
		byName[name] = &key{field: field}
	}
	return keys{byName: byName}
}

func argumentKeys(symbols *symbols) keys {
	byName := map[string]*key{}
	add := func(field field, spellings [][]string) {
		for arg, names := range spellings {
			for i, name := range names {
				byName[name] = &key{field: field, arg: uint8(arg), spelling: uint8(i + 1), symbol: symbols.intern([]byte(name))}
			}
		}
	}
	add(intField, intKeys[:])
	add(textField, textKeys[:])
	return keys{byName: byName}
}

// nextKey reads from the end of previous's value to the start of the next key's.
// At the end of the object it returns nil and true.
func (p *parser) nextKey(keys *keys, previous *key) (*key, bool) {
	rest := p.text[p.pos:]
	for i := range previous.successors {
		s := &previous.successors[i]
		if s.begins(rest) {
			p.pos += len(s.text)
			return s.key, true
		}
	}

	start, earlier := p.pos, p.repairs
	p.repairs = 0
	var next *key
	more, ok := p.more(previous == &keys.start, '}')
	if more {
		var name []byte
		if name, ok = p.key(); ok {
			next = keys.find(name, &p.symbols)
			p.peek()
		}
	}
	if ok && p.repairs == 0 && p.pos-start < 128 && len(rest) >= 8 {
		previous.remember(newSuccessor(p.text[start:p.pos], next))
	}
	p.repairs |= earlier
	return next, ok
}

func (k *key) remember(s successor) {
	const most = 6
	if len(k.successors) < most {
		k.successors = append(k.successors, s)
	} else {
		k.successors[k.oldest], k.oldest = s, (k.oldest+1)%most
	}
}

func (k *keys) find(name []byte, symbols *symbols) *key {
	found := k.byName[string(name)]
	if found == nil && len(k.byName) >= maxKeys {
		name = []byte("(other)")
		found = k.byName[string(name)]
	}
	if found == nil {
		found = &key{symbol: symbols.intern(name)}
		k.byName[string(name)] = found
	}
	return found
}
