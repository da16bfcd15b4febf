package cache

import (
	"os"
	"time"
)

// A Stamp identifies one state of a file. Size and modification time are not enough:
// a file that is rewritten in place can keep both.
type Stamp struct {
	size, modified, changed int64
	inode                   uint64
}

func stat(path string) (Stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}, err
	}
	return StampFrom(info), nil
}

// StampFrom returns the stamp of a file as it was described. Unlike StampOf, it may miss a write within the same tick.
func StampFrom(info os.FileInfo) Stamp {
	stamp := Stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
	stamp.changed, stamp.inode = changeAndInode(info)
	return stamp
}

// StampOf returns a stamp that any later write to the file will change.
// File times advance in ticks, so for a file written just now it waits until that tick is over.
func StampOf(path string) (Stamp, error) {
	stamp, err := stat(path)
	if err != nil {
		return stamp, err
	}
	tick := 10 * time.Millisecond
	if stamp.changed%int64(time.Second) == 0 {
		tick = time.Second // The file system keeps whole seconds.
	}
	if age := time.Since(time.Unix(0, stamp.changed)); age >= 0 && age < tick {
		time.Sleep(tick - age)
		return stat(path)
	}
	return stamp, nil
}
