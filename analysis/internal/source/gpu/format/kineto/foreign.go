package kineto

import (
	"bytes"
	"fmt"

	"veloq-lsp/analysis/internal/source/gpu/format/kineto/scan"
)

// headSize is how much of a file otherFormat needs.
const headSize = 64

// otherFormats are what a trace turns into on its way to a reader, by their first bytes.
var otherFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "it is a zip archive; unpack it"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or use gzip"},
	{"\xfd7zXZ", "it is compressed with xz; unpack it, or use gzip"},
	{"BZh", "it is compressed with bzip2; unpack it, or use gzip"},
	{"version https://git-lfs", "it is a Git LFS pointer; run git lfs pull"},
}

// otherFormat returns a scan.ErrNotJSON that says what to do, if head begins one of otherFormats.
func otherFormat(head []byte) error {
	for _, format := range otherFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return fmt.Errorf("%w: %s", scan.ErrNotJSON, format.advice)
		}
	}
	return nil
}
