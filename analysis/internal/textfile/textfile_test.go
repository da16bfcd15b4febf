package textfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"veloq-lsp/diagnostics"
)

func TestEncodings(t *testing.T) {
	// Each file has its first character replaced by an "x".
	for _, test := range []struct {
		name, file, text, edited string
		invalid                  []int
	}{
		{"UTF-8", "a: é\r\n", "a: é\r\n", "x: é\r\n", nil},
		{"UTF-8 with a mark", "\xEF\xBB\xBFa:", "a:", "\xEF\xBB\xBFx:", nil},
		{"Latin-1", "a: caf\xE9 \xFF", "a: caf? ?", "x: caf\xE9 \xFF", []int{6, 8}},
		{"UTF-16LE", "\xFF\xFEa\x00\x3D\xD8\x00\xDE", "a😀", "\xFF\xFEx\x00\x3D\xD8\x00\xDE", nil},
		{"UTF-16BE", "\xFE\xFF\x00a\x00\xE9", "aé", "\xFE\xFF\x00x\x00\xE9", nil},
		{"UTF-16 without a mark is not guessed", "a\x00:\x00", "a\x00:\x00", "x\x00:\x00", nil},
		{"half a surrogate pair", "\xFF\xFEa\x00\x3D\xD8b\x00", "a\uFFFDb", "", nil},
		{"half a code unit", "\xFF\xFEa\x00b", "a\uFFFD", "", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			content := Decode([]byte(test.file))
			if content.Text != test.text || !slices.Equal(content.Invalid, test.invalid) {
				t.Errorf("got %q, invalid at %v; want %q, %v", content.Text, content.Invalid, test.text, test.invalid)
			}
			edited, err := content.Edited([]diagnostics.Edit{{Span: diagnostics.Span{End: 1}, Text: "x"}})
			if string(edited) != test.edited || (err != nil) != (test.edited == "") {
				t.Errorf("edited to %q, %v; want %q", edited, err, test.edited)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge")
	if err := errors.Join(os.WriteFile(huge, []byte("start"), 0o666), os.Truncate(huge, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		huge: ErrTooLarge, dir: ErrNotRegular, os.DevNull: ErrNotRegular, filepath.Join(dir, "missing"): os.ErrNotExist,
	} {
		if _, err := Read(path); !errors.Is(err, want) {
			t.Errorf("Read(%s) fails with %v, want %v", path, err, want)
		}
	}
	if head, err := ReadHead(huge, 5); string(head) != "start" || err != nil {
		t.Errorf("the head of a huge file is %q, %v", head, err)
	}
	if !FromString(strings.Repeat(" ", MaxSize+1)).TooLarge {
		t.Error("an editor's text has no limit")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a: é", "\xEF\xBB\xBF\xEF\xBB\xBF\xFF", "\xFF\xFEa\x00\x3D\xD8", "\x00a\x00b\xFE\xFF"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		content := Decode(data)
		if !utf8.ValidString(content.Text) {
			t.Errorf("%q is not UTF-8", content.Text)
		}
		if same, err := content.Edited(nil); err == nil && !bytes.Equal(same, data) {
			t.Errorf("no edits changed %q to %q", data, same)
		}
	})
}
