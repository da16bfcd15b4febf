package analyze

import (
	"cmp"
	"context"
	"math"
	"slices"

	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// This file merges the sums by name of many files, with exact percentiles. A percentile of all the files lies between
// the least and the greatest of the files' own. So a first pass over the sums finds that range, and a second one over
// the files' sorted durations counts those below it and keeps only those within it.

// percents are those of a StatsRow's percentiles.
var percents = [...]int64{50, 95, 99}

// A mergedSum is one name's row while the files are merged.
type mergedSum struct {
	StatsRow
	searches [len(percents)]percentileSearch
	// lastWithWork is the last file in which the name had device work.
	lastWithWork *trace.File
}

// A percentileSearch finds one percentile among the durations from low to high.
type percentileSearch struct {
	low, high int64
	below     int64
	within    []int64
}

// mergedRows answers a question by name from the digests of all files. It returns nil if only a scan can.
func (g *grouping) mergedRows(ctx context.Context) ([]*StatsRow, error) {
	t := g.trace
	if _, rest := t.SplitByDigest(t.Files, tables.SumsDigest); len(rest) > 0 {
		return nil, nil
	}
	byName, err := g.mergeSums(ctx)
	if byName == nil || err != nil {
		return nil, err
	}
	room := t.Store.MemoryLimit() / 2 / bytesPerDuration
	for _, f := range t.Files {
		sums, err1 := readSums(f)
		durations, err2 := trace.ReadDigest[int64](f, tables.DurationsDigest, nil)
		if err := cmp.Or(err1, err2, ctx.Err()); err != nil {
			return nil, err
		}
		for _, s := range sums {
			if s.Count > int64(len(durations)) {
				return nil, f.RefuseDigest(tables.DurationsDigest)
			}
			if merged := byName[s.Name]; merged != nil && g.filter.EventTypes().Has(tables.Type(s.Type)) {
				room -= merged.addDurations(durations[:s.Count])
			}
			durations = durations[s.Count:]
		}
		if room < 0 {
			return nil, nil
		}
	}
	rows := []*StatsRow{}
	for _, merged := range byName {
		if merged == nil {
			continue
		}
		if !merged.findPercentiles() {
			return nil, nil
		}
		rows = append(rows, new(merged.StatsRow))
	}
	return rows, nil
}

func readSums(f *trace.File) ([]tables.SumRow, error) {
	return trace.ReadDigest(f, tables.SumsDigest, func(s tables.SumRow) bool { return s.Count > 0 && 0 <= s.Type && s.Type < int32(tables.NoEvent) })
}

// mergeSums is the first pass. A name that the filter leaves out has nil. The whole map is nil if the sums cannot be merged.
func (g *grouping) mergeSums(ctx context.Context) (map[int64]*mergedSum, error) {
	t, byName := g.trace, map[int64]*mergedSum{}
	var counts [tables.NoEvent]int64
	counts[tables.Other] = t.Counts[tables.Other]
	for _, f := range t.Files {
		sums, err := readSums(f)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for _, s := range sums {
			if counts[s.Type] += s.Count; !g.filter.EventTypes().Has(tables.Type(s.Type)) {
				continue
			}
			merged, known := byName[s.Name]
			if !known {
				if g.filter.AdmitsName(t.Names.Text(s.Name)) {
					merged = &mergedSum{StatsRow: StatsRow{Key: GroupKey{s.Name}}}
				}
				byName[s.Name] = merged
			}
			if merged != nil && !merged.add(f, s) || len(byName) > maxGroups {
				return nil, nil
			}
		}
	}
	if counts != t.Counts {
		return nil, nil // A file's sum overflowed. The scan says so.
	}
	return byName, nil
}

// add adds the sum of one type of one file. It fails if a sum overflows, or if two types may have launched the same work.
func (m *mergedSum) add(f *trace.File, s tables.SumRow) bool {
	if s.Total > math.MaxInt64-m.Total || s.Self > math.MaxInt64-m.Self || s.GPU > math.MaxInt64-m.GPU || s.GPU > 0 && m.lastWithWork == f {
		return false
	}
	if s.GPU > 0 {
		m.lastWithWork = f
	}
	isFirst := m.Count == 0
	if isFirst {
		m.Min, m.Max = s.Min, s.Max
	}
	m.Count, m.Total, m.Self, m.GPU = m.Count+s.Count, m.Total+s.Total, m.Self+s.Self, m.GPU+s.GPU
	m.Min, m.Max = min(m.Min, s.Min), max(m.Max, s.Max)
	for i, own := range [...]int64{s.P50, s.P95, s.P99} {
		search := &m.searches[i]
		if isFirst {
			search.low, search.high = own, own
		}
		search.low, search.high = min(search.low, own), max(search.high, own)
	}
	return true
}

// addDurations takes one file's sorted durations, and returns how many it kept. Those that equal the high end need not be kept:
// a percentile that is neither below nor among the others is that one.
func (m *mergedSum) addDurations(sorted []int64) (kept int64) {
	for i := range m.searches {
		search := &m.searches[i]
		from, _ := slices.BinarySearch(sorted, search.low)
		count, _ := slices.BinarySearch(sorted[from:], search.high)
		search.below, search.within = search.below+int64(from), append(search.within, sorted[from:from+count]...)
		kept += int64(count)
	}
	return kept
}

// findPercentiles goes by nearest rank. It fails if the durations disagree with the sums.
func (m *mergedSum) findPercentiles() bool {
	for i, into := range [...]*int64{&m.P50, &m.P95, &m.P99} {
		search := &m.searches[i]
		place := (m.Count*percents[i]+99)/100 - 1 - search.below
		if place < 0 {
			return false
		}
		*into = search.high
		if place < int64(len(search.within)) {
			slices.Sort(search.within)
			*into = search.within[place]
		}
	}
	return true
}

// sortDurations returns the sums of the entry in dir, and then the durations behind each of them in turn, sorted.
func sortDurations(dir string) ([]tables.SumRow, []int64, error) {
	sums, err := tables.ReadSums(dir)
	if err != nil {
		return nil, nil, err
	}
	columns, err := tables.OpenColumns(dir, tables.EventsFile)
	if err != nil {
		return nil, nil, err
	}
	defer columns.Close()
	names, err1 := tables.ReadColumn[int64](columns, "name", nil)
	types, err2 := tables.ReadColumn[int32](columns, "type", nil)
	durations, err3 := tables.ReadColumn[int64](columns, "duration", nil)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, nil, err
	}
	type nameAndType struct {
		name int64
		typ  int32
	}
	lists := make(map[nameAndType]*[]int64, len(sums))
	for _, s := range sums {
		lists[nameAndType{s.Name, s.Type}] = new(make([]int64, 0, s.Count))
	}
	for i, duration := range durations {
		if list := lists[nameAndType{names[i], types[i]}]; list != nil {
			*list = append(*list, duration)
		}
	}
	sorted := durations[:0]
	for _, s := range sums {
		list := *lists[nameAndType{s.Name, s.Type}]
		slices.Sort(list)
		sorted = append(sorted, list...)
	}
	return sums, sorted, nil
}
