//go:build unix

package store

import (
	"math"
	"syscall"
)

// processLimit returns the least of ulimit -v and ulimit -d, which login nodes and batch schedulers often set.
func processLimit() uint64 {
	least := uint64(math.MaxUint64)
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			least = min(least, limit.Cur)
		}
	}
	return least
}
