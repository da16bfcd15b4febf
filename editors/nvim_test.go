// Package editors_test drives the Neovim plugin. The VS Code extension's tests are in vscode/test.
package editors_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

// TestNeovim runs each script of testdata/nvim in a headless Neovim that has only the plugin's folder
// on its runtime path and the server on PATH.
func TestNeovim(t *testing.T) {
	nvim, bin := testenv.Program(t, "nvim"), t.TempDir()
	inputs := []string{
		testenv.Root(t, "editors", "testdata", "perf.veloq.yaml"),
		testenv.Root(t, "examples", "candle", "after.jsonl"),
		testenv.Root(t, "examples", "nsight", "synthetic", "job.sqlite.gz"),
		testenv.Shared(t, "traces", "captured", "transformer.pt.trace.json.gz"),
		testenv.Shared(t, "traces", "captured", "model.py"),
		testenv.Shared(t, "spec", "plan-example.veloq-plan.yaml"),
		testenv.Shared(t, "spec", "cuda.veloq-catalog.yaml"),
	}
	// With -trimpath, this build and that of make dist share their compiled packages.
	if out, err := exec.Command("go", "build", "-trimpath", "-o", bin, "veloq-lsp/cmd/veloq-lsp").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	scripts, err := filepath.Glob(testenv.Root(t, "editors", "testdata", "nvim", "*_test.lua"))
	if err != nil || len(scripts) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), "_test.lua"), func(t *testing.T) {
			workspace, state := t.TempDir(), t.TempDir()
			for _, input := range inputs {
				data, err := os.ReadFile(input)
				if err == nil {
					err = os.WriteFile(filepath.Join(workspace, filepath.Base(input)), data, 0o644)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			cmd := exec.CommandContext(t.Context(), nvim, "--clean", "--headless", "-n", "--cmd", "lua vim.opt.rtp:prepend(vim.env.PLUGIN)", "-l", script)
			cmd.Dir = workspace
			cmd.Env = append(os.Environ(),
				"PATH="+bin+string(filepath.ListSeparator)+os.Getenv("PATH"),
				"PLUGIN="+testenv.Root(t, "editors", "nvim"),
				"LUA_PATH="+filepath.Join(filepath.Dir(script), "?.lua")+";;",
				"VELOQ_CACHE_DIR="+filepath.Join(state, "cache"),
				"XDG_STATE_HOME="+state,
			)
			// Neovim prints an error in a callback, but still exits with 0.
			if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "stack traceback") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
