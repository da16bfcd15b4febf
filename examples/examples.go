// Package examples holds the example folders, so that the binary can write them anywhere.
package examples

import (
	"embed"
	"strings"
)

// Files has a folder for each example. The files at its top level belong to none.
//
//go:embed *
var Files embed.FS

// Main is the path within Files of the spec to see first.
const Main = "pytorch/perf.veloq.yaml"

// IsEntry reports whether the file at a path within Files is one that an example starts from.
func IsEntry(name string) bool {
	return strings.HasSuffix(name, ".veloq.yaml") || strings.HasSuffix(name, ".veloq-plan.yaml") ||
		strings.HasPrefix(name, "determinism/") && strings.HasSuffix(name, ".json")
}
