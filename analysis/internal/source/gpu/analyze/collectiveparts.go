package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A collectivePart is a collective's call, or one of its kernels. Its texts are ids.
type collectivePart struct {
	Event      EventID
	IsFirst    bool // It begins a collective, whose other parts follow it in order of start.
	Span       interval.Interval
	Rank, Step tables.Packed

	Name, GroupName, GroupRanks   int64
	Kind                          tables.CommKind
	Tie                           tables.Tie
	PointToPoint                  bool
	Size, GroupSize, Number, Peer tables.Packed
}

func (p collectivePart) args(names *trace.Names) CollectiveArgs {
	args := CollectiveArgs{
		Name: names.Text(p.Name), Kind: p.Kind, Tie: p.Tie, Size: p.Size, GroupSize: p.GroupSize,
		GroupName: names.Text(p.GroupName), GroupRanks: names.Text(p.GroupRanks), pointToPoint: p.PointToPoint, peer: p.Peer,
	}
	if args.GroupRanks == "[]" {
		args.GroupRanks = ""
	}
	return args
}

func (p collectivePart) isPossible() bool {
	return p.Event.Type < tables.NoEvent && int(p.Kind) < len(tables.CommKinds) && 0 <= p.Tie && p.Tie <= tables.TiedByOrder
}

// readCollectiveParts visits the parts of all collectives, a file at a time, from its digest where it can.
func readCollectiveParts(ctx context.Context, t *trace.Trace, visit func(*trace.File, collectivePart)) error {
	digested, rest := t.SplitByDigest(t.Files, tables.CollectivesDigest)
	for _, file := range digested {
		parts, err := trace.ReadDigest(file, tables.CollectivesDigest, collectivePart.isPossible)
		if err != nil {
			return err
		}
		if len(parts) > 0 && !parts[0].IsFirst {
			return file.RefuseDigest(tables.CollectivesDigest)
		}
		for _, part := range parts {
			part.Span.Start, part.Span.End = part.Span.Start+file.Base(), part.Span.End+file.Base()
			visit(file, part)
		}
	}
	return scanCollectiveParts(ctx, t, rest, visit)
}

// scanCollectiveParts finds the parts among the events of some files.
func scanCollectiveParts(ctx context.Context, t *trace.Trace, files []*trace.File, visit func(*trace.File, collectivePart)) error {
	if len(files) == 0 || !t.HasComm() {
		return nil
	}
	// The kernels that only the spec's classes make communication have no row in the table of collectives.
	statement := relation.Q(`SELECT e.file, e.event, coalesce(c.collective, e.event) AS first, e.type, e.name, e.start, e.start + e.duration, e.rank, e.step,
			coalesce(c.kind, e.comm_kind), c.tie, coalesce(c.point_to_point, false), c.size, c.group_size, c.group_name, c.group_ranks, c.sequence, c.peer
		FROM (SELECT * FROM ? WHERE ? OR type = ?) e LEFT JOIN ? c ON c.file = e.file AND c.event = e.event
		WHERE c.event IS NOT NULL OR e.type = ? ORDER BY e.file, first, e.event != first, e.start, e.event`,
		t.Events(files), t.IsComm(), tables.Comm, t.Scan(files, tables.CollectivesFile), tables.Kernel)

	var file int64
	var first int32
	var p collectivePart
	return t.Store.Scan(ctx, statement, []any{
		&file, &p.Event.Index, &first, &p.Event.Type, &p.Name, &p.Span.Start, &p.Span.End, &p.Rank, &p.Step,
		&p.Kind, &p.Tie, &p.PointToPoint, &p.Size, &p.GroupSize, &p.GroupName, &p.GroupRanks, &p.Number, &p.Peer,
	}, func() error {
		p.IsFirst = p.Event.Index == first
		visit(t.Files[file], p)
		return nil
	})
}
