package verbs

import (
	"maps"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
)

// carried returns those of the query's arguments that a closer look should keep.
func (q *boundQuery) carried(keys ...string) schema.Args {
	args := schema.Args{}
	for _, key := range keys {
		if q.args.Has(key) {
			args[key] = q.args[key]
		}
	}
	return args
}

// carriedFilters returns all the query's filters on events.
func (q *boundQuery) carriedFilters() schema.Args {
	args := schema.Args{}
	for _, field := range eventFields {
		maps.Copy(args, q.carried(field.Name))
	}
	return args
}

// drillEvent follows the event whose id is in a column to what it is related to.
func drillEvent(column string) func(*boundQuery, *result.Table, int) (source.Starter, bool) {
	return func(_ *boundQuery, table *result.Table, row int) (source.Starter, bool) {
		id := text(table.Cell(row, column))
		return source.Starter{Name: slug(id), Verb: "correlate", Args: schema.Args{"ids": []string{id}}}, id != ""
	}
}

// deviceArgs returns the filters that choose a row's rank, device and step.
func deviceArgs(table *result.Table, row int) schema.Args {
	args := schema.Args{}
	for _, key := range []string{"rank", "device", "step"} {
		if value := table.Cell(row, key); value != nil {
			args[key] = value
		}
	}
	return args
}

// exactGlob returns a glob that matches name, and is short enough to read.
func exactGlob(name string) string {
	const longest = 400
	glob := []rune(strings.ReplaceAll(name, "*", "?"))
	if len(glob) > longest {
		return string(glob[:longest]) + "*"
	}
	return string(glob)
}

// slug turns a name into a query's.
func slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(human.Name(name, 32)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(append([]string{"in"}, words...), "-")
}
