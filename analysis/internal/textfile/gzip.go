package textfile

import "bytes"

// IsGzip reports whether a file that starts with head is compressed. Its name need not say so.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte{0x1f, 0x8b}) }
