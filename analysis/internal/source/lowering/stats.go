package lowering

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/spelling"
)

const groupKey = "group-by"

var statsVerb = source.Verb{
	Name:    "stats",
	Doc:     "Counts TOSA operators by kind, line, module, pass or call.",
	Fields:  append([]schema.Field{groupField()}, filterFields()...),
	Limit:   50,
	Filters: axisNames(),
	Link:    linkRow,
	Bind: source.Funcs{
		Check:    checkAxes,
		Plan:     planStats,
		Headline: statsHeadline,
		Drill:    drillStats,
	}.Bind,
}

func groupField() schema.Field {
	field := schema.Field{Name: groupKey, Kind: schema.List, Default: "tosa-op", Doc: "The axes that make a row. Each operator is in one row."}
	for _, a := range axes {
		field.Choices = append(field.Choices, schema.Choice{Value: a.name, Doc: a.doc})
	}
	return field
}

func checkAxes(args schema.Args, _ source.Trace) (problems []source.Problem) {
	for _, name := range args.List(groupKey) {
		if _, ok := findAxis(name); ok {
			continue
		}
		p := source.NewProblem(unknownAxis, groupKey, "unknown axis %.80q", name).At(name).WithHint("the axes are %s", strings.Join(axisNames(), ", "))
		if meant, ok := spelling.Nearest(name, axisNames()); ok {
			p = p.WithFix("Group by "+meant, source.Replace(groupKey, name, meant))
		}
		problems = append(problems, p)
	}
	return problems
}

// grouping returns a query's axes in the order given, without repeats.
func grouping(args schema.Args) (by []axis) {
	for _, name := range args.List(groupKey) {
		if a, ok := findAxis(name); ok && !slices.ContainsFunc(by, func(b axis) bool { return b.name == name }) {
			by = append(by, a)
		}
	}
	return by
}

// keyEscaper keeps the keys of different rows different.
var keyEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`)

func planStats(_ context.Context, args schema.Args, from source.Trace) (relation.Relation, error) {
	t, by := from.(*trace), grouping(args)
	records := t.filter(args, "")
	groups := map[string][]*record{}
	for _, r := range records {
		parts := make([]string, len(by))
		for i, a := range by {
			parts[i] = "|" + a.name + ":" + keyEscaper.Replace(a.of(t, r))
		}
		slices.Sort(parts)
		key := "stats" + strings.Join(parts, "")
		groups[key] = append(groups[key], r)
	}

	rel := relation.Relation{Columns: []relation.Column{keyColumn}, Main: "count", Identity: relation.Ident(keyColumn.Name)}
	var names []string
	for _, a := range by {
		rel.Columns, names = append(rel.Columns, relation.Col("axes."+a.name, result.Text, a.doc)), append(names, a.name)
	}
	rel.Auxiliary = map[string]any{"group_by": append([]string{}, names...)}
	rel.Columns = append(rel.Columns,
		relation.Col("count", result.Number, "The number of TOSA operators.").Summed(),
		relation.Col("share_pct", result.Percent, "The share of the operators that passed the filters."))
	// A row that is of one TOSA operator already says which.
	mixed, lined := !slices.Contains(names, "tosa-op"), slices.Contains(names, "line")
	if mixed {
		column := relation.Col("operators", result.Text, "The row's TOSA operators, with their counts.")
		column.Detail = len(operators(records)) == 1
		rel.Columns = append(rel.Columns, column)
	}
	if lined {
		rel.Columns = append(rel.Columns, placeColumns...)
	}

	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(len(groups[b])-len(groups[a]), strings.Compare(a, b))
	}) {
		group, row := groups[key], []any{key}
		for _, a := range by {
			row = append(row, a.of(t, group[0]))
		}
		row = append(row, int64(len(group)), 100*float64(len(group))/float64(len(records)))
		if mixed {
			row = append(row, list(operators(group), wholeList))
		}
		if lined {
			row = append(row, placeCells(group[0])...)
		}
		rel.Rows = append(rel.Rows, row)
	}
	return rel, nil
}

func statsHeadline(args schema.Args, _ source.Trace, table *result.Table) string {
	total := human.Float(table.Totals["count"])
	facts := human.Plural(total, "operator")
	if op := args.Text("tosa-op"); op != "" && op != none && !strings.ContainsAny(op, "*?") {
		facts = human.Count(total) + " " + op
	}
	by := grouping(args)
	if len(by) == 0 || args.Has("baseline") { // The engine names the row that changed most.
		return facts
	}
	values := make([]string, len(by))
	for i, a := range by {
		values[i], _ = table.Cell(0, "axes."+a.name).(string)
	}
	count, top := human.Count(human.Float(table.Cell(0, "count"))), strings.Join(values, ", ")
	if by[0].name != "tosa-op" {
		top = "from " + top
	}
	return human.Join(facts, count+" "+top)
}

// drillStats lists the records of a row.
func drillStats(args schema.Args, _ source.Trace, table *result.Table, row int) (source.Starter, bool) {
	search := source.Starter{Name: "operators", Comment: "The operators of one row.", Verb: "search", Args: schema.Args{}}
	for _, a := range axes {
		if value, grouped := table.Cell(row, "axes."+a.name).(string); grouped {
			search.Args[a.name] = value
		} else if args.Has(a.name) {
			search.Args[a.name] = args.Text(a.name)
		}
	}
	return search, human.Float(table.Cell(row, "count")) > 0
}
