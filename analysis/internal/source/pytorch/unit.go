package pytorch

import (
	"cmp"
	"fmt"

	"veloq-lsp/analysis/internal/source/pytorch/kineto"
)

// A unit is one device of one file.
type unit struct{ file, index int64 }

// unitKey names a device in a row's key.
func (t *trace) unitKey(file int64, u kineto.Unit) string {
	key := fmt.Sprintf("rank:%s|device:%s", label(pointed(u.Rank)), label(pointed(u.Device)))
	if u.Process != "" {
		key += "|process:" + u.Process
	}
	return key + t.fileKey(file)
}

// fileKey tells apart the rows of files that have one rank, or none.
func (t *trace) fileKey(file int64) string {
	if f := t.files[file]; f.suffix != "" && f.suffix != "@r"+label(pointed(f.Rank)) {
		return "|file:" + f.suffix[1:]
	}
	return ""
}

// unitIdentity names a device in any trace. The index of a rank's only device does not matter,
// since another run may have been given another GPU; nor does the number of the only rank.
func (q *question) unitIdentity(u kineto.Unit, alone bool) string {
	identity := u.Process
	if q.trace.multiRank() && !q.args.Has("rank") {
		identity += "|rank:" + label(pointed(u.Rank))
	}
	if !alone {
		identity += "|device:" + label(pointed(u.Device))
	}
	return identity
}

// workIdentity is the unitIdentity of a device that did work.
func (q *question) workIdentity(file int64, u kineto.Unit) string {
	return q.unitIdentity(u, len(q.trace.files[file].Units) == 1)
}

// compareUnits orders devices by file, rank and index.
func (t *trace) compareUnits(a, b unit) int {
	rank := func(u unit) int64 { return integer(pointed(t.files[u.file].Units[u.index].Rank)) }
	return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.index, b.index))
}
