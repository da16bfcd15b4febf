package analyze

import (
	"maps"

	"veloq-lsp/analysis/internal/source/gpu/analyze/peaks"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

// KnownDevice returns the name and the built-in peaks of the device that did a file's work. Both are empty if the file does not say.
func KnownDevice(file *trace.File) (name string, known peaks.Peaks) {
	if len(file.Devices) == 0 {
		return "", nil
	}
	hardware, ok := file.HardwareOf(file.Devices[0].ID)
	if !ok {
		return "", nil
	}
	return peaks.Find(hardware)
}

// DevicePeaks returns the peaks of a file's device, with those that the user states in place of the built-in ones.
func DevicePeaks(t *trace.Trace, file *trace.File) peaks.Peaks {
	_, known := KnownDevice(file)
	found := peaks.Peaks{}
	maps.Copy(found, known)
	maps.Copy(found, t.StatedPeaks())
	return found
}
