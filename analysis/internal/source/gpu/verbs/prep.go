package verbs

import (
	"context"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

type cacheFileRow struct {
	key, name, path string
	present         bool
}

var prepFields = relation.Fields[cacheFileRow]{
	relation.Of(keyColumn, func(r cacheFileRow) any { return r.key }),
	relation.Of(relation.Col("name", result.Text, "A file of the cache. Its content is private."),
		func(r cacheFileRow) any { return r.name }),
	relation.Of(relation.Col("path", result.Text, "Where it is, or would be."),
		func(r cacheFileRow) any { return r.path }),
	relation.Of(relation.Col("present", result.Boolean, "Whether it is there, for the trace as it is now."),
		func(r cacheFileRow) any { return r.present }),
}

func prepVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "prep", Doc: "Reads the trace into the cache, as any other verb would.", Volatile: true,
			Fields: []schema.Field{{Name: "status", Kind: schema.Boolean, Doc: "Only says whether it is there."}},
			Peek: func(_ context.Context, args schema.Args, request source.Request) (*relation.Relation, error) {
				if !args.Bool("status") {
					return nil, nil
				}
				return new(cacheStatus(request.Store, request.Path, request.Files, false)), nil
			},
		},
		shapes: [][]relation.Column{prepFields.Columns()},
		plan: func(_ context.Context, q *boundQuery) (relation.Relation, error) {
			var files []source.File
			for _, f := range q.trace.Files {
				files = append(files, f.File)
			}
			return cacheStatus(q.trace.Store, q.trace.Path, files, !q.args.Bool("status")), nil
		},
		headline: func(_ *boundQuery, table *result.Table) string {
			for row := range table.Rows {
				if table.Cell(row, "present") != true {
					return "not cached"
				}
			}
			return "cached"
		},
	}
}

func cacheStatus(in *store.Store, path string, files []source.File, built bool) relation.Relation {
	status := struct {
		Input   string  `json:"input_path"`
		Dir     string  `json:"artifact_dir"`
		Version int     `json:"cache_version"`
		Fresh   bool    `json:"cache_fresh"`
		Built   bool    `json:"built"`
		Survey  *survey `json:"schema_survey,omitempty"`
	}{Input: path, Dir: in.Cache.Dir(), Version: 1, Fresh: true, Built: built, Survey: newSurvey()}
	var rows []cacheFileRow
	for i, f := range files {
		dir, fresh := in.Cache.LookupAnywhere(f.Path, trace.IndexFormat(in))
		meta, err := tables.ReadMeta(dir)
		if status.Fresh = status.Fresh && fresh && err == nil; status.Fresh {
			status.Survey.add(int64(i), meta)
		}
		suffix := "|" + f.Label
		if len(files) == 1 {
			status.Dir, suffix = dir, ""
		}
		for _, name := range tables.Files {
			_, err := os.Stat(filepath.Join(dir, name))
			rows = append(rows, cacheFileRow{"sidecar|" + name + suffix, name, filepath.Join(dir, name), fresh && err == nil})
		}
	}
	if !status.Fresh {
		status.Survey = nil
	}
	rel := prepFields.Tabulate(rows)
	rel.Auxiliary = status
	return rel
}
