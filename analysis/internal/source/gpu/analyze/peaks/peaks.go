// Package peaks knows how fast devices can compute and move memory.
package peaks

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"sync"
	"unicode"

	"slices"

	"go.yaml.in/yaml/v4"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// Peaks has a device's dense TFLOP/s for each precision, and its memory's GB/s under Bandwidth. What is not known is missing.
type Peaks = map[string]float64

// The keys of Peaks that are not simply the precision of an element type.
const (
	Bandwidth = "gbps"
	TF32      = "tf32"
)

// Precision returns the key of Peaks for a type, or "" if it has none.
func Precision(typ tables.ElementType) string { return precisions[typ] }

var precisions = map[tables.ElementType]string{
	tables.Float64: "fp64", tables.Float32: "fp32", tables.Float16: "fp16", tables.BFloat16: "bf16", tables.Float8: "fp8",
}

//go:embed devices.yaml
var devicesFile []byte

// A device is an entry of devices.yaml, which explains its fields.
type device struct {
	Name            string
	Words           []string
	Memory          []float64
	Multiprocessors int64
	Architecture    string
	Peaks           Peaks
}

var devices = sync.OnceValue(func() (list []device) {
	if err := yaml.Unmarshal(devicesFile, &list); err != nil {
		panic(err)
	}
	return list
})

// otherProducts are words that mark another product with the same chip, memory and multiprocessors, but other clocks.
var otherProducts = []string{"NVL", "MIG", "LAPTOP"}

// Find returns the usual name of a device and its peaks, which the caller must not change.
// For a device that is not known it returns the name that the trace has, and no peaks.
func Find(hardware tables.Hardware) (name string, found Peaks) {
	words := strings.FieldsFunc(strings.ToUpper(hardware.Name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var best *device
	for i, d := range devices() {
		named := !slices.ContainsFunc(d.Words, func(word string) bool { return !slices.Contains(words, strings.ToUpper(word)) })
		if !d.fits(hardware) || !named && (!isGeneric(words) || d.Architecture != architecture(hardware) || hardware.Memory == 0) {
			continue
		}
		if best == nil || len(d.Words) > len(best.Words) {
			best = &devices()[i]
		}
	}
	if best == nil || slices.ContainsFunc(words, func(word string) bool { return slices.Contains(otherProducts, word) }) {
		return hardware.Name, nil
	}
	return best.Name, best.Peaks
}

// isGeneric reports whether a name, such as "AMD Radeon Graphics", has no model number.
func isGeneric(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

func architecture(hardware tables.Hardware) string {
	maker := "nvidia"
	if hardware.WarpSize == 64 {
		maker = "amd"
	}
	return fmt.Sprintf("%s %d.%d", maker, hardware.Major, hardware.Minor)
}

// fits reports whether the numbers that both give agree. A part of a device, or a cut-down one, has less of them.
func (d device) fits(hardware tables.Hardware) bool {
	if d.Multiprocessors != 0 && hardware.Multiprocessors != 0 && d.Multiprocessors != hardware.Multiprocessors {
		return false
	}
	const tolerance = 0.1 // Some of the memory is reserved.
	return len(d.Memory) == 0 || hardware.Memory == 0 ||
		slices.ContainsFunc(d.Memory, func(gib float64) bool { return math.Abs(float64(hardware.Memory)/(gib*(1<<30))-1) < tolerance })
}
