package trace

import (
	"context"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
)

// A pairing says which captured call the item at a position of some replays belongs to.
type pairing struct {
	sequence, position int64
	call               *CapturedCall
}

var pairingFields = relation.Fields[pairing]{
	relation.Integer("sequence", func(p pairing) any { return p.sequence }),
	relation.Integer("position", func(p pairing) any { return p.position }),
	relation.Integer("captured_call", func(p pairing) any { return p.call.index }),
	relation.Integer("captured_path", func(p pairing) any { return p.call.path }),
	relation.Integer("captured_attributed_stack", func(p pairing) any { return p.call.attributedStack }),
	relation.Integer("captured_call_stack", func(p pairing) any { return p.call.callStack }),
	relation.Integer("captured_shape", func(p pairing) any { return p.call.shape() }),
}

// replayItems selects the device work of graph launches, each with its position in its replay.
// Replays with the same work have the same number in the column sequence.
func (t *Trace) replayItems() relation.SQL {
	events := t.Scan(t.Files, tables.EventsFile)
	return relation.Q(`(SELECT *, (bit_xor(hash(position, name, signature)) OVER (PARTITION BY file, parent) >> 1)::BIGINT AS sequence FROM (
		SELECT file, event, parent, type, name, signature, duration, row_number() OVER (PARTITION BY file, parent ORDER BY start, event) - 1 AS position
		FROM ? WHERE ? AND path IN (SELECT id FROM ? WHERE graph_launch)))`, events, DeviceTypes.Test("type"), t.Scan(t.Files, tables.PathsFile))
}

// pairReplays pairs the trace's graph replays with the graphs of its capture.
func (t *Trace) pairReplays(ctx context.Context) error {
	signatures, err := t.Signatures()
	if err != nil {
		return err
	}
	itemsOf, timeOf := map[int64][]replayedItem{}, map[int64]int64{}
	var sequence, name, signature, time int64
	var typ tables.Type
	err = t.Store.Scan(ctx, relation.Q("SELECT sequence, type, name, signature, sum(duration), position FROM ? GROUP BY ALL ORDER BY sequence, position", t.replayItems()),
		[]any{&sequence, &typ, &name, &signature, &time}, func() error {
			item := replayedItem{isKernel: typ == tables.Kernel, name: t.Names.Text(name)}
			if found := signatures[signature]; found != nil {
				item.grid = found[tables.ArgGrid]
			}
			itemsOf[sequence], timeOf[sequence] = append(itemsOf[sequence], item), timeOf[sequence]+time
			return nil
		})
	if err != nil {
		return err
	}
	var all, unpaired int64
	for sequence, items := range itemsOf {
		calls := t.capture.graphOf(items)
		for position, call := range calls {
			t.pairings = append(t.pairings, pairing{sequence, int64(position), call})
		}
		if all += timeOf[sequence]; calls == nil {
			unpaired += timeOf[sequence]
		}
	}
	t.warnOfUnpaired(unpaired, all)

	small, err := t.Table(ctx, "pairings", func() relation.Relation { return pairingFields.Tabulate(t.pairings) })
	if err == nil {
		t.replayedWork, err = t.loaded.get("replayed work", func() (*store.Table, error) { return t.Store.Materialize(ctx, t.pairedWork(small)) })
	}
	return err
}

func (t *Trace) warnOfUnpaired(unpaired, all int64) {
	switch {
	case len(t.capture.graphs) == 0:
		t.warn(source.NewProblem(codeUnpaired, "capture", "%s holds no capture of a graph", t.capture.Files[0].Label).
			WithHint("it must have been recorded while the graph was captured, with its calls to begin and end the capture"))
	case all > 0 && unpaired*100 >= all:
		t.warn(source.NewProblem(codeUnpaired, "capture", "%s of the time in graph replays fits no single graph of the %s in %s, and stays without operators",
			human.Percent(100*float64(unpaired)/float64(all)), human.Plural(len(t.capture.graphs), "graph"), t.capture.Files[0].Label))
	}
}

// pairedWork selects each item of a replay that is paired, given a table of pairingFields.
func (t *Trace) pairedWork(pairings relation.SQL) relation.SQL {
	return relation.Q("(SELECT file AS replay_file, event AS replay_event, COLUMNS('^captured_') FROM ? JOIN ? USING (sequence, position))", t.replayItems(), pairings)
}

// withCapture gives the device work in a selection of events the context of its captured call, given a table of pairedWork.
// The events gain the column captured_call, which is NULL for all others.
func withCapture(events, pairedWork relation.SQL) relation.SQL {
	return relation.Q(`(SELECT e.* REPLACE (coalesce(captured_path, path) AS path, coalesce(captured_shape, shape) AS shape,
			coalesce(nullif(captured_attributed_stack, 0), attributed_stack) AS attributed_stack, coalesce(nullif(captured_call_stack, 0), call_stack) AS call_stack),
			captured_call
		FROM ? e LEFT JOIN ? ON replay_file = e.file AND replay_event = e.event)`, events, pairedWork)
}
