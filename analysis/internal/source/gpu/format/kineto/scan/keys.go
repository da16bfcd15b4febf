package scan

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

	successors expected[*key] // A nil key is the end of the object.
	labels     expected[label]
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
	if known := previous.successors.match(p.text[p.pos:]); known != nil {
		p.pos += len(known.text)
		return known.meaning, true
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
	if ok && p.repairs == 0 {
		previous.successors.remember(p.text[start:p.pos], next)
	}
	p.repairs |= earlier
	return next, ok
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
