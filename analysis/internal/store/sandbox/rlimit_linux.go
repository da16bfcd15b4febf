package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// limitMemory lets this process allocate only so many more bytes, and leave no core file when that ends it.
func limitMemory(bytes int64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var skipped, dataPages uint64
	if _, err := fmt.Sscan(string(statm), &skipped, &skipped, &skipped, &skipped, &skipped, &dataPages); err != nil {
		return err
	}
	var data syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_DATA, &data); err != nil {
		return err
	}
	data.Cur = min(data.Cur, dataPages*uint64(os.Getpagesize())+uint64(bytes))
	return errors.Join(syscall.Setrlimit(syscall.RLIMIT_DATA, &data), syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}))
}
