package ingest

import (
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A signature is an index of a recording's signatures; 0 is the one without arguments.
type signature int32

type signatureArgs = [tables.ArgCount]Text

// signatures holds each distinct set of arguments once.
type signatures struct {
	list      []signatureArgs // From signature 1.
	byArgs    map[signatureArgs]signature
	inherited map[inheritance]signature
}

// An argRange is the arguments from first to last, which pass from one event to another together.
type argRange struct{ first, last tables.Arg }

var (
	operatorArgs   = argRange{tables.ArgShapes, tables.ArgScalars}
	collectiveArgs = argRange{tables.ArgCollective, tables.ArgElementType}
)

type inheritance struct {
	own, outer signature
	args       argRange
}

func (s *signatures) intern(args *signatureArgs) signature {
	if *args == (signatureArgs{}) {
		return 0
	}
	if s.byArgs == nil {
		s.byArgs, s.inherited = map[signatureArgs]signature{}, map[inheritance]signature{}
	}
	found, ok := s.byArgs[*args]
	if !ok {
		s.list = append(s.list, *args)
		found = signature(len(s.list))
		s.byArgs[*args] = found
	}
	return found
}

// arg returns one argument of a signature.
func (s *signatures) arg(of signature, arg tables.Arg) Text {
	if of == 0 {
		return 0
	}
	return s.list[of-1][arg]
}

// inherit returns own, with those of some arguments that it lacks taken from outer.
func (s *signatures) inherit(own, outer signature, args argRange) signature {
	if outer == 0 {
		return own
	}
	key := inheritance{own, outer, args}
	found, ok := s.inherited[key]
	if !ok {
		var joined signatureArgs
		for arg := range tables.ArgCount {
			joined[arg] = s.arg(own, arg)
			if joined[arg] == 0 && args.first <= arg && arg <= args.last {
				joined[arg] = s.arg(outer, arg)
			}
		}
		found = s.intern(&joined)
		s.inherited[key] = found
	}
	return found
}

// signatureIDs returns the id of each signature. It is a hash of its arguments, so that ranks agree on it.
func (r *recording) signatureIDs() []int64 {
	ids := make([]int64, 1, 1+len(r.signatures.list))
	for _, args := range r.signatures.list {
		var hash uint64
		for _, text := range args {
			hash = mix(hash ^ uint64(r.texts.at(text).id))
		}
		ids = append(ids, int64(hash>>1|1))
	}
	return ids
}

func (r *recording) signatureRows(ids []int64) (rows []tables.SignatureRow) {
	for i, args := range r.signatures.list {
		for arg, text := range args {
			if text != 0 {
				rows = append(rows, tables.SignatureRow{ID: ids[i+1], Arg: int32(arg), Text: r.texts.at(text).text})
			}
		}
	}
	return rows
}
