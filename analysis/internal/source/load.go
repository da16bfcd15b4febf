package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
)

// The causes for which Load gives no text, beside those of the operating system.
var (
	ErrUnwanted = errors.New("the file is of another kind")
	ErrTooLarge = errors.New("the file is too large")
)

// Loaded is the whole text of a file, for a source that holds its traces in memory.
type Loaded struct {
	Text   []byte // Inflated, and UTF-8 if the file is UTF-16.
	Damage error  // What ended a gzip stream early. Text is then what came before.
	label  string
}

// Load reads a file of at most limit bytes once inflated. Of a file whose head is not wanted it reads no more.
func (f File) Load(limit int, wanted func(head []byte) bool) (Loaded, error) {
	loaded, err := f.load(int64(limit), wanted)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = f.Label // Messages show no expanded path.
	}
	return loaded, err
}

func (f File) load(limit int64, wanted func(head []byte) bool) (Loaded, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return Loaded{}, err
	}
	defer file.Close()
	content, compressed, err := textfile.Inflate(file)
	if err != nil {
		return Loaded{}, ErrUnwanted
	}
	stream := textfile.AsUTF8(content)

	var all bytes.Buffer
	_, err = all.ReadFrom(io.LimitReader(stream, HeadSize))
	isWanted := wanted(all.Bytes())
	if err == nil && isWanted {
		_, err = all.ReadFrom(io.LimitReader(stream, limit+1-HeadSize))
	}
	switch {
	case err != nil && !compressed:
		return Loaded{}, err
	case !isWanted:
		return Loaded{}, ErrUnwanted
	case int64(all.Len()) > limit:
		return Loaded{}, ErrTooLarge
	}
	return Loaded{Text: all.Bytes(), Damage: err, label: f.Label}, nil
}

// Warnings turns the faults of the text into a query's warnings: one for each code, with the line of the first.
func (l Loaded) Warnings(faults []diagnostics.Diagnostic, hint string) (warnings []Problem) {
	counts := map[string]int{}
	for _, fault := range faults {
		counts[fault.Code]++
	}
	for _, fault := range faults {
		if n := counts[fault.Code]; n > 0 {
			delete(counts, fault.Code)
			line := 1 + bytes.Count(l.Text[:fault.Span.Start], []byte("\n"))
			code := diagnostics.Code{Name: fault.Code, Severity: diagnostics.Warning}
			warnings = append(warnings, NewProblem(code, "", "%s:%d: %s%s", l.label, line, fault.Message, AndMore(n-1)).WithHint("%s", hint).AsLostData())
		}
	}
	return warnings
}

// AndMore ends a message that stands for n others too.
func AndMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (and %s more)", human.Count(n))
}

// ReadHead returns the start of a file, inflated and decoded. What is wrong with a gzip stream is for a source to say.
func ReadHead(path string) ([]byte, error) {
	// Without the flag, a file that has just become a pipe would block the opening for good.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, compressed, err := textfile.Inflate(io.NewSectionReader(file, 0, 4*HeadSize))
	if err != nil {
		return nil, nil
	}
	head, err := io.ReadAll(io.LimitReader(textfile.AsUTF8(content), HeadSize))
	if compressed {
		return head, nil
	}
	return head, err
}
