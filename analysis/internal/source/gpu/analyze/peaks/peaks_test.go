package peaks

import (
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

func TestDevicesAreToldByNameAndThenByTheirNumbers(t *testing.T) {
	for _, c := range []struct {
		name                   string
		major, minor, sms      int64
		gigabytes              float64
		warp                   int64
		want                   string
		wantBandwidth, wantFP8 float64
	}{
		{"Tesla V100-DGXS-32GB", 7, 0, 80, 34.1, 32, "V100 SXM2", 900, 0},
		{"Tesla V100-PCIE-16GB", 7, 0, 80, 16.9, 32, "V100 PCIe", 900, 0},
		{"NVIDIA A100-PG509-200", 8, 0, 108, 42.3, 32, "A100 40 GB", 1555, 0},
		{"NVIDIA A100-PCIE-40GB", 8, 0, 108, 42.3, 32, "A100 40 GB", 1555, 0},
		{"NVIDIA A100-SXM4-80GB", 8, 0, 108, 85, 32, "A100 80 GB SXM", 2039, 0},
		{"NVIDIA A100 80GB PCIe", 8, 0, 108, 85, 32, "A100 80 GB PCIe", 1935, 0},
		{"NVIDIA H100 80GB HBM3", 9, 0, 132, 85, 32, "H100 SXM", 3350, 1979},
		{"NVIDIA H100 PCIe", 9, 0, 114, 85, 32, "H100 PCIe", 2000, 1513},
		{"NVIDIA H200", 9, 0, 132, 150.1, 32, "H200 SXM", 4800, 1979},
		{"NVIDIA B200", 10, 0, 148, 191.5, 32, "B200", 7700, 4500},
		{"NVIDIA L4", 8, 9, 58, 23.6, 32, "L4", 300, 242},
		{"NVIDIA L40S", 8, 9, 142, 47.7, 32, "L40S", 864, 733},
		{"AMD Radeon Graphics", 9, 0, 104, 68.7, 64, "MI250, one die", 1638, 0},
		{"", 9, 4, 304, 206.1, 64, "MI300X", 5300, 2614.9},
		{"", 9, 4, 304, 274.8, 64, "MI325X", 6000, 2614.9},
		{"AMD Instinct MI300X VF", 9, 4, 304, 205.6, 64, "MI300X", 5300, 2614.9},

		// These are near to a known device, and have other peaks.
		{"NVIDIA L40", 8, 9, 142, 47.7, 32, "NVIDIA L40", 0, 0},
		{"NVIDIA H100 NVL", 9, 0, 132, 100, 32, "NVIDIA H100 NVL", 0, 0},
		{"NVIDIA H800", 9, 0, 132, 85, 32, "NVIDIA H800", 0, 0},
		{"NVIDIA A100-SXM4-80GB MIG 3g.40gb", 8, 0, 42, 42.3, 32, "NVIDIA A100-SXM4-80GB MIG 3g.40gb", 0, 0},
		{"NVIDIA GeForce RTX 4090 D", 8, 9, 114, 25.4, 32, "NVIDIA GeForce RTX 4090 D", 0, 0},
	} {
		name, peaks := Find(tables.Hardware{Name: c.name, Major: c.major, Minor: c.minor, Multiprocessors: c.sms, Memory: int64(c.gigabytes * 1e9), WarpSize: c.warp})
		if name != c.want || peaks[Bandwidth] != c.wantBandwidth || peaks["fp8"] != c.wantFP8 {
			t.Errorf("%q: got %q with %v, want %q", c.name, name, peaks, c.want)
		}
	}
}
