package pytorch

import (
	"context"
	"os"
	"path/filepath"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/pytorch/kineto"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
)

var prepColumns = []store.Column{
	keyColumn,
	store.Col("name", result.Text, "A file of the cache. Its content is private."),
	store.Col("path", result.Text, "Where it is, or would be."),
	store.Col("present", result.Boolean, "Whether it is there, for the trace as it is now."),
}

func prepVerb() verb {
	return verb{
		Verb: source.Verb{
			Name: "prep", Doc: "Reads the trace into the cache, as any other verb would.", Volatile: true,
			Fields: []schema.Field{{Name: "status", Kind: schema.Boolean, Doc: "Only says whether it is there."}},
			Peek: func(_ context.Context, args schema.Args, request source.Request) (*store.Relation, error) {
				if !args.Bool("status") {
					return nil, nil
				}
				return new(cacheStatus(request.Store, request.Path, request.Files, false)), nil
			},
		},
		shapes: [][]store.Column{prepColumns},
		plan: func(_ context.Context, q *question) (store.Relation, error) {
			var files []source.File
			for _, f := range q.trace.files {
				files = append(files, f.File)
			}
			return cacheStatus(q.trace.store, q.trace.path, files, !q.args.Bool("status")), nil
		},
		headline: func(_ *question, table *result.Table) string {
			for row := range table.Rows {
				if table.Cell(row, "present") != true {
					return "not cached"
				}
			}
			return "cached"
		},
	}
}

func cacheStatus(cache *store.Store, path string, files []source.File, built bool) store.Relation {
	status := struct {
		Input   string  `json:"input_path"`
		Dir     string  `json:"artifact_dir"`
		Version int     `json:"cache_version"`
		Fresh   bool    `json:"cache_fresh"`
		Built   bool    `json:"built"`
		Survey  *survey `json:"schema_survey,omitempty"`
	}{Input: path, Dir: cache.CacheDir(), Version: 1, Fresh: true, Built: built, Survey: newSurvey()}
	relation := store.Relation{Columns: prepColumns}
	for i, f := range files {
		dir, fresh := cache.Lookup(f.Path, kineto.Version)
		meta, err := kineto.ReadMeta(dir)
		if status.Fresh = status.Fresh && fresh && err == nil; status.Fresh {
			status.Survey.add(int64(i), meta)
		}
		suffix := "|" + f.Label
		if len(files) == 1 {
			status.Dir, suffix = dir, ""
		}
		for _, name := range kineto.Files {
			_, err := os.Stat(filepath.Join(dir, name))
			relation.Rows = append(relation.Rows, []any{"sidecar|" + name + suffix, name, filepath.Join(dir, name), fresh && err == nil})
		}
	}
	if !status.Fresh {
		status.Survey = nil
	}
	relation.Auxiliary = status
	return relation
}
