package trace

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/store"
)

// Paths are the call paths of all a trace's files.
type Paths struct {
	ByID map[int64]*Path
	List []*Path // The empty path is first, and every other comes after its parent.
}

// A Path is a chain of nested events, outermost first.
type Path struct {
	tables.PathRow
	Outer *Path // The path without its last event. The empty path has none.
	Index int   // Its place in the list.
}

// LastType returns the type of the path's last event.
func (p *Path) LastType() tables.Type { return tables.Type(p.Type) }

// Paths loads the call paths, the first time that it is called.
func (t *Trace) Paths() (*Paths, error) {
	return t.paths.get(func() (*Paths, error) {
		empty := &Path{PathRow: tables.PathRow{Type: int32(tables.NoEvent)}}
		all := &Paths{List: []*Path{empty}}
		for _, f := range t.FilesWithCapture() {
			rows, err := tables.ReadPaths(f.Entry.DirWith(tables.PathsFile))
			if err != nil {
				return nil, &store.Error{Phase: store.Opening, Err: err}
			}
			if all.ByID == nil {
				all.ByID = make(map[int64]*Path, len(rows)+1)
				all.ByID[0] = empty
			}
			ofFile := append(make([]*Path, 0, len(rows)+1), empty)
			for _, row := range rows {
				p := all.ByID[row.ID]
				if p == nil {
					p = &Path{PathRow: row, Outer: ofFile[row.Parent], Index: len(all.List)}
					all.ByID[row.ID], all.List = p, append(all.List, p)
				}
				ofFile = append(ofFile, p)
			}
		}
		return all, nil
	})
}

// PathSeparator stands between the events of a call path.
const PathSeparator = " > "

// What stands for the operator of device work that has none.
const (
	NoLaunchOp = "(no launch)"
	GraphOp    = "(graph)"

	noLaunchOpID int64 = -1
	graphOpID    int64 = -2
)

func (t *Trace) opName(id int64) string {
	switch id {
	case noLaunchOpID:
		return NoLaunchOp
	case graphOpID:
		return GraphOp
	}
	return t.Names.Text(id)
}

// PathRows selects each call path once, the empty one included. Its column device_op is the operator of device work with that path.
func (t *Trace) PathRows() relation.SQL {
	return relation.Q(`(SELECT id, any_value(COLUMNS(* EXCLUDE id)) FROM (
			SELECT id, op, CASE WHEN op = 0 AND graph_launch THEN ? ELSE op END AS device_op,
				annotation, phase, frame AS frame_name, user_frame, module, module_class FROM ?
			UNION ALL SELECT 0, 0, ?, 0, 0, 0, 0, 0, 0)
		GROUP BY id)`, graphOpID, t.Scan(t.FilesWithCapture(), tables.PathsFile), noLaunchOpID)
}

// pathTable returns a table of PathRows.
func (t *Trace) pathTable(ctx context.Context) (relation.SQL, error) {
	return t.loaded.get("paths", func() (*store.Table, error) { return t.Store.Materialize(ctx, t.PathRows()) })
}
