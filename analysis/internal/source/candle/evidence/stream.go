package evidence

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"veloq-lsp/diagnostics"
)

const (
	traceSchema    = traceFamily + "10"
	oldTraceSchema = traceFamily + "9"
)

// The kinds of record.
const (
	kindMeta        = "meta"
	kindSpanStart   = "span_start"
	kindSpanEnd     = "span_end"
	kindOp          = "op"
	kindTensor      = "tensor"
	kindTensorStats = "tensor_stats"
	kindMemory      = "memory"
	kindSample      = "device_memory"
	kindInterval    = "device_interval"
	kindGradient    = "gradient"
	kindEdge        = "edge"
	kindTerminal    = "terminal"
)

var recordKinds = []string{
	kindMeta, kindSpanStart, kindSpanEnd, kindOp, kindTensor, kindTensorStats,
	kindMemory, kindSample, kindInterval, kindGradient, kindEdge, kindTerminal,
}

// maxFaults is the number of faults after which a file's others go unreported.
const maxFaults = 1000

// A stream is the readable records of a trace. Those of one kind are in file order, unless it says otherwise.
type stream struct {
	meta      metaRecord
	spans     []*span // By id.
	spanByID  map[string]*span
	ops       []op
	tensors   []Tensor
	stats     []TensorStats
	memory    []memoryEvent // By time.
	samples   []Sample
	intervals []deviceInterval
	gradients []gradientEvent
	edges     []edgeEvent
	terminal  *terminal // Nil if there is none that is readable.

	faults []diagnostics.Diagnostic
	// lost has the kinds of which a record was unreadable; the empty kind stands for any.
	lost map[string]bool
}

// mayLack reports whether a record of one of these kinds may have been on a line that was unreadable.
// What its absence would mean is then no news.
func (s *stream) mayLack(kinds ...string) bool {
	return s.lost[""] || slices.ContainsFunc(kinds, func(kind string) bool { return s.lost[kind] })
}

// A streamReader applies the rules about the order and the content of records.
type streamReader struct {
	stream
	binder  binder
	records int // Of a known kind, the present one included.
	hasMeta bool
	ending  *diagnostics.Span // The first terminal record, readable or not.
	overrun bool              // A record has followed it.

	spread    bool // A record has taken several lines.
	strayOpen bool // A brace alone on its line has started no record.
}

func readTrace(text []byte) *stream {
	r := &streamReader{binder: binder{text: text}}
	r.spanByID, r.lost = map[string]*span{}, map[string]bool{}
	all := content(text)
	var first, last diagnostics.Span
	start := all.Start
	for line := range bytes.Lines(text[all.Start:all.End]) {
		at := trimmed(text, diagnostics.Span{Start: start, End: start + len(line)})
		start += len(line)
		if at.Start == at.End || at.Start < last.End {
			continue
		}
		at = r.extend(at)
		first, last = cmp.Or(first, at), at
		if !r.readRecord(at) {
			break
		}
	}
	if !r.hasMeta && !r.mayLack(kindMeta) {
		r.fault(codeMissingMeta.At(first, "the trace does not start with a meta record"))
	}
	r.lost[kindMeta] = r.lost[kindMeta] || !r.hasMeta
	r.checkEnding(last)

	slices.SortFunc(r.spans, func(a, b *span) int { return strings.Compare(a.ID, b.ID) })
	slices.SortStableFunc(r.memory, func(a, b memoryEvent) int { return cmp.Compare(a.Time, b.Time) })
	return &r.stream
}

// extend returns the whole record that a line starts, in a trace that a formatter has indented. That is one fault.
func (r *streamReader) extend(line diagnostics.Span) diagnostics.Span {
	text := r.binder.text
	if string(text[line.Start:line.End]) != "{" || r.strayOpen {
		return line
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text[line.Start:]))
	if r.strayOpen = decoder.SkipValue() != nil; r.strayOpen { // Trying again at every brace could take quadratic time.
		return line
	}
	if !r.spread {
		r.spread = true
		r.fault(codeSyntax.At(line, "a record must be on one line, and this one is not").WithHint("`jq -c .` writes the trace that way"))
	}
	return diagnostics.Span{Start: line.Start, End: line.Start + int(decoder.InputOffset())}
}

func (r *streamReader) fault(faults ...diagnostics.Diagnostic) {
	r.faults = append(r.faults, faults[:min(len(faults), maxFaults-len(r.faults))]...)
}

// bind reads a record, or notes its loss.
func (r *streamReader) bind(at diagnostics.Span, kind string, record any) bool {
	ok := r.binder.bind(at, record)
	if !ok {
		r.fault(r.binder.faults...)
		r.lost[kind] = true
	}
	return ok
}

// variant returns the value of the member that says which of several forms a record has.
// If that is none of them it reports why, and returns "".
func (r *streamReader) variant(at diagnostics.Span, name string, choices []string) string {
	value, valueAt := r.binder.member(at, name)
	switch {
	case value == nil:
		if r.binder.bind(at, &struct{}{}) {
			r.fault(codeMissingField.At(at, "the field %q is missing", name))
		}
		r.fault(r.binder.faults...)
		return ""
	case value[0] == '"':
		value = unquote(value)
	}
	if i := slices.IndexFunc(choices, func(choice string) bool { return choice == string(value) }); i >= 0 {
		return choices[i]
	}
	r.fault(unknownChoice(valueAt, name, value, choices))
	return ""
}

// readRecord reads one line, and reports whether those after it still belong to this capture.
func (r *streamReader) readRecord(at diagnostics.Span) bool {
	kind := r.variant(at, "kind", recordKinds)
	if kind != "" {
		r.records++
	}
	if r.ending != nil && !r.overrun && kind != "" {
		r.overrun = true
		r.fault(codeAfterTerminal.At(at, "a record follows the terminal record").
			WithRelated(diagnostics.Related{Span: *r.ending, Message: "the trace ends here"}))
	}
	switch kind {
	case kindMeta:
		if r.ending != nil && r.hasMeta {
			return false // Another run was appended; its ids would mix with this one's.
		}
		r.readMeta(at)
	case kindSpanStart:
		r.readSpanStart(at)
	case kindSpanEnd:
		r.readSpanEnd(at)
	case kindOp:
		if o := collect(r, at, kind, &r.ops); o != nil {
			o.DenseBytes = denseBytes(o.DenseBytes, o.Shape, o.DType)
		}
	case kindTensor:
		if t := collect(r, at, kind, &r.tensors); t != nil {
			t.DenseBytes = denseBytes(t.DenseBytes, t.Shape, t.DType)
		}
	case kindTensorStats:
		if stats := collect(r, at, kind, &r.stats); stats != nil {
			r.checkStats(stats)
		}
	case kindMemory:
		collect(r, at, kind, &r.memory)
	case kindSample:
		collect(r, at, kind, &r.samples)
	case kindInterval:
		collect(r, at, kind, &r.intervals)
	case kindGradient:
		collect(r, at, kind, &r.gradients)
	case kindEdge:
		r.readEdge(at)
	case kindTerminal:
		if end := new(terminal); r.ending == nil {
			if r.ending = &at; r.bind(at, kind, end) {
				r.terminal = end
			}
		}
	default:
		r.lost[""] = true
	}
	return true
}

// collect appends a record to its list and returns it, or nil if it is unreadable.
func collect[T any](r *streamReader, at diagnostics.Span, kind string, list *[]T) *T {
	n := len(*list)
	*list = append(*list, *new(T))
	if !r.bind(at, kind, &(*list)[n]) {
		*list = (*list)[:n]
		return nil
	}
	return &(*list)[n]
}

func (r *streamReader) readMeta(at diagnostics.Span) {
	if r.hasMeta {
		r.fault(codeMisplacedMeta.At(at, "the trace already has a meta record").
			WithRelated(diagnostics.Related{Span: r.meta.At, Message: "the first one"}))
		return
	}
	if r.hasMeta = true; r.records > 1 {
		r.fault(codeMisplacedMeta.At(at, "the meta record must come first"))
	}
	r.bind(at, kindMeta, &r.meta) // Of a damaged one, the names are still of use.
	r.meta.At = at
	if schema := r.meta.Schema; schema != traceSchema && schema != oldTraceSchema && (schema != "" || !r.lost[kindMeta]) {
		r.fault(unsupportedSchema(r.binder.narrow(at, "schema"), schema, traceSchema, oldTraceSchema))
	}
}

func unsupportedSchema(at diagnostics.Span, found, newest, older string) diagnostics.Diagnostic {
	return codeUnsupportedSchema.At(at, "the schema %q is not supported", excerpt([]byte(found))).
		WithHint("%s and %s are; this file is read as the first", newest, older)
}

func (r *streamReader) readSpanStart(at diagnostics.Span) {
	started := new(span)
	if !r.bind(at, kindSpanStart, started) {
		return
	}
	if first := r.spanByID[started.ID]; first != nil {
		r.fault(codeDuplicateSpanID.At(r.binder.narrow(at, "id"), "span `%s` is started twice", started.ID).
			WithRelated(diagnostics.Related{Span: first.At, Message: "its first start"}))
		r.lost[kindSpanStart] = true
		return
	}
	r.spans, r.spanByID[started.ID] = append(r.spans, started), started
}

func (r *streamReader) readSpanEnd(at diagnostics.Span) {
	end := new(spanEnd)
	if !r.bind(at, kindSpanEnd, end) {
		return
	}
	switch started := r.spanByID[end.ID]; {
	case started != nil && started.closing == nil:
		started.closing = end
	case r.mayLack(kindSpanStart):
	case started == nil:
		r.fault(codeUnmatchedSpanEnd.At(r.binder.narrow(at, "id"), "span `%s` ends, but has not started", end.ID))
	default:
		r.fault(codeDuplicateSpanEnd.At(r.binder.narrow(at, "id"), "span `%s` is ended twice", end.ID).
			WithRelated(diagnostics.Related{Span: started.closing.At, Message: "its first end"}))
	}
}

func (r *streamReader) readEdge(at diagnostics.Span) {
	var edge edgeEvent
	switch r.variant(at, "edge_kind", EdgeKinds) {
	case Call:
		if edge.call = new(callEdge); r.bind(at, kindEdge, edge.call) {
			r.edges = append(r.edges, edge)
		}
	case Data:
		if edge.data = new(dataEdge); r.bind(at, kindEdge, edge.data) {
			r.edges = append(r.edges, edge)
		}
	}
}

func (r *streamReader) checkStats(stats *TensorStats) {
	check := func(broken bool, name, format string, args ...any) {
		if broken {
			r.fault(codeInvalidTensorStats.At(r.binder.narrow(stats.At, name), format, args...))
		}
	}
	elements, exact := product(1, stats.Shape...)
	check(blank(stats.Label), "label", "the label is blank")
	check(!exact, "shape", "the shape has more than 2^64-1 elements")
	check(exact && elements != stats.Elements, "elements", "elements is %d, but the shape has %d", stats.Elements, elements)
	check(stats.NonFinite > stats.Elements, "non_finite", "non_finite is %d, of only %d elements", stats.NonFinite, stats.Elements)
	check(stats.RMS < 0, "rms", "rms is negative")
	check(stats.AbsMax < 0, "abs_max", "abs_max is negative")
	if r.meta.Schema == oldTraceSchema && len(r.stats) == 1 {
		r.fault(codeUnsupportedSchema.At(r.binder.narrow(stats.At, "kind"), "%s has no tensor_stats records", oldTraceSchema).
			WithFix("Declare "+traceSchema, diagnostics.Edit{Span: r.binder.narrow(r.meta.At, "schema"), Text: `"` + traceSchema + `"`}))
	}
}
