package lowering

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/analysis/internal/syntax"
	"veloq-lsp/diagnostics"
)

// A file is the readable records of one text, and what was wrong in reading them.
type file struct {
	records []*record
	faults  []diagnostics.Diagnostic // In the order of the text.
	listed  bool                     // The records are the items of an array, as in debug.json.
}

var recordKeys = []string{"event_id", "aten_info", "tosa_info", "torch_info"}

var recordStart = regexp.MustCompile(`\{\s*"(` + strings.Join(recordKeys, "|") + `)"\s*:`)

// holdsRecords reports whether a file has a record at its start, even one that lacks a field, has its keys in another order or breaks off early.
func holdsRecords(text []byte) bool {
	head := syntax.ParseHead(string(text))
	isRecord := func(node *syntax.Node) bool {
		keys := head.CountKeys(node, recordKeys...)
		return keys >= 2 || keys == 1 && (node.Damaged && bytes.Contains(text, []byte(`"aten_info"`)) ||
			head.CountKeys(node.Get("torch_info"), "stack_trace", "node_trace", "nn_module_stack") > 0)
	}
	return isRecord(head.Root) || slices.ContainsFunc(head.Root.Items, isRecord)
}

// read takes an array of records, or records one after another as they are when taken out of a .tosa file.
// It parses one record at a time, so that a syntax error costs that record alone, and memory stays near the text's size.
func read(ctx context.Context, source string) (*file, error) {
	r := reader{source: source, file: &file{}}
	r.skipPreamble()
	if r.listed = r.take('['); r.listed && r.take(']') {
		r.finish()
		return r.file, nil
	}
	for ctx.Err() == nil {
		switch intact := r.item(); {
		case r.offset == len(source) && (!intact || !r.listed):
			return r.file, nil
		case !intact || !r.listed || r.take(','):
		case r.take(']'):
			r.finish()
			return r.file, nil
		case r.offset == len(source):
			r.fault(truncated.At(r.here(), "the array of records is not closed"))
			return r.file, nil
		default:
			r.fault(badSyntax.At(r.here(), "a comma or a closing bracket must follow a record"))
			if r.offset = r.nextRecord(r.offset); r.offset == len(source) {
				return r.file, nil
			}
		}
	}
	return nil, ctx.Err()
}

type reader struct {
	*file
	source   string
	position int // Of the next item.
	offset   int // Never in white space.
	decoder  jsontext.Decoder
}

// item reads one item, and reports whether it was well-formed JSON. If not, it goes on to the next record.
func (r *reader) item() bool {
	span := diagnostics.Span{Start: r.offset}
	r.decoder.Reset(strings.NewReader(r.source[r.offset:]), jsontext.AllowDuplicateNames(true))
	err := r.decoder.SkipValue()
	if span.End = r.offset + int(r.decoder.InputOffset()); err != nil {
		// An open string may have swallowed the next record's brace. Going further back would read nested text over and over.
		const swallowed = 64
		span.End = r.nextRecord(min(max(span.Start+1, span.End-swallowed), len(r.source)))
	}
	r.offset = span.End
	r.skipSpace()

	tree := syntax.ParseJSONAt(r.source, span)
	for _, err := range tree.Errors {
		switch {
		case err.Kind != syntax.Truncated:
			r.fault(err.Diagnostic(badSyntax))
		case span.End == len(r.source):
			r.fault(err.Diagnostic(truncated))
		default:
			r.fault(badSyntax.At(err.Span, "the record is not closed before the next one starts"))
		}
	}
	if tree.Root.Intact() {
		d := decoder{}
		if record := d.record(tree.Root); record != nil {
			record.position = r.position
			r.records = append(r.records, record)
		}
		r.faults = append(r.faults, d.faults...)
	}
	if err == nil || strings.HasPrefix(r.source[span.Start:], "{") { // Stray text takes no record's place.
		r.position++
	}
	return err == nil
}

// nextRecord returns the offset of the first record from an offset on, or the end of the text.
func (r *reader) nextRecord(from int) int {
	if at := recordStart.FindStringIndex(r.source[from:]); at != nil {
		return from + at[0]
	}
	return len(r.source)
}

func (r *reader) finish() {
	if r.offset < len(r.source) {
		r.fault(badSyntax.At(r.here(), "more text follows the array of records, and is not read"))
	}
}

func (r *reader) take(c byte) bool {
	if r.offset == len(r.source) || r.source[r.offset] != c {
		return false
	}
	r.offset++
	r.skipSpace()
	return true
}

func (r *reader) skipSpace() {
	r.offset = len(r.source) - len(strings.TrimLeft(r.source[r.offset:], " \t\r\n"))
}

// here returns the empty span at the offset, or at the end of the last line that has text.
func (r *reader) here() diagnostics.Span {
	at := r.offset
	if at == len(r.source) {
		at = len(strings.TrimRight(r.source, " \t\r\n"))
	}
	return diagnostics.Span{Start: at, End: at}
}

func (r *reader) fault(d diagnostics.Diagnostic) { r.faults = append(r.faults, d) }

// skipPreamble moves to the start of the JSON, past any text that was put before an array of records.
func (r *reader) skipPreamble() {
	r.skipSpace()
	if before := strings.TrimRight(r.source[:r.nextRecord(r.offset)], " \t\r\n"); strings.HasSuffix(before, "[") && !strings.ContainsAny(r.source[r.offset:r.offset+1], "[{") {
		r.fault(badSyntax.At(r.here(), "text comes before the array of records, and is not read"))
		r.offset = len(before) - 1
	}
}
