package advise

import (
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var pageableCopy = &Rule{
	Code: code("pageable-copy", "Large copies go through pageable host memory.",
		"Copies of 1 MiB or more, from or to memory that is not pinned, take at least 1% of the step. The driver stages such a copy through a buffer of its own, "+
			"and the host waits meanwhile. A copy from pinned memory is faster, and on a side stream it overlaps with compute. The gain is an upper bound.", `
loader = DataLoader(dataset, pin_memory=True, num_workers=8)
for batch in loader:
    batch = batch.to("cuda", non_blocking=True)
`),
	Unit: ofSteps, UpperBound: true, threshold: 1, find: findPageableCopy,
}

const largeCopy = 1 << 20

var (
	copyTypes = trace.TypesOf(tables.Memcpy)
	// NVIDIA's copies say what kind the host's memory is. ROCm's say only that it is the host's.
	namesMemoryKind = containsAny("Pageable", "Pinned")
	touchesHost     = containsAny("HtoD", "DtoH", "Host")
)

func findPageableCopy(r *rank) (pattern, error) {
	all := r.all(func(work dependency.Event) bool { return r.Type(work) == tables.Memcpy })
	if len(r.Named(all, copyTypes, namesMemoryKind)) == 0 && len(r.Named(all, copyTypes, touchesHost)) > 0 {
		return pattern{needs: NeedsMemoryKinds}, nil
	}
	copies := r.Named(all, copyTypes, dependency.IsPageable)
	column, err := r.Column("bytes", copies)
	if err != nil {
		return pattern{}, err
	}
	size := func(work dependency.Event) int64 { return tables.Packed(column(work)).Value() }
	copies = slices.DeleteFunc(copies, func(work dependency.Event) bool { return size(work) < largeCopy })
	return pattern{measure: share(r.Duration(copies), r.length), remedy: dependency.ScaleWork(copies, 0), describe: func(f *Finding) error {
		var bytes int64
		for _, work := range copies {
			bytes += size(work)
		}
		f.Seen = fmt.Sprintf("Copies of pageable memory take %s of %s, and move %s in it.",
			human.Percent(f.Measure), r.period(), human.Bytes(bytes/int64(len(r.Chosen))))
		f.Assumption = "if those copies overlapped with other work"
		f.Remedy = "Use pin_memory=True with non_blocking=True, on a side stream."
		f.Evidence = query("search", "type", "memcpy", "name", "*Pageable*", "sort", "duration:desc")
		return r.placeEvents(f, copies)
	}}, nil
}
