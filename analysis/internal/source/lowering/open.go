package lowering

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// maxSize bounds the bytes of JSON in one trace.
const maxSize = 1 << 30

// emptyArray is what a partition of constants alone leaves.
var emptyArray = regexp.MustCompile(`^\s*\[\s*\]\s*$`)

func open(ctx context.Context, request source.Request, limit int) (source.Trace, error) {
	t := &trace{files: map[*record]string{}}
	room := limit
	for i, input := range request.Files {
		request.Progress(int64(i), int64(len(request.Files)))
		loaded, err := input.Load(room, func(head []byte) bool { return holdsRecords(head) || emptyArray.Match(head) })
		switch {
		case errors.Is(err, source.ErrUnwanted) && input.Found:
			continue
		case errors.Is(err, source.ErrUnwanted):
			return nil, noRecordsIn(input.Label)
		case errors.Is(err, source.ErrTooLarge):
			return nil, source.NewProblem(tooLarge, "", "%s brings the records to more than %s", input.Label, human.Bytes(int64(limit)))
		case err != nil:
			return nil, err
		}
		if err := t.add(ctx, input, loaded); err != nil {
			return nil, err
		}
		room -= len(loaded.Text)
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

// add takes a file's records, and warns of its damage.
func (t *trace) add(ctx context.Context, input source.File, loaded source.Loaded) error {
	f, err := read(ctx, textfile.FromString(string(loaded.Text)).Text)
	if err != nil {
		return err
	}
	t.fileCount++
	t.records = append(t.records, f.records...)
	for _, r := range f.records {
		t.files[r] = input.Label
	}

	damage := slices.DeleteFunc(f.damage(), func(d diagnostics.Diagnostic) bool { return d.Severity == diagnostics.Info })
	t.warnings = append(t.warnings, loaded.Warnings(damage, human.Plural(len(f.records), "record")+" could be read")...)
	// A stream that is only cut off shows as a cut in its text.
	if loaded.Damage != nil && !errors.Is(loaded.Damage, io.ErrUnexpectedEOF) {
		warning := source.NewProblem(truncated, "", "%s: the gzip stream is damaged (%v), so its records may be wrong", input.Label, loaded.Damage)
		warning.Severity = diagnostics.Warning
		t.warnings = append(t.warnings, warning)
	}
	if n := partitions(input.Path); n > 1 {
		t.warnings = append(t.warnings, source.NewProblem(partialFile, "", "%s: "+partialMessage, input.Label, n))
	}
	return nil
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
