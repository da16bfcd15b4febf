package trace

import (
	"maps"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
)

// Signatures loads the signatures of all the trace's events by their ids, the first time that it is called.
// The caller must not change them.
func (t *Trace) Signatures() (map[int64]*tables.Signature, error) {
	all, err := t.signatures.get(func() (*map[int64]*tables.Signature, error) {
		all := map[int64]*tables.Signature{}
		for _, f := range t.FilesWithCapture() {
			own, err := tables.ReadSignatures(f.Entry.DirWith(tables.SignaturesFile))
			if err != nil {
				return nil, &store.Error{Phase: store.Opening, Err: err}
			}
			maps.Copy(all, own)
		}
		return &all, nil
	})
	if err != nil {
		return nil, err
	}
	return *all, nil
}

// StatedPeaks returns the peaks of its device that the user has stated, by their source.PeakKeys.
func (t *Trace) StatedPeaks() map[string]float64 { return t.request.Peaks }
