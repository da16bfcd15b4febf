package verbs

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// deviceNames lists the distinct names of the devices that did the work of some files.
func deviceNames(files []*trace.File) (names []string) {
	for _, f := range files {
		if name, _ := analyze.KnownDevice(f); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// deviceDetails matches what a hint has no room for in the name of a device.
var deviceDetails = regexp.MustCompile(`^(NVIDIA|AMD|Tesla) (GeForce |Instinct )?|( \d+ ?GB| SXM| PCIe|,).*$`)

// shortDeviceName names the trace's device in a few letters, or counts its kinds of device.
func shortDeviceName(t *trace.Trace) string {
	names := deviceNames(t.Files)
	if len(names) > 1 {
		return human.Plural(len(names), "kind") + " of device"
	}
	const longest = 16
	return human.Cut(deviceDetails.ReplaceAllString(strings.Join(names, ""), ""), longest)
}
