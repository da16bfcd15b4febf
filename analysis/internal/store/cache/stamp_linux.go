package cache

import (
	"io/fs"
	"syscall"
)

func changeAndInode(info fs.FileInfo) (int64, uint64) {
	system := info.Sys().(*syscall.Stat_t)
	return system.Ctim.Nano(), system.Ino
}
