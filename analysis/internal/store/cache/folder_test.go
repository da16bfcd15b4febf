package cache

import (
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"
)

func TestATildeInTheFolderIsTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(t.TempDir())
	literal, _ := filepath.Abs("~x")
	for dir, want := range map[string]string{"~/x": filepath.Join(home, "x"), "~": home, "~x": literal} {
		if got := New(dir, 0).Dir(); got != want {
			t.Errorf("%s is %s, want %s", dir, got, want)
		}
	}
}

func TestAFullDiskIsRecognisedOnEachSystem(t *testing.T) {
	failed := func(number syscall.Errno) error { return &fs.PathError{Op: "write", Path: "events", Err: number} }
	const errorDiskFull = 112 // On Linux this number is EHOSTDOWN.
	if !noRoomOn("windows", failed(errorDiskFull)) || noRoomOn("linux", failed(errorDiskFull)) || !noRoomOn("linux", failed(syscall.ENOSPC)) {
		t.Error("an error number is misread")
	}
}
