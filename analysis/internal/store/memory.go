package store

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/pbnjay/memory"
)

// MemoryLimit returns the bytes that queries may use: by default half of what the machine, or its cgroup, allows.
func (s *Store) MemoryLimit() int64 { return s.memoryLimit }

func defaultMemoryLimit() int64 {
	total := int64(memory.TotalMemory())
	if total <= 0 {
		total = 8 << 30
	}
	return cgroupLimit(os.DirFS("/"), total) / 2
}

// cgroupLimit returns the least of limit and the memory limits of this process's cgroup and its ancestors.
// Batch schedulers set theirs on an ancestor.
func cgroupLimit(root fs.FS, limit int64) int64 {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		file := "memory.max"
		if fields[1] == "memory" { // Version 1.
			file = "memory.limit_in_bytes"
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", fields[1], group, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && n > 0 {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
