package sandbox

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// The functions that a guarded query may call for rows. Others have effects though they are part of a SELECT:
// enable_logging writes files.
var tableFunctions = []string{"range", "generate_series", "unnest"}

// The scalar functions that show the cache's paths, write to the log, or bind a statement that has not been checked.
var forbiddenFunctions = []string{"current_setting", "getenv", "getvariable", "json_serialize_plan", "pg_get_viewdef", "write_log"}

// checkTree returns the statement in a tree from json_serialize_sql. It fails unless that is one SELECT that reads only the tables.
func checkTree(tree string, tables []string) (statement any, err error) {
	var parsed struct {
		Error      bool
		Type       string `json:"error_type"`
		Message    string `json:"error_message"`
		Statements []any
	}
	// DuckDB writes a constant such as 1e999 as a word that JSON lacks. Inside a string the change is harmless.
	if err := json.Unmarshal([]byte(strings.NewReplacer(":Infinity", ":0", ":-Infinity", ":0").Replace(tree)), &parsed); err != nil {
		return nil, fault(Invalid, "the statement is nested too deeply to be checked")
	}
	switch {
	case parsed.Error && parsed.Type == "parser":
		return nil, fault(Invalid, "%s", parsed.Message)
	case parsed.Error:
		return nil, fault(Forbidden, "only a SELECT can be run; a PIVOT needs its IN list")
	case len(parsed.Statements) == 0:
		return nil, fault(Invalid, "there is no statement")
	case len(parsed.Statements) > 1:
		return nil, fault(Forbidden, "only one SELECT can be run, and there are %d", len(parsed.Statements))
	}
	return parsed.Statements[0], treeChecker{tables}.check(parsed.Statements[0], tables)
}

type treeChecker struct{ tables []string }

// A treeNode is an object of the parse tree.
type treeNode = map[string]any

func textOf(n treeNode, key string) string {
	text, _ := n[key].(string)
	return text
}

// foldName ignores letter case as DuckDB does: in ASCII only.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// check walks a part of the tree in which the names in scope are tables. Scope matters: outside the query that
// defines it, a common table named duckdb_views is the real one.
func (c treeChecker) check(value any, scope []string) error {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			if err := c.check(item, scope); err != nil {
				return err
			}
		}
	}
	n, ok := value.(treeNode)
	if !ok {
		return nil
	}
	with, _ := n["cte_map"].(treeNode)
	definitions, _ := with["map"].([]any)
	for _, item := range definitions {
		definition, _ := item.(treeNode)
		if err := c.check(definition["value"], scope); err != nil {
			return err
		}
		scope = append(slices.Clip(scope), foldName(textOf(definition, "key")))
	}
	if err := c.checkNode(n, scope); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(n)) {
		inner := scope
		if key == "right" && n["type"] == "RECURSIVE_CTE_NODE" {
			inner = append(slices.Clip(scope), foldName(textOf(n, "cte_name")))
		}
		if key != "cte_map" {
			if err := c.check(n[key], inner); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c treeChecker) checkNode(n treeNode, scope []string) error {
	if name := foldName(textOf(n, "function_name")); slices.Contains(forbiddenFunctions, name) {
		return fault(Forbidden, "the function %s cannot be called", name)
	}
	_, aliased := n["alias"]
	if _, sampled := n["sample"]; !sampled || !aliased {
		return nil // Only a source of rows has both.
	}
	switch n["type"] {
	case "EMPTY", "EXPRESSION_LIST", "JOIN", "PIVOT", "SUBQUERY":
		return nil
	case "BASE_TABLE":
		name := strings.TrimLeft(textOf(n, "catalog_name")+"."+textOf(n, "schema_name")+"."+textOf(n, "table_name"), ".")
		if textOf(n, "catalog_name")+textOf(n, "schema_name") == "" && slices.Contains(scope, foldName(textOf(n, "table_name"))) {
			return nil
		}
		return fault(Forbidden, "the table %s cannot be read, only %s", name, strings.Join(c.tables, ", "))
	case "TABLE_FUNCTION":
		call, _ := n["function"].(treeNode)
		name := foldName(textOf(call, "function_name"))
		if slices.Contains(tableFunctions, name) {
			return nil
		}
		return fault(Forbidden, "the table function %s cannot be called, only %s", name, strings.Join(tableFunctions, ", "))
	}
	return fault(Forbidden, "only a plain SELECT can be run, not SHOW, DESCRIBE or SUMMARIZE")
}
