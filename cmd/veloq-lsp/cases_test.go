package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"veloq-lsp/internal/testenv"
)

// Each case is a small trace on which a plain sum or a plain match concludes wrongly.
func TestCasesThatMislead(t *testing.T) {
	dir := testenv.Shared(t, "traces", "cases")
	sandbox(t, nil)
	t.Chdir(dir)
	var cases []struct {
		Name string
		Args []string
		Want []struct {
			Path   string
			Equals any
			Warns  bool
		}
	}
	decoder := json.NewDecoder(strings.NewReader(read(t, "cases.json")))
	decoder.UseNumber()
	if err := decoder.Decode(&cases); err != nil || len(cases) < 26 {
		t.Fatalf("%d cases were read: %v", len(cases), err)
	}
	// The cases ask only for some warning. These are the right ones.
	warnings := map[string]string{
		"profiler-start-wait": "gpu.late-recording", "lost-kernels": "gpu.kernels-lost", "kernel-before-launch": "gpu.device-clock-behind",
		"folder-with-archive": "gpu.unread-file", "merged-collisions": "gpu.ids-collide",
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got := call(t, 0, c.Args...)
			for _, want := range c.Want {
				switch path := strings.ReplaceAll(want.Path, ".", "/"); {
				case want.Warns:
					got.has("meta/warnings/0/code", warnings[c.Name])
				case slices.Contains(c.Args, "--per"): // A quotient is written with a decimal point.
					got.has(path, fmt.Sprint(want.Equals, ".0"))
				default:
					got.has(path, want.Equals)
				}
			}
		})
	}
}
