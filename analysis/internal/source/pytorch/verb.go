package pytorch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// A verb is a source.Verb whose functions take this source's own types.
type verb struct {
	source.Verb
	// shapes lists the columns of each kind of row that it can return, for the verb schema.
	shapes   [][]store.Column
	check    func(*question)
	plan     func(context.Context, *question) (store.Relation, error)
	headline func(*question, *result.Table) string
	drill    func(q *question, table *result.Table, row int) (source.Starter, bool)
}

// A question is a verb's arguments, what has been read from them, and what is wrong with them.
type question struct {
	verb     string
	args     schema.Args
	trace    *trace // Nil while only the text is checked.
	problems []source.Problem

	types     typeSet
	durations interval // Both ends included.
	window    *interval
	names     func(string) bool // Nil without a filter on names.
}

func (q *question) report(problem source.Problem) { q.problems = append(q.problems, problem) }

// perStep reports whether the engine will divide by the steps, so that work without one must be left out.
func (q *question) perStep() bool { return q.args.Has("per") }

func (v verb) ask(args schema.Args, from source.Trace) *question {
	q := &question{verb: v.Name, args: args, types: allTypes, durations: everything}
	q.trace, _ = from.(*trace)
	if v.check != nil {
		v.check(q)
	}
	return q
}

func (v verb) export() source.Verb {
	exported := v.Verb
	// VeloQ reads the values of flags, then the limit, and only then checks axes, scope and names.
	for _, code := range []diagnostics.Code{codeBadInterval, codeUnknownType, codeEmptyTypes, codeBadDuration, codeMissingBound, codeBadFrom, codeBadTo, codeEmptyWindow} {
		exported.BeforeLimit = append(exported.BeforeLimit, code.Name)
	}
	exported.Check = func(args schema.Args, from source.Trace) []source.Problem { return v.ask(args, from).problems }
	exported.Plan = func(ctx context.Context, args schema.Args, from source.Trace) (store.Relation, error) {
		return v.plan(ctx, v.ask(args, from))
	}
	if v.headline != nil {
		exported.Headline = func(args schema.Args, from source.Trace, table *result.Table) string {
			return v.headline(v.ask(args, from), table)
		}
	}
	if v.drill != nil {
		exported.Drill = func(args schema.Args, from source.Trace, table *result.Table, row int) (source.Starter, bool) {
			return v.drill(v.ask(args, from), table, row)
		}
	}
	for _, key := range []string{"name", "name-regex", "under", "duration", "is-comm", "type", "step", "stream", "device", "rank", "from"} {
		if _, ok := schema.Find(v.Fields, key); ok {
			exported.Filters = append(exported.Filters, key)
		}
	}
	return exported
}

// carried returns those of the question's arguments that a closer look should keep.
func (q *question) carried(keys ...string) schema.Args {
	args := schema.Args{}
	for _, key := range keys {
		if q.args.Has(key) {
			args[key] = q.args[key]
		}
	}
	return args
}

// The columns that several verbs have.
var (
	keyColumn      = store.Col("key", result.Text, "Names the row.").Detailed()
	rankColumn     = store.Col("rank", result.ID, "The rank, if the trace says it.")
	deviceColumn   = store.Col("device", result.ID, "The device's index within its rank.")
	stepColumn     = store.Col("step", result.ID, "The step's number.")
	startColumn    = store.Col("start_ns", result.Timestamp, "When it began.")
	durationColumn = store.Col("duration_ns", result.Duration, "How long it lasted.").Summed()
	// identityColumn is for verbs that name their rows in Go. See store.Relation.Identity.
	identityColumn = hidden("identity", result.Text)
)

func hidden(name string, kind result.Type) store.Column {
	column := store.Col(name, kind, "")
	column.Hidden = true
	return column
}

// nested marks a column whose rows may lie inside each other.
func nested(column store.Column) store.Column {
	column.SumOf = "self_ns"
	return column
}

// without returns the relation less one column, which its rows have but the trace cannot fill.
func without(relation store.Relation, name string) store.Relation {
	at := slices.IndexFunc(relation.Columns, func(c store.Column) bool { return c.Name == name })
	relation.Columns = slices.Delete(slices.Clone(relation.Columns), at, at+1)
	for i, row := range relation.Rows {
		relation.Rows[i] = slices.Delete(row, at, at+1)
	}
	return relation
}

// integer returns a cell that holds an integer, and 0 for NULL.
func integer(cell any) int64 {
	n, _ := cell.(int64)
	return n
}

// scanIntegers stores a row's first cells in the fields.
func scanIntegers(row []any, fields ...*int64) {
	for i, field := range fields {
		*field = integer(row[i])
	}
}

func text(cell any) string {
	s, _ := cell.(string)
	return s
}

// orNil returns a cell that is unknown if value is its type's zero.
func orNil[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// pointed returns the cell for an integer that may be absent.
func pointed(value *int64) any {
	if value == nil {
		return nil
	}
	return *value
}

// label writes a cell as part of a key.
func label(cell any) string {
	switch v := cell.(type) {
	case nil:
		return "none"
	case int64:
		return strconv.FormatInt(v, 10)
	}
	return fmt.Sprint(cell)
}

// percent returns the cell for part's share of whole.
func percent(part, whole int64) any {
	if whole == 0 {
		return nil
	}
	return 100 * float64(part) / float64(whole)
}

// jsonCell returns the cell for a value made of maps, slices, structs and scalars, which cannot fail to encode.
func jsonCell(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return json.RawMessage(strings.TrimSpace(out.String()))
}

// total returns the sum of an additive column over all matched rows.
func total(table *result.Table, column string) float64 { return human.Float(table.Totals[column]) }

// largest returns the row with the most in a column.
func largest(table *result.Table, column string) int {
	best := 0
	for row := range table.Rows {
		if human.Float(table.Cell(row, column)) > human.Float(table.Cell(best, column)) {
			best = row
		}
	}
	return best
}

// finding writes facts and then a name, which gets what room a hint has left, and its share.
func finding(facts, name, share string) string {
	const fewest = 14
	room := human.HintWidth - len([]rune(facts+" · "+share)) - min(len(share), 1)
	return human.Join(facts, strings.TrimSpace(human.Name(name, max(room, fewest))+" "+share))
}
