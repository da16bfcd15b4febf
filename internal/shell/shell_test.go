package shell

import (
	"os/exec"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

func TestWordIsReadBackByAShell(t *testing.T) {
	words := []string{"", "runs/a.json", "a b", "it's", "$(echo x)", "`echo x`", "*", "~", "a;b", "a\nb", "\x1b[2J'\\", "é!", "\xff"}
	script := `printf '%s\0'`
	for _, word := range words {
		script += " " + Word(word)
	}
	if strings.ContainsAny(script, "\n\x1b") {
		t.Errorf("the command holds a control character: %q", script)
	}
	got, err := exec.Command(testenv.Program(t, "bash"), "-c", script).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(got) != want {
		t.Errorf("bash read %q, %v; want %q", got, err, want)
	}
	if got := Word("runs/a-1_b.json"); got != "runs/a-1_b.json" {
		t.Errorf("a plain path became %s", got)
	}
}
