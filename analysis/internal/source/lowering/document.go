package lowering

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

// Kind is the kind of document that holds lowering records.
type Kind struct{}

// Match implements [document.Kind].
func (Kind) Match(path string, head []byte) bool {
	return slices.Contains([]string{".json", ".jsonl"}, strings.ToLower(filepath.Ext(path))) && holdsRecords(head)
}

// Codes implements [document.Kind].
func (Kind) Codes() []diagnostics.Code { return recordCodes }

// Parse implements [document.Kind].
func (Kind) Parse(f document.File) document.Document {
	parsed, _ := read(context.Background(), f.Text) // Its only error is the context's.
	d := &recordFile{File: f, trace: &trace{records: parsed.records, names: nameFiles(parsed.records)}}
	d.found = append(parsed.damage(), parsed.remarks()...)
	slices.SortStableFunc(d.found, func(a, b diagnostics.Diagnostic) int { return a.Span.Start - b.Span.Start })
	return d
}

// A recordFile is a file of records that is open in its own right.
type recordFile struct {
	document.File
	trace *trace
	found []diagnostics.Diagnostic

	places atomic.Pointer[map[result.SourceLine]result.Location] // Of the user's frames, once Evaluate has looked.
}

func (d *recordFile) Diagnostics() []diagnostics.Diagnostic { return d.found }

func (d *recordFile) Evaluate(ctx context.Context, host document.Host, emit func(result.Part)) error {
	answer, err := d.answer(ctx)
	if err != nil {
		return err
	}
	emit(result.Part{Key: "records", Hints: d.hints(), Answers: []result.Answer{answer}})

	places, found := d.locate(ctx, host)
	d.places.Store(&places)
	host.Watch(filepath.Dir(d.Path))
	if n := partitions(d.Path); n > 1 {
		found = append(found, partialFile.At(diagnostics.Span{End: min(1, len(d.Text))}, partialMessage, n))
	}
	emit(result.Part{Key: "surroundings", Diagnostics: found})
	return ctx.Err()
}

// answer counts the operators by line, which is what run prints for the file.
func (d *recordFile) answer(ctx context.Context) (result.Answer, error) {
	rel, err := planStats(ctx, schema.Args{groupKey: []string{"line"}}, d.trace)
	table := &result.Table{Rows: rel.Rows, Matched: int64(len(rel.Rows)), Main: rel.Main}
	for _, column := range rel.Columns {
		table.Columns = append(table.Columns, column.Column)
	}
	links := map[int]result.SourceLine{}
	for row := range table.Rows {
		if at, ok := linkRow(table, row); ok {
			links[row] = at
		}
	}
	return result.Answer{Name: "lines", Headline: d.trace.Headline(), Table: table, Links: links}, err
}

// hints says after each record's opening brace what it is, so that the file can be read folded.
func (d *recordFile) hints() []result.Hint {
	hints := make([]result.Hint, len(d.trace.records))
	for i, r := range d.trace.records {
		hints[i] = result.Hint{Offset: r.at.Start + 1, Label: human.Cut(d.headline(r), human.HintWidth), Tooltip: d.describe(r)}
	}
	return hints
}

func (d *recordFile) headline(r *record) string {
	op, origin := r.tosaOp(), human.Join(d.trace.names.line(r), strings.TrimPrefix(r.modulePath(), "(root)"))
	if op == "" {
		op = r.operator.v
	}
	if origin == "" {
		origin = r.stack.lastPass()
	}
	return human.Plain(human.Join(op, origin))
}

// describe returns a record's origin as Markdown.
func (d *recordFile) describe(r *record) string {
	var out strings.Builder
	for _, a := range axes {
		if value := a.value(d.trace, r); value != "" && a.name != "pass" {
			fmt.Fprintf(&out, "- %s: %s\n", a.name, human.Code(value))
		}
	}
	if f := r.stack.user(); f != nil && f.Source != "" {
		fmt.Fprintf(&out, "\n%s\n", human.Code(f.Source))
	}
	return out.String()
}

// recordAt returns nil between records.
func (d *recordFile) recordAt(offset int) *record {
	records := d.trace.records
	i := sort.Search(len(records), func(i int) bool { return records[i].at.End >= offset })
	if i == len(records) || !records[i].at.Contains(offset) {
		return nil
	}
	return records[i]
}

// Hover implements [document.Hoverer]. It answers on the lines that name the record, and not all over it.
func (d *recordFile) Hover(offset int) *result.Hover {
	r := d.recordAt(offset)
	if r == nil {
		return nil
	}
	spans := []diagnostics.Span{r.id.at, r.node.at, r.operator.at}
	if r.tosa != nil {
		spans = append(spans, r.tosa.output.at, r.tosa.name.at, r.tosa.id.at)
	}
	for _, span := range spans {
		if known(span) && span.Contains(offset) {
			return &result.Hover{Span: span, Markdown: d.describe(r)}
		}
	}
	return nil
}

// Symbols implements [document.Outliner].
func (d *recordFile) Symbols() []result.Symbol {
	symbols := make([]result.Symbol, len(d.trace.records))
	for i, r := range d.trace.records {
		symbols[i] = result.Symbol{Name: strings.TrimSpace(fmt.Sprint(r.position, " ", d.headline(r))), Detail: human.Plain(r.atenOp()), Span: r.at, NameSpan: r.anchor()}
	}
	return symbols
}
