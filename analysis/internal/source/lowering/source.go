package lowering

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// maxSize bounds the bytes of JSON in one trace.
const maxSize = 1 << 30

// Source reads record files as traces. Several files are one trace with the records of all.
type Source struct{}

// Name implements [source.Source].
func (Source) Name() string { return "lowering" }

// Doc implements [source.Source].
func (Source) Doc() string { return "ExecuTorch Arm lowering records (debug.json)" }

// Detect implements [source.Source].
func (Source) Detect(head []byte) bool { return holdsRecords(textfile.Decode(head).Text) }

// Verbs implements [source.Source].
func (Source) Verbs() []source.Verb {
	return []source.Verb{summaryVerb, searchVerb, inspectVerb, statsVerb}
}

// Codes implements [source.Source].
func (Source) Codes() []diagnostics.Code { return slices.Concat(recordCodes, queryCodes) }

// Open implements [source.Source].
func (Source) Open(ctx context.Context, request source.Request) (source.Trace, error) {
	return open(ctx, request, maxSize)
}

func open(ctx context.Context, request source.Request, limit int) (source.Trace, error) {
	t := &trace{files: map[*record]string{}}
	room := limit
	for i, input := range request.Files {
		request.Progress(int64(i), int64(len(request.Files)))
		data, cut, err := load(input.Path, room)
		if err != nil {
			return nil, err
		}
		if len(data) > room {
			return nil, source.NewProblem(tooLarge, "", "%s brings the records to more than %s", input.Label, human.Bytes(int64(limit)))
		}
		text := textfile.Decode(data).Text
		f, err := read(ctx, text)
		if err != nil {
			return nil, err
		}
		// An empty array is what a partition of constants alone leaves.
		if empty := f.listed && len(f.records)+len(f.faults) == 0; !empty && !holdsRecords(text[:min(len(text), source.HeadSize)]) {
			if input.Found {
				continue
			}
			return nil, noRecordsIn(input.Label)
		}
		room -= len(data)
		t.add(input, f, text, cut)
	}
	if t.fileCount == 0 {
		return nil, noRecordsIn(request.Path)
	}
	t.names = nameFiles(t.records)
	return t, nil
}

func noRecordsIn(label string) source.Problem {
	return source.NewProblem(notRecords, "", "%s holds no lowering records", label).
		WithHint("name the debug.json that dump_debug_info(DebugMode.JSON) writes")
}

// load returns a file's bytes, inflated if need be, up to one more than room.
// Cut is why a gzip stream could not be read to its end.
func load(path string, room int) (data []byte, cut, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, int64(room)+1)); err != nil || !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil, err
	}
	stream, cut := gzip.NewReader(bytes.NewReader(data))
	if cut != nil {
		return nil, cut, nil
	}
	data, cut = io.ReadAll(io.LimitReader(stream, int64(room)+1))
	return data, cut, nil
}

// add takes a file's records, and turns its damage into one warning for each code.
func (t *trace) add(input source.File, f *file, text string, cut error) {
	t.fileCount++
	t.records = append(t.records, f.records...)
	for _, r := range f.records {
		t.files[r] = input.Label
	}

	damage := slices.DeleteFunc(f.damage(), func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Info })
	for len(damage) > 0 {
		first, before := damage[0], len(damage)
		damage = slices.DeleteFunc(damage, func(d diagnostics.Diagnostic) bool { return d.Code == first.Code })
		message := first.Message
		if more := before - len(damage) - 1; more > 0 {
			message += " (and " + human.Count(more) + " more like it)"
		}
		line := diagnostics.NewLines(text[:first.Span.Start]).Count()
		t.warn(first.Code, "%s:%d: %s; %s read", input.Label, line, message, human.Plural(len(f.records), "record"))
	}
	if cut != nil && !errors.Is(cut, io.ErrUnexpectedEOF) {
		t.warn(truncated.Name, "%s: the gzip stream is damaged (%v), so its records may be wrong", input.Label, cut)
	}
	if n := partitions(input.Path); n > 1 {
		t.warnings = append(t.warnings, source.NewProblem(partialFile, "", "%s: "+partialMessage, input.Label, n))
	}
}

func (t *trace) warn(code, format string, args ...any) {
	t.warnings = append(t.warnings, source.NewProblem(diagnostics.Code{Name: code, Severity: diagnostics.Warning}, "", format, args...))
}

const partialMessage = "%d partitions lie beside this file, which has the records of only the last"

// partitions counts the .tosa files that the export left beside a record file.
func partitions(path string) (n int) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // A folder that cannot be listed shows none.
	for _, entry := range entries {
		if source.MatchGlob("output_tag*.tosa", entry.Name()) {
			n++
		}
	}
	return n
}
