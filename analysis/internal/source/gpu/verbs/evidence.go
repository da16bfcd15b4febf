package verbs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// This file tells the query engine what a budget must know to pass only on evidence.

// ranksInScope names the ranks that the query takes, and those of them whose device work it measures.
// A file without a rank counts as one rank.
func (q *boundQuery) ranksInScope() (all, onDevice []string) {
	type owner struct {
		rank tables.Packed
		file *trace.File // Only for a file without a rank.
	}
	working := map[owner]bool{}
	var unranked []*trace.File
	for _, f := range q.trace.FilesOf(q.filter) {
		if len(f.Ranks) == 0 && f.FirstCycle == f && f.Timed {
			unranked = append(unranked, f)
		}
		for _, device := range f.Devices {
			working[owner{rank: device.Rank}], working[owner{file: f.FirstCycle}] = true, true
		}
	}
	measuresWork := q.readsDeviceWork()
	add := func(name string, of owner) {
		if all = append(all, name); measuresWork && working[of] {
			onDevice = append(onDevice, name)
		}
	}
	for _, rank := range q.trace.Ranks {
		if q.filter.AdmitsRank(tables.Pack(rank)) {
			add(fmt.Sprint("rank ", rank), owner{rank: tables.Pack(rank)})
		}
	}
	for i, f := range unranked {
		add(fmt.Sprint("file ", i+1, " without a rank"), owner{file: f})
	}
	return all, onDevice
}

// lostEvents says which file that bears on the query has lost events or their durations, or returns "".
func (q *boundQuery) lostEvents() string {
	for _, f := range q.trace.Files {
		// One rank's stragglers come from the events of all, and a file that is cut short may have lost its rank too.
		admitted := slices.ContainsFunc(f.Ranks, func(rank int64) bool { return q.filter.AdmitsRank(tables.Pack(rank)) })
		if !admitted && len(f.Ranks) > 0 && q.verb != "stragglers" {
			continue
		}
		if at := slices.IndexFunc(f.Repairs, func(repair tables.Repair) bool { return repair.LostData }); at >= 0 {
			return "in " + f.Label + ", " + f.Repairs[at].What
		}
		if lost := q.lostDurations(f); lost != "" {
			return lost
		}
	}
	return ""
}

// lostDurations says that at least 1% of a file's events of a type that the query measures have no duration, or returns "".
func (q *boundQuery) lostDurations(f *trace.File) string {
	measured := trace.DeviceTypes
	if q.args.Has(typeField.Name) {
		measured |= q.filter.Types.Possible()
	}
	for typ := range tables.Other {
		if lost, all := f.LostDurations[typ], f.Survey.Types[typ]; measured.Has(typ) && lost > 0 && 100*lost >= all {
			return fmt.Sprintf("in %s, %d of %d events of type %s have lost their duration", f.Label, lost, all, typ)
		}
	}
	return ""
}

// A nameFilter is a filter that work can leave by being renamed: the events that it looks at, and the axis that names them.
type nameFilter struct {
	events   trace.Filter
	axis     string
	encloses bool // Its events enclose the work that is measured.
}

// namingAxes has the axes of only that go by names, each with the axis that has those names. A kernel's class mostly follows from its own.
var namingAxes = map[string]string{
	"name": "name", "class": "name", "op": "op", "annotation": "annotation", "module": "module", "module-class": "module-class",
	"python-context": "python-context", "user-frame": "user-frame", "python-path": "python-path",
}

func (q *boundQuery) nameFilters() (filters []nameFilter) {
	if q.filter.Name != nil {
		filters = append(filters, nameFilter{events: q.filter, axis: "name"})
	}
	for _, c := range q.filter.Only {
		axis, byName := namingAxes[c.Axis.Name]
		if byName && !slices.ContainsFunc(filters, func(f nameFilter) bool { return f.axis == axis }) {
			filters = append(filters, nameFilter{events: q.filter, axis: axis})
		}
	}
	// A kernel under an annotation stays there whatever it is called, so it is the annotation's name that counts.
	if glob := q.filter.Under; glob != nil {
		enclosing := q.filter
		enclosing.Types, enclosing.Under, enclosing.Durations, enclosing.OnlyComm = trace.EnclosingTypes, nil, nil, false
		enclosing.Device, enclosing.Stream, enclosing.Only = 0, 0, q.filter.Only.On("rank", "step")
		enclosing.Name = func(name string) bool {
			return source.MatchGlob(*glob, name) || source.MatchGlob(*glob, strings.TrimPrefix(name, tables.ModulePrefix))
		}
		filters = append(filters, nameFilter{events: enclosing, axis: "name", encloses: true})
	}
	return filters
}

// selectedNames is relation.Relation's Names. It returns nil for a query without a filter on names.
func (q *boundQuery) selectedNames() func(context.Context, relation.Column) (map[string]relation.NamedAmount, error) {
	filters := q.nameFilters()
	if len(filters) == 0 {
		return nil
	}
	return func(ctx context.Context, figure relation.Column) (map[string]relation.NamedAmount, error) {
		names := map[string]relation.NamedAmount{}
		for i, filter := range filters {
			axis, _ := trace.FindAxis(filter.axis)
			groups, err := analyze.Stats(ctx, q.trace, filter.events, []trace.Axis{axis})
			if err != nil {
				return nil, err
			}
			rows, err := q.labelStats([]trace.Axis{axis}, groups)
			if err != nil {
				return nil, err
			}
			var whole float64
			for _, row := range rows {
				whole += filter.amount(row, figure)
			}
			for _, row := range rows {
				names[fmt.Sprint(i, row.identity)] = relation.NamedAmount{Name: row.values[0], Percent: 100 * filter.amount(row, figure) / max(whole, 1)}
			}
		}
		return names, nil
	}
}

// amount returns what the events of one name add to a figure.
func (f nameFilter) amount(row statsRow, figure relation.Column) float64 {
	switch {
	case f.encloses:
		return float64(max(row.Total, row.GPU))
	case figure.Type == result.Number:
		return float64(row.Count)
	case figure.Name == "gpu_ns":
		return float64(row.GPU)
	case figure.Name == "self_ns":
		return float64(row.Self)
	}
	return float64(row.Total)
}
