package cache

import (
	"errors"
	"runtime"
	"slices"
	"syscall"
)

// noRoom reports whether err says that a disk is full, over its quota or read-only.
func noRoom(err error) bool { return noRoomOn(runtime.GOOS, err) }

func noRoomOn(system string, err error) bool {
	numbers := []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS}
	if system == "windows" { // Go invents the numbers above there, and the system never returns them.
		const diskFull, handleDiskFull, diskQuotaExceeded, writeProtect = 112, 39, 1295, 19
		numbers = append(numbers, diskFull, handleDiskFull, diskQuotaExceeded, writeProtect)
	}
	number, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(numbers, number)
}
