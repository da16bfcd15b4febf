package testenv

import (
	"os"
	"testing"
)

// Generated fails the test unless the module's file at path holds want. With UPDATE_DOCS set it writes the file.
func Generated(t testing.TB, path, want string) {
	t.Helper()
	if os.Getenv("UPDATE_DOCS") != "" {
		if err := os.WriteFile(Root(t, path), []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(Root(t, path))
	if err != nil || string(got) != want {
		t.Errorf("%s is stale or missing: run make docs", path)
	}
}
