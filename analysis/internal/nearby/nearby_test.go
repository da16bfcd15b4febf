package nearby

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{
		"home/above.spec", "home/job/beside.spec", "home/job/other.txt", "home/aside/outside.spec",
		"work/a/b/deep.spec", "work/.venv/hidden.spec", "work/env/site-packages/installed.spec",
		"work/" + strings.Repeat("d/", limits.Depth) + "too-deep.spec",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(in(name)), 0o777), os.WriteFile(in(name), nil, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("..", in("work/a/loop")); err != nil {
		t.Fatal(err)
	}
	workspace := func() (folders, open []string) {
		return []string{in("work"), in("home/job"), in("missing")}, []string{in("home/job/unsaved.spec"), in("home/job/model.py")}
	}
	got := Search(t.Context(), workspace, in("home/job/model.py"), func(path string) bool { return strings.HasPrefix(path, dir) && filepath.Ext(path) == ".spec" })
	want := []string{in("home/job/beside.spec"), in("home/job/unsaved.spec"), in("home/above.spec"), in("work/a/b/deep.spec")}
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
