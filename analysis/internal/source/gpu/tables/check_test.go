package tables

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const testMemory = 64 << 20

// entryWith writes an entry that has a meta of three events on one thread, and one table.
func entryWith[Row any](t testing.TB, name string, rows ...*Row) string {
	t.Helper()
	dir := t.TempDir()
	if err := WriteMeta(dir, &Meta{Threads: []Thread{{}}, Survey: Survey{Events: 3}}); err != nil {
		t.Fatal(err)
	}
	if err := Write(t.Context(), dir, name, slices.Values(rows)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCheckRefusesTablesThatLeadNowhere(t *testing.T) {
	events := func(rows ...*EventRow) string { return entryWith(t, EventsFile, rows...) }
	root := &EventRow{Parent: -1}
	longText := &SignatureRow{Text: strings.Repeat("x", 1<<20)}
	compressed := t.TempDir()
	if err := parquet.WriteFile(filepath.Join(compressed, NamesFile), []NameRow{{Text: "a"}}, parquet.Compression(&parquet.Zstd)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ dir, name, want string }{
		{events(root, &EventRow{Parent: 2}, &EventRow{Parent: 0}), EventsFile, ""},
		{events(root, &EventRow{Parent: 2}, &EventRow{Parent: 1}), EventsFile, "its own ancestor"},
		{events(root, root, &EventRow{Parent: 3}), EventsFile, "parent is out of range"},
		{events(root, root, &EventRow{Thread: 1}), EventsFile, "thread is out of range"},
		{events(root, root, &EventRow{Length: 1 << 30}), EventsFile, "text_length is out of range"},
		{events(root, root), EventsFile, "number of events"},
		{entryWith(t, EventsFile, &FlowRow{}), EventsFile, "not one that this program writes"},
		{compressed, NamesFile, "not one that this program writes"},
		{entryWith(t, PathsFile, &PathRow{}, &PathRow{Parent: 1}), PathsFile, ""},
		{entryWith(t, PathsFile, &PathRow{}, &PathRow{Parent: 2}), PathsFile, "before its parent"},
		{entryWith(t, SignaturesFile, longText), SignaturesFile, ""},
		{entryWith(t, SignaturesFile, slices.Repeat([]*SignatureRow{longText}, 40)...), SignaturesFile, "too large"},
	} {
		err := Check(c.dir, c.name, testMemory)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAFewBytesMayNotStandForBillionsOfValues(t *testing.T) {
	const twoBillion = "\xfe\xff\xff\xff\x07"
	for _, c := range []struct {
		encoding format.Encoding
		page     string
		want     bool
	}{
		{format.DeltaBinaryPacked, "\x80\x01\x04\x03\x00", true},
		{format.DeltaBinaryPacked, "\x80\x01\x04" + twoBillion + "\x00", false},
		{format.RLEDictionary, "\x01\x06\x00", true},
		{format.RLEDictionary, "\x01" + twoBillion + "\x00", false},
		{format.RLEDictionary, "\x00" + strings.Repeat("\x06", 100), false},
	} {
		if got := holdsValues([]byte(c.page), c.encoding, 3); got != c.want {
			t.Errorf("%v page %q of three values: got %v", c.encoding, c.page, got)
		}
	}
}

// FuzzCheck changes a table, which is then refused, or else read without a crash and without running out of memory.
func FuzzCheck(f *testing.F) {
	dir := entryWith(f, SignaturesFile, &SignatureRow{ID: 1, Text: "[2,3]"}, &SignatureRow{ID: 3, Arg: 1, Text: "float32"})
	path := filepath.Join(dir, SignaturesFile)
	seed, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, table []byte) {
		if err := os.WriteFile(path, table, 0o600); err != nil {
			t.Fatal(err)
		}
		if Check(dir, SignaturesFile, testMemory) == nil {
			_, _ = ReadSignatures(dir) // An error is a fine outcome.
		}
	})
}
