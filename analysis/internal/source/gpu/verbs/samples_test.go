package verbs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/ingest"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/testenv"
)

// These are the samples of docs/architecture.md.

func readLines(lines io.Reader, into *ingest.Builder) error {
	thread := into.Thread(ingest.Thread{PID: into.Text("1"), TID: into.Text("1")})
	for {
		var name string
		event := ingest.Event{Type: tables.Operator, Thread: thread}
		if _, err := fmt.Fscanln(lines, &name, &event.Start, &event.Duration); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		event.Name = into.Text(name)
		into.Add(&event)
		if err := into.CheckMemory(); err != nil {
			return err
		}
	}
}

type countRow struct {
	rowName
	step  tables.Packed
	count int64
}

var countFields = relation.Fields[countRow]{
	keyField[countRow](),
	relation.Of(stepColumn, func(r countRow) any { return r.step.Cell() }),
	relation.Of(relation.Col("count", result.Number, "The number of events.").Summed(), func(r countRow) any { return r.count }),
	identityField[countRow](), // It names the row in a baseline.
}

func countsVerb() verb {
	return verb{
		Verb:   source.Verb{Name: "counts", Doc: "Counts the events of each step.", Fields: eventFields},
		shapes: [][]relation.Column{countFields.Columns()},
		check:  func(q *boundQuery) { q.checkEvents(nil) },
		plan: func(ctx context.Context, q *boundQuery) (relation.Relation, error) {
			byStep, _ := trace.FindAxis("step")
			groups, err := analyze.Stats(ctx, q.trace, q.filter, []trace.Axis{byStep})
			var rows []countRow
			position := q.trace.StepPositions()
			for _, group := range groups {
				step := tables.Packed(group.Key[0])
				rows = append(rows, countRow{rowName{"counts|" + step.String(), position(step)}, step, group.Count})
			}
			sortLargestFirst(rows, func(r countRow) int64 { return r.count })
			return answer(q, countFields, rows, "count"), err
		},
	}
}

func (q *boundQuery) checkOneNameFilter() {
	if q.args.Has("name") && q.args.Has("name-regex") {
		q.report(source.NewProblem(codeNameConflict, "name-regex", "`name` and `name-regex` cannot be used together").
			WithHint("keep one of them").WithFix("Keep only name", source.Remove("name-regex")))
	}
}

func TestTheSamplesAreThoseOfTheManual(t *testing.T) {
	page, pageErr := os.ReadFile(testenv.Root(t, "docs", "architecture.md"))
	code, codeErr := os.ReadFile("samples_test.go")
	samples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(page, -1)
	if err := errors.Join(pageErr, codeErr); err != nil || len(samples) == 0 {
		t.Fatalf("found %d samples: %v", len(samples), err)
	}
	for _, sample := range samples {
		if !bytes.Contains(code, sample[1]) {
			t.Errorf("this sample is not compiled:\n%s", sample[1])
		}
	}
}

func TestTheSampleVerbAnswersForTheSampleFormat(t *testing.T) {
	db := store.New(store.Options{CacheDir: t.TempDir()})
	defer db.Close()
	entry, err := db.Cache.Entry(t.Context(), "samples_test.go", tables.Version, func(dir string) error {
		builder := ingest.NewBuilder(0)
		return errors.Join(readLines(strings.NewReader("outer 10 50\ninner 20 5\n"), builder), builder.Write(t.Context(), dir))
	})
	if err != nil {
		t.Fatal(err)
	}
	meta, err := tables.ReadMeta(entry.Dir())
	names := trace.NewNames()
	if err := errors.Join(err, names.Load(entry.Dir())); err != nil {
		t.Fatal(err)
	}
	opened, err := trace.Open(t.Context(), source.Request{Store: db}, []*trace.File{{Meta: meta, Entry: entry}}, names, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	counts, err := countsVerb().export().Bind(schema.Args{}, Opened{opened}).Plan(t.Context())
	if got := fmt.Sprint(counts.Rows); err != nil || got != "[[counts|none <nil> 2 none]]" {
		t.Errorf("got %s and %v, want two events without a step", got, err)
	}

	q := &boundQuery{args: schema.Args{"name": "a", "name-regex": "b"}}
	q.checkOneNameFilter()
	if len(q.problems) != 1 {
		t.Errorf("got the problems %v, want one", q.problems)
	}
}
