package verbs

import (
	"fmt"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// deviceKey names a device in a row's key.
func deviceKey(d trace.Device) string {
	key := fmt.Sprintf("rank:%s|device:%s", d.Rank, d.ID)
	if d.Process != "" {
		key += "|process:" + d.Process
	}
	return key + fileKey(d.File)
}

// fileKey tells apart the rows of files that have one rank, or none.
func fileKey(f *trace.File) string {
	if f.Suffix != "" && f.Suffix != "@r"+f.Rank.String() {
		return "|file:" + f.Suffix[1:]
	}
	return ""
}

// deviceIdentity names a device in any trace. The index of a rank's only device does not matter,
// since another run may have been given another GPU; nor does the number of the only rank.
func (q *boundQuery) deviceIdentity(d tables.Device, alone bool) string {
	identity := d.Process
	if q.trace.MultiRank() && !q.filter.Rank.Present() {
		identity += "|rank:" + d.Rank.String()
	}
	if !alone {
		identity += "|device:" + d.ID.String()
	}
	return identity
}

// workIdentity is the deviceIdentity of a device that did work.
func (q *boundQuery) workIdentity(d trace.Device) string {
	return q.deviceIdentity(d.Device, len(d.File.Devices) == 1)
}
