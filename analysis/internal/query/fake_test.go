package query

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/bug"
)

func TestMain(m *testing.M) { bug.Main(m) }

// An op is a row of the fake source.
type op struct {
	Name    string
	Self    int64
	Step    int64 // A label only.
	Rank    int64
	Partial bool // Not judged.
}

// A recording is a fake trace, and the content of its file.
type recording struct {
	Source string
	Steps  int64
	Ops    []op

	from *fake
}

// fake is a source whose one verb, ops, lists what its files hold.
type fake struct {
	name          string
	opens, closes atomic.Int64
	opening       func(context.Context, source.Request) error // May be nil.
}

func (f *fake) Name() string              { return f.name }
func (f *fake) Doc() string               { return "" }
func (f *fake) Verbs() []source.Verb      { return []source.Verb{opsVerb(inGo)} }
func (f *fake) Codes() []diagnostics.Code { return nil }
func (f *fake) Detect(head []byte) bool {
	return bytes.HasPrefix(head, []byte(`{"Source":"`+f.name+`"`))
}

func fakeError(name string) diagnostics.Code {
	return diagnostics.Code{Name: "fake." + name, Severity: diagnostics.Error}
}

func (f *fake) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	f.opens.Add(1)
	all := &recording{from: f}
	for _, file := range request.Files {
		var one recording
		if data, _ := source.ReadHead(file.Path); json.Unmarshal(data, &one) != nil {
			return nil, source.NewProblem(fakeError("broken"), "", "%s is broken", file.Path)
		}
		all.Steps, all.Ops = one.Steps, append(all.Ops, one.Ops...)
	}
	if f.opening != nil {
		if err := f.opening(ctx, request); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r *recording) Headline() string           { return fmt.Sprint(r.Ops) }
func (r *recording) Span() *result.TraceSpan    { return nil }
func (r *recording) Warnings() []source.Problem { return nil }
func (r *recording) Starters() []source.Starter { return nil }
func (r *recording) Close()                     { r.from.closes.Add(1) }

func (r *recording) Values(key string, _ schema.Args) (values []schema.Choice) {
	for _, o := range r.Ops {
		values = append(values, schema.Choice{Value: map[string]string{"name": o.Name, "rank": fmt.Sprint(o.Rank)}[key]})
	}
	return values
}

// A form is one of the ways in which a verb can hand over the same rows.
type form string

const (
	inGo     form = "rows in Go"
	selected form = "a select"
	finished form = "a select with late columns"
)

func opsVerb(as form) source.Verb {
	return source.Verb{
		Name: "ops", Limit: 50, Filters: []string{"name", "rank", "device"},
		Fields: []schema.Field{{Name: "name"}, {Name: "rank", Kind: schema.Integer}, {Name: "device", Kind: schema.Integer}},
		Bind: source.Funcs{
			Check: func(args schema.Args, _ source.Trace) []source.Problem {
				if args.Has("device") && !args.Has("rank") {
					return []source.Problem{source.NewProblem(fakeError("parent"), "device", "a device needs a rank")}
				}
				return nil
			},
			Plan: func(_ context.Context, args schema.Args, trace source.Trace) (relation.Relation, error) {
				return trace.(*recording).relation(args, as), nil
			},
			Drill: func(_ schema.Args, _ source.Trace, table *result.Table, row int) (source.Starter, bool) {
				return source.Starter{Name: table.Cell(row, "axes.name").(string)}, true
			},
		}.Bind,
		Link: func(table *result.Table, row int) (result.SourceLine, bool) {
			name := table.Cell(row, "axes.name").(string)
			return result.SourceLine{File: name}, strings.HasSuffix(name, ".py")
		},
	}
}

// wrapPlan returns a verb whose plan is wrapper, which is given the original.
func wrapPlan(verb source.Verb, wrapper func(context.Context, planFunc) (relation.Relation, error)) source.Verb {
	bind := verb.Bind
	verb.Bind = func(args schema.Args, trace source.Trace) source.BoundQuery {
		bound := bind(args, trace)
		plan := bound.Plan
		bound.Plan = func(ctx context.Context) (relation.Relation, error) { return wrapper(ctx, plan) }
		return bound
	}
	return verb
}

type planFunc = func(context.Context) (relation.Relation, error)

// relation has a row per op, in the file's order. An op's total is twice its self time, its bytes equal it, and its count is 1.
func (r *recording) relation(args schema.Args, as form) relation.Relation {
	total := relation.Col("total_ns", result.Duration, "").Summed()
	total.SumOf = "self_ns"
	name, partial := relation.Col("axes.name", result.Text, ""), relation.Col("partial", result.Boolean, "")
	name.Late = as == finished
	rel := relation.Relation{
		Columns: []relation.Column{
			name, relation.Col("axes.step", result.Text, ""), relation.Col("rank", result.ID, ""), partial,
			relation.Col("count", result.Number, "").Summed(), relation.Col("self_ns", result.Duration, "").Summed(), total,
			relation.Col("peak_bytes", result.Bytes, ""), relation.Col("self_pct", result.Percent, ""), relation.Col("args", result.JSON, ""),
		},
		Main: "self_ns", Identity: relation.Ident("axes.name"), Steps: r.Steps,
	}
	values := []relation.SQL{relation.Q("(-1, '', '', 0::BIGINT, false, 0::BIGINT, 0::BIGINT, 0::BIGINT, 0::BIGINT, 0::DOUBLE, '')")}
	for i, o := range r.Ops {
		if args.Has("name") && !source.MatchGlob(args.Text("name"), o.Name) || args.Has("rank") && args.Int("rank") != o.Rank {
			continue
		}
		if o.Partial {
			rel.Judged = relation.Q("NOT partial")
		}
		step := "none"
		if o.Step > 0 {
			step = strconv.FormatInt(o.Step, 10)
		}
		rel.Rows = append(rel.Rows, []any{o.Name, step, o.Rank, o.Partial, int64(1), o.Self, 2 * o.Self, o.Self, float64(o.Self) / 1e6, json.RawMessage("[1]")})
		values = append(values, relation.Q("(?, ?::VARCHAR, ?::VARCHAR, ?, ?::BOOLEAN, 1, ?, ?, ?, ?::DOUBLE, '[1]')",
			i, o.Name, step, o.Rank, o.Partial, o.Self, 2*o.Self, o.Self, float64(o.Self)/1e6))
	}
	if as == inGo {
		return rel
	}
	first := relation.Ident("axes.name")
	if as == finished {
		first = relation.Q("raw")
		rel.Finish = func(rows relation.SQL) relation.SQL { return relation.Q(`SELECT *, raw AS "axes.name" FROM (?)`, rows) }
	}
	rel.Rows, rel.Order = nil, relation.Q("i")
	rel.Select = relation.Q(`SELECT * FROM (VALUES ?) t(i, ?, "axes.step", rank, partial, count, self_ns, total_ns, peak_bytes, self_pct, args) WHERE i >= 0`,
		relation.Join(", ", values...), first)
	return rel
}

// A bench is an engine over two fake sources, and a folder for their files.
type bench struct {
	*engine
	t           testing.TB
	dir         string
	fake, other *fake
}

func newBench(t testing.TB) *bench {
	db := store.New(store.Options{CacheDir: t.TempDir()})
	b := &bench{t: t, dir: t.TempDir(), fake: &fake{name: "fake"}, other: &fake{name: "other"}}
	b.engine = newEngine(db, defaultLimits, []source.Source{b.fake, b.other})
	t.Cleanup(func() {
		b.Close()
		must(t, db.Close())
	})
	return b
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) write(name, content string) string {
	b.t.Helper()
	path := filepath.Join(b.dir, name)
	must(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(b.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func fileOf(steps int64, ops ...op) string {
	data, _ := json.Marshal(recording{Source: "fake", Steps: steps, Ops: ops})
	return string(data)
}

func (b *bench) tryOpen(patterns ...string) (Trace, error) {
	return b.Open(b.t.Context(), TraceRef{Dir: b.dir, Patterns: patterns}, nil, nil)
}

func (b *bench) mustOpen(patterns ...string) Trace {
	b.t.Helper()
	trace, err := b.tryOpen(patterns...)
	must(b.t, err)
	b.t.Cleanup(trace.Release)
	return trace
}

// trace returns an open trace that has no files.
func (b *bench) trace(steps int64, ops ...op) Trace {
	return &handle{b.engine, &openedTrace{from: b.fake, trace: &recording{Steps: steps, Ops: ops, from: b.fake}, holds: 1}, func() {}}
}

// query reads keys written as "where: a > 1, b > 2; limit: 3".
func (b *bench) query(verb source.Verb, keys string, trace, baseline Trace) Query {
	b.t.Helper()
	args := schema.Args{}
	for pair := range strings.SplitSeq(keys, ";") {
		if key, value, ok := strings.Cut(strings.TrimSpace(pair), ": "); ok {
			field, _ := schema.Find(b.Fields(verb), key)
			var err error
			args[key], err = field.Parse(value)
			must(b.t, err)
		}
	}
	if baseline != nil {
		args[keyBaseline] = "before"
	}
	return Query{Source: b.fake, Verb: verb, Args: args, Trace: trace, Baseline: baseline}
}

func (b *bench) run(query Query) Outcome {
	b.t.Helper()
	outcome, err := b.Run(b.t.Context(), query)
	must(b.t, err)
	return outcome
}

// eachForm runs a test once for each way of handing over rows.
func eachForm(t *testing.T, test func(t *testing.T, b *bench, verb source.Verb)) {
	for _, as := range []form{inGo, selected, finished} {
		t.Run(string(as), func(t *testing.T) { test(t, newBench(t), opsVerb(as)) })
	}
}

// cells writes some columns of an answer: "a 1 | b 2".
func cells(outcome Outcome, names ...string) string {
	table := outcome.Answer.Table
	if table == nil {
		return fmt.Sprint("no table: ", outcome.Problems)
	}
	var rows []string
	for row := range table.Rows {
		var texts []string
		for _, name := range names {
			cell := table.Cell(row, name)
			if f, ok := cell.(float64); ok {
				cell = strconv.FormatFloat(f, 'f', -1, 64)
			}
			texts = append(texts, fmt.Sprint(cell))
		}
		rows = append(rows, strings.Join(texts, " "))
	}
	return strings.Join(rows, " | ")
}

func codesOf(problems []source.Problem) string {
	var codes []string
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return strings.Join(codes, " ")
}

// fixed returns the query with a fix applied.
func fixed(query Query, fix source.Fix) Query {
	args := schema.Args{}
	for key, value := range query.Args {
		args[key] = value
	}
	for _, edit := range fix.Edits {
		switch items := slices.Clone(args.List(edit.Key)); {
		case edit.Item != "" && edit.Value != nil:
			items[slices.Index(items, edit.Item)] = edit.Value.(string)
			args[edit.Key] = items
		case edit.Item != "":
			args[edit.Key] = slices.DeleteFunc(items, func(item string) bool { return item == edit.Item })
		case edit.Value != nil:
			args[edit.Key] = edit.Value
		default:
			delete(args, edit.Key)
		}
	}
	if query.Args = args; !args.Has(keyBaseline) {
		query.Baseline = nil
	}
	return query
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}
