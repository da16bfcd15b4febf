package store

import (
	"log/slog"
	"math"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const memoryLimitVariable = "VELOQ_MEMORY_LIMIT"

// MemoryLimit returns the bytes that reading a trace may use, and again those that queries may use.
func (s *Store) MemoryLimit() int64 { return s.memoryLimit }

// defaultMemoryLimit is VELOQ_MEMORY_LIMIT, or else half of what the machine, the cgroup and the process's own limits allow.
func defaultMemoryLimit() int64 {
	if text := os.Getenv(memoryLimitVariable); text != "" {
		if size, err := humanize.ParseBytes(text); err == nil && size > 0 {
			return int64(min(size, math.MaxInt64))
		}
		slog.Warn("ignoring "+memoryLimitVariable+", which is not a size such as 8GiB", "value", text)
	}
	allowed, err := memlimit.FromSystem()
	if err != nil {
		allowed = 8 << 30
	}
	if cgroup, err := memlimit.FromCgroup(); err == nil {
		allowed = min(allowed, cgroup)
	}
	return int64(min(allowed, processLimit()) / 2)
}
