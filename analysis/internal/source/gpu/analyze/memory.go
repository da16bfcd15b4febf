package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A Peak is the first moment at which a device's memory held its most.
type Peak struct {
	tables.Pool
	File                *trace.File
	Allocated, Reserved int64 // Reserved is the most at any time, and 0 if the trace does not say.
	Event, Time         int64
	Step                tables.Packed
	Op, Module          string // The innermost operator that was running then, and its module. Each may be empty.

	pool int64
}

func peaksSQL(t *trace.Trace, filter trace.Filter) relation.SQL {
	return relation.Q(`WITH m AS (SELECT * FROM ? WHERE ?),
			top AS (SELECT file, pool, max(allocated) AS allocated, max(reserved) AS reserved FROM m GROUP BY ALL)
		SELECT file, pool, allocated, top.reserved AS reserved, event, start, step, path, attributed_stack, position
		FROM m JOIN top USING (file, pool, allocated) QUALIFY position = min(position) OVER (PARTITION BY file, pool)`,
		t.Allocations(t.FilesOf(filter)), relation.And(filter.StepSQL()))
}

// MemoryPeaks finds each device's peak, in no particular order. It applies the filter's rank, device and step.
func MemoryPeaks(ctx context.Context, t *trace.Trace, filter trace.Filter) (peaks []Peak, err error) {
	paths, err := t.Paths()
	if err != nil {
		return nil, err
	}
	var p Peak
	var file, path, stack int64
	err = t.Store.Scan(ctx, peaksSQL(t, filter), []any{&file, &p.pool, &p.Allocated, &p.Reserved, &p.Event, &p.Time, &p.Step, &path, &stack}, func() error {
		p.File, p.Pool = t.Files[file], t.Files[file].Pools[p.pool]
		p.Op, p.Module = t.Names.Text(paths.ByID[path].Op), t.Names.Text(paths.ByID[stack].Module)
		if filter.AdmitsDevice(p.Device) {
			peaks = append(peaks, p)
		}
		return nil
	})
	return peaks, err
}

// OwnerAxes say what to split live memory by.
type OwnerAxes struct{ Op, Module bool }

// An Owner is who allocated some blocks. Op and Module are empty for none, and if they were not asked for.
type Owner struct {
	Op, Module      string // The outermost operator, and the path of modules.
	BeforeRecording bool   // The blocks were allocated before the recording began, so their number is not known.
}

// A LiveRow is the blocks of one owner that were live at a peak. A peak's rows sum to it.
type LiveRow struct {
	Peak Peak
	Owner
	Bytes, Blocks int64
}

// LiveAtPeaks splits what is live at each of MemoryPeaks by who allocated it, in no particular order.
// It leaves out the devices whose blocks have no addresses.
func LiveAtPeaks(ctx context.Context, t *trace.Trace, filter trace.Filter, by OwnerAxes) (rows []LiveRow, err error) {
	peaks, err := MemoryPeaks(ctx, t, filter)
	if err != nil {
		return nil, err
	}
	byPool, err := liveByOwner(ctx, t, filter, by)
	for _, peak := range peaks {
		if !peak.Addressed {
			continue
		}
		older := peak.Allocated
		for owner, live := range byPool[poolKey{peak.File.Index, peak.pool}] {
			rows = append(rows, LiveRow{peak, owner, live.bytes, live.blocks})
			older -= live.bytes
		}
		if older != 0 {
			rows = append(rows, LiveRow{Peak: peak, Owner: Owner{BeforeRecording: true}, Bytes: older})
		}
	}
	return rows, err
}

type (
	poolKey    struct{ file, pool int64 }
	liveBlocks struct{ bytes, blocks int64 }
)

func liveByOwner(ctx context.Context, t *trace.Trace, filter trace.Filter, by OwnerAxes) (map[poolKey]map[Owner]liveBlocks, error) {
	paths, err := t.Paths()
	if err != nil {
		return nil, err
	}
	byPool := map[poolKey]map[Owner]liveBlocks{}
	var key poolKey
	var path, stack int64
	var live liveBlocks
	return byPool, t.Store.Scan(ctx, relation.Q(`SELECT file, pool, m.path, m.attributed_stack, sum(m.bytes), count(*)
		FROM ? m JOIN (?) peak USING (file, pool)
		WHERE m.bytes > 0 AND m.position <= peak.position AND m.freed > peak.position GROUP BY ALL`,
		t.Scan(t.FilesOf(filter), tables.MemoryFile), peaksSQL(t, filter)),
		[]any{&key.file, &key.pool, &path, &stack, &live.bytes, &live.blocks}, func() error {
			var owner Owner
			if by.Op {
				owner.Op = t.Names.Text(paths.ByID[path].OuterOp)
			}
			if by.Module {
				owner.Module = t.Names.Text(paths.ByID[stack].Module)
			}
			if byPool[key] == nil {
				byPool[key] = map[Owner]liveBlocks{}
			}
			so := byPool[key][owner]
			byPool[key][owner] = liveBlocks{so.bytes + live.bytes, so.blocks + live.blocks}
			return nil
		})
}
