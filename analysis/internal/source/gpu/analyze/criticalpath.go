package analyze

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// A RankPath sums up the critical path of one rank of one file.
type RankPath struct {
	File   *trace.File
	Rank   tables.Packed
	Steps  int64
	Length int64
	ByKind [dependency.KindCount]int64
}

// A PathRow is the time on the critical path whose owners agree on some axes.
type PathRow struct {
	Key     GroupKey
	Unowned bool // No event owns the time, so Key says nothing.
	ByKind  [dependency.KindCount]int64
}

// CriticalPath sums the critical path of the filter's ranks and steps by kind: for each rank, and for each group of some axes.
// Without axes there is one group.
func CriticalPath(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis) ([]RankPath, []*PathRow, error) {
	if len(axes) > 0 {
		return pathByAxes(ctx, t, filter, axes)
	}
	ranks, err := dependency.Map(ctx, t, filter, func(scope dependency.Scope) (RankPath, error) {
		rank := newRankPath(scope)
		for segment := range scope.Path(scope.Chosen) {
			rank.ByKind[segment.Kind] += segment.Length()
		}
		return rank, nil
	})
	all := &PathRow{}
	for _, rank := range ranks {
		for kind, time := range rank.ByKind {
			all.ByKind[kind] += time
		}
	}
	return ranks, []*PathRow{all}, err
}

func newRankPath(scope dependency.Scope) RankPath {
	return RankPath{File: scope.File, Rank: scope.Rank, Steps: scope.Steps(), Length: dependency.Length(scope.Chosen)}
}

// An ownerRow is the time of one kind that one event owns on the path.
type ownerRow struct {
	File  int32 `parquet:"owner_file"`
	Event int32 `parquet:"owner"`
	Kind  int32 `parquet:"path_kind"`
	Time  int64 `parquet:"path_time"`
}

// pathByAxes writes the owners of each rank's path to a scratch file, which DuckDB joins with their values on the axes.
func pathByAxes(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis) ([]RankPath, []*PathRow, error) {
	dir, err := t.Store.Cache.Scratch("path")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	byFrame := slices.ContainsFunc(axes, func(a trace.Axis) bool { return a.Needs == trace.Stacks || a.Needs == trace.Modules })
	type written struct {
		RankPath
		path string
	}
	found, err := dependency.Map(ctx, t, filter, func(scope dependency.Scope) (written, error) {
		segments := scope.Path(scope.Chosen)
		if byFrame {
			segments = scope.PathWithFrames(scope.Chosen)
		}
		rank, name := newRankPath(scope), fmt.Sprintf("%d-%p.parquet", scope.File.Index, scope.Graph)
		err := tables.Write(ctx, dir, name, ownerRows(scope, segments, &rank))
		return written{rank, filepath.Join(dir, name)}, err
	})
	if err != nil || len(found) == 0 {
		return nil, nil, err
	}
	ranks, paths := make([]RankPath, len(found)), make([]string, len(found))
	for i, w := range found {
		ranks[i], paths[i] = w.RankPath, w.path
	}
	rows, err := groupOwners(ctx, t, filter, axes, paths)
	if err != nil {
		return nil, nil, err
	}
	return ranks, withUnowned(ranks, rows), nil
}

// ownerRows yields the time that each event owns, and adds all of the path to the rank's sums as it goes.
func ownerRows(scope dependency.Scope, segments iter.Seq[dependency.Segment], rank *RankPath) iter.Seq[*ownerRow] {
	return func(yield func(*ownerRow) bool) {
		// An event's segments are nearly all of one kind, so most events need only one row.
		times, kinds := make([]int64, scope.Count()), make([]dependency.Kind, scope.Count())
		var row ownerRow
		flush := func(event dependency.Event) bool {
			row, times[event] = ownerRow{int32(scope.File.Index), event, int32(kinds[event]), times[event]}, 0
			return row.Time == 0 || yield(&row)
		}
		for segment := range segments {
			rank.ByKind[segment.Kind] += segment.Length()
			if segment.Owner == dependency.None {
				continue
			}
			if kinds[segment.Owner] != segment.Kind && !flush(segment.Owner) {
				return
			}
			times[segment.Owner] += segment.Length()
			kinds[segment.Owner] = segment.Kind
		}
		for event := range scope.Count() {
			if times[event] > 0 && !flush(event) {
				return
			}
		}
	}
}

func groupOwners(ctx context.Context, t *trace.Trace, filter trace.Filter, axes []trace.Axis, paths []string) (rows []*PathRow, err error) {
	joins, err := t.Joins(ctx, axes)
	if err != nil {
		return nil, err
	}
	joins = append(joins, relation.Q("JOIN ? o ON o.owner_file = e.file AND o.owner = e.event", relation.Parquet(paths)))
	var key GroupKey
	var kind, time int64
	columns, into := []relation.SQL{relation.Q("path_kind, sum(path_time)")}, []any{&kind, &time}
	for i, axis := range axes {
		columns, into = append(columns, axis.Number(t)), append(into, &key[i])
	}
	byKey := map[GroupKey]*PathRow{}
	statement := relation.Q("SELECT ? FROM ? e ? GROUP BY ALL", relation.Join(", ", columns...), t.Events(t.FilesOf(filter)), relation.Join(" ", joins...))
	err = t.Store.Scan(ctx, statement, into, func() error {
		if byKey[key] == nil {
			if len(rows) == maxGroups {
				return TooManyGroupsError{maxGroups}
			}
			byKey[key] = &PathRow{Key: key}
			rows = append(rows, byKey[key])
		}
		byKey[key].ByKind[kind] += time
		return nil
	})
	return rows, err
}

// withUnowned adds a row for the time that no event owns, so that the rows sum to the windows.
func withUnowned(ranks []RankPath, rows []*PathRow) []*PathRow {
	rest := &PathRow{Unowned: true}
	for kind := range dependency.KindCount {
		for _, rank := range ranks {
			rest.ByKind[kind] += rank.ByKind[kind]
		}
		for _, row := range rows {
			rest.ByKind[kind] -= row.ByKind[kind]
		}
	}
	return append(rows, rest)
}
