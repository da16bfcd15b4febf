package analyze

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze/opmodel"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// addReplayedOperators adds the carriers that ran in graph replays, which have events only in the trace's capture.
// The filter and the axes see their device work, which has their context.
func (s *rooflineSum) addReplayedOperators(ctx context.Context, filter trace.Filter, axes []trace.Axis) error {
	calls := s.trace.CapturedCalls()
	if len(calls) == 0 {
		return nil
	}
	carrierOf := func(call *trace.CapturedCall) (trace.CapturedOperator, bool) {
		for _, op := range call.Operators {
			if name := s.trace.Names.Text(op.Name); opmodel.HasModel(name) {
				return op, filter.AdmitsName(name)
			}
		}
		return trace.CapturedOperator{}, false
	}
	work := filter
	work.Types, work.Name = trace.DeviceTypes, nil
	numbers, selection, err := s.selectGroups(ctx, work, axes, relation.SQL{})
	if err != nil {
		return err
	}
	// A carrier may have launched several items. Together they make one call in each replay.
	type replayed struct {
		file, carrier int64
		key           GroupKey
	}
	groups := map[replayed]*callGroup{}
	var order []*callGroup
	var item callGroup
	var index int64
	into := []any{&item.file, &index, &item.count, &item.time}
	for i := range axes {
		into = append(into, &item.key[i])
	}
	err = s.trace.Store.Scan(ctx, relation.Q("SELECT file, captured_call, count(*), sum(duration) ? ? AND captured_call IS NOT NULL GROUP BY ALL ORDER BY ALL",
		numbers, selection), into, func() error {
		carrier, ok := carrierOf(calls[index])
		if !ok {
			return nil
		}
		for i, axis := range axes { // On these axes a row has the carrier's own value, not that of its work.
			switch axis.Name {
			case "name", "op":
				item.key[i] = carrier.Name
			case "shape":
				item.key[i] = carrier.Shape
			case "type":
				item.key[i] = int64(tables.Operator)
			}
		}
		key := replayed{item.file, carrier.ID, item.key}
		if groups[key] == nil {
			groups[key] = &callGroup{
				key: item.key, file: item.file, site: callSite{carrier.Path, carrier.Shape}, call: operatorCall{name: carrier.Name, signature: carrier.Signature},
			}
			order = append(order, groups[key])
		}
		groups[key].count, groups[key].time = max(groups[key].count, item.count), groups[key].time+item.time
		return nil
	})
	for _, group := range order {
		s.add(*group)
	}
	return err
}
