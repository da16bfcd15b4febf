package source

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/schema"
)

// PeakKeys are the peaks of a device that a user can state.
var PeakKeys = []schema.Choice{
	{Value: "fp64", Doc: "TFLOP/s in float64."},
	{Value: "fp32", Doc: "TFLOP/s in float32, without tensor cores."},
	{Value: "tf32", Doc: "TFLOP/s in float32 on tensor cores."},
	{Value: "fp16", Doc: "Dense TFLOP/s in float16."},
	{Value: "bf16", Doc: "Dense TFLOP/s in bfloat16."},
	{Value: "fp8", Doc: "Dense TFLOP/s in float8."},
	{Value: "gbps", Doc: "The bandwidth of the device's memory, in GB/s."},
}

// ParsePeak reads the value of one of PeakKeys.
func ParsePeak(key, text string) (float64, error) {
	if !slices.Contains(schema.Values(PeakKeys), key) {
		return 0, fmt.Errorf("%q is not a peak; the peaks are %s", key, strings.Join(schema.Values(PeakKeys), ", "))
	}
	// A larger number can only be one in FLOP/s or in bytes a second.
	const largest = 1e7
	peak, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if valid := err == nil && peak > 0 && peak < largest; !valid {
		unit := "TFLOP/s, such as 989.4"
		if key == "gbps" {
			unit = "GB/s, such as 3350"
		}
		return 0, fmt.Errorf("the peak %s must be a plain positive number of %s, not %q", key, unit, text)
	}
	return peak, nil
}

// ParsePeaks reads peaks as a command line gives them, each KEY=NUMBER.
func ParsePeaks(items []string) (peaks map[string]float64, err error) {
	for _, item := range items {
		if peaks == nil {
			peaks = map[string]float64{}
		}
		key, text, _ := strings.Cut(item, "=")
		if peaks[key], err = ParsePeak(key, text); err != nil {
			return nil, err
		}
	}
	return peaks, nil
}
