package analyze

import (
	"context"
	"errors"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// WriteDigests writes what the analyses of this package make of a trace of one file into dir, which is that file's entry.
func WriteDigests(ctx context.Context, t *trace.Trace, dir string) error {
	sums, durations, err1 := sortDurations(dir)
	windows, err2 := scanWindows(ctx, t, t.Files)
	var collectives []collectivePart
	err3 := scanCollectiveParts(ctx, t, t.Files, func(_ *trace.File, part collectivePart) { collectives = append(collectives, part) })
	var selfTimes []selfTime
	err4 := scanSelfTimes(ctx, t, t.Files, trace.Filter{}, func(row selfTime) { selfTimes = append(selfTimes, row) })
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	return errors.Join(
		tables.WriteDigest(dir, tables.SumsDigest, sums),
		tables.WriteDigest(dir, tables.DurationsDigest, durations),
		tables.WriteDigest(dir, tables.WindowsDigest, windows[t.Files[0]]),
		tables.WriteDigest(dir, tables.CollectivesDigest, collectives),
		tables.WriteDigest(dir, tables.SelfTimesDigest, selfTimes),
	)
}
