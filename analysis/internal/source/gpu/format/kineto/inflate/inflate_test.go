package inflate

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

// pack returns a member of the standard library's making, with a block for each piece.
func pack(level int, pieces ...string) []byte {
	var file bytes.Buffer
	w, _ := gzip.NewWriterLevel(&file, level)
	w.Name = "trace.json"
	for i, piece := range pieces {
		if i > 0 {
			_ = w.Flush()
		}
		_, _ = w.Write([]byte(piece))
	}
	_ = w.Close()
	return file.Bytes()
}

func events(seed uint64, count int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		fmt.Fprintf(&text, `{"name":"op%d","ts":%d},`, random.IntN(20), random.Int64())
	}
	return text.String()
}

func readAll(file []byte) (text, index []byte, err error) {
	var marks bytes.Buffer
	r, err := NewReader(bytes.NewReader(file), &marks)
	if err == nil {
		text, err = io.ReadAll(r)
	}
	return text, marks.Bytes(), err
}

func markEvery(t testing.TB, size int64) {
	was := spacing
	spacing = size
	t.Cleanup(func() { spacing = was })
}

func TestAnyPartCanBeReadAgain(t *testing.T) {
	markEvery(t, 3000)
	testenv.Property(t, func(t *rapid.T) {
		var file, want []byte
		for range rapid.IntRange(1, 3).Draw(t, "members") {
			var pieces []string
			for _, count := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 50, 3000}), 1, 3).Draw(t, "events") {
				pieces = append(pieces, events(rapid.Uint64().Draw(t, "seed"), count))
			}
			level := rapid.SampledFrom([]int{gzip.HuffmanOnly, gzip.NoCompression, gzip.BestSpeed, gzip.DefaultCompression}).Draw(t, "level")
			file, want = append(file, pack(level, pieces...)...), append(want, strings.Join(pieces, "")...)
		}
		text, index, err := readAll(file)
		if err != nil || !bytes.Equal(text, want) {
			t.Fatalf("read %d of %d bytes: %v", len(text), len(want), err)
		}
		for range 5 {
			start := rapid.IntRange(0, len(want)).Draw(t, "start")
			part := make([]byte, rapid.IntRange(0, len(want)-start).Draw(t, "size"))
			if err := ReadAt(bytes.NewReader(file), bytes.NewReader(index), part, int64(start)); err != nil || !bytes.HasPrefix(want[start:], part) {
				t.Fatalf("%d bytes at %d are not the text's: %v", len(part), start, err)
			}
		}
	})
}

func TestTheEndIsReadWithoutTheStart(t *testing.T) {
	markEvery(t, 3000)
	want := events(1, 20000)
	file := pack(gzip.DefaultCompression, want)
	_, index, _ := readAll(file)
	clear(file[:len(file)/2])
	end := make([]byte, 100)
	if err := ReadAt(bytes.NewReader(file), bytes.NewReader(index), end, int64(len(want)-len(end))); err != nil || !strings.HasSuffix(want, string(end)) {
		t.Errorf("got %q, %v", end, err)
	}
}

func TestDamage(t *testing.T) {
	want := events(1, 10)
	whole := pack(gzip.DefaultCompression, want)
	flipped := func(at int) []byte {
		file := bytes.Clone(whole)
		file[at] ^= 1
		return file
	}
	for name, test := range map[string]struct {
		file []byte
		err  error
	}{
		"padded":          {append(bytes.Clone(whole), make([]byte, 512)...), nil},
		"no trailer":      {whole[:len(whole)-8], io.ErrUnexpectedEOF},
		"half a trailer":  {whole[:len(whole)-4], io.ErrUnexpectedEOF},
		"half of another": {append(bytes.Clone(whole), whole[:5]...), io.ErrUnexpectedEOF},
		"wrong sum":       {flipped(len(whole) - 8), Error{gzip.ErrChecksum}},
		"wrong size":      {flipped(len(whole) - 4), Error{gzip.ErrChecksum}},
	} {
		if text, _, err := readAll(test.file); string(text) != want || !errors.Is(err, test.err) {
			t.Errorf("%s: got %d of %d bytes and %v, want %v", name, len(text), len(want), err, test.err)
		}
	}
}

type fullDisk struct{}

var errFull = &fs.PathError{Op: "write", Path: "index", Err: errors.New("no space left on device")}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAnIndexThatCannotBeWrittenIsNoDamage(t *testing.T) {
	markEvery(t, 1)
	r, err := NewReader(bytes.NewReader(pack(gzip.BestSpeed, events(1, 10))), fullDisk{})
	if err == nil {
		_, err = io.ReadAll(r)
	}
	if _, damaged := errors.AsType[Error](err); damaged || !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}

// FuzzReader holds the reader, and a second reading of the text's end, against the standard library.
func FuzzReader(f *testing.F) {
	markEvery(f, 16)
	f.Add(pack(gzip.DefaultCompression, events(1, 5), events(2, 5)))
	f.Add(append(pack(gzip.NoCompression, events(1, 2)), pack(gzip.BestSpeed, events(2, 9))...))
	f.Fuzz(func(t *testing.T, file []byte) {
		text, index, err := readAll(file)
		part := make([]byte, len(text)/3)
		if err := ReadAt(bytes.NewReader(file), bytes.NewReader(index), part, int64(len(text)-len(part))); len(part) > 0 && (err != nil || !bytes.HasSuffix(text, part)) {
			t.Fatalf("the last %d bytes differ the second time: %v", len(part), err)
		}
		if err != nil {
			return
		}
		standard, err := gzip.NewReader(bytes.NewReader(file))
		if err != nil {
			t.Fatalf("the standard library refuses the header: %v", err)
		}
		// Reserved flags make a later header padding for us, where the standard library reads on.
		if want, _ := io.ReadAll(standard); !bytes.HasPrefix(want, text) {
			t.Fatalf("got %q, want %q", text, want)
		}
	})
}
