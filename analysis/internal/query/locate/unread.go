package locate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source"
)

// packedTraceName matches the names of files that may be a trace in a packing which no source reads:
// rank1.json.zst, or traces.zip. Logs, checkpoints and data sets beside the traces do not match.
var packedTraceName = regexp.MustCompile(`(?i)(\.json|\.sqlite|\.nsys-rep|(trace|rank)[^/\\]*)(\.gz)?\.(zip|zst|zstd|xz|bz2|lz4|lzma|br|7z|rar|tar|tgz)(\.gz)?$`)

var (
	packing  = regexp.MustCompile(`(?i)(\.(gz|zip|zst|zstd|xz|bz2|lz4|lzma|br|7z|rar|tar|tgz))+$`)
	logsName = regexp.MustCompile(`(?i)\.(log|txt|out|err|csv|html|pt|pth|ckpt|pickle)$`)
)

// unpackedName returns the path that a file would have without its packing.
func unpackedName(path string) string { return packing.ReplaceAllString(path, "") }

// passOver remembers a file that no source reads, if it may be part of the trace.
func (l *locator) passOver(file File) {
	if packedTraceName.MatchString(file.Path) && !logsName.MatchString(unpackedName(file.Path)) {
		l.watch(file.Path)
		file.unread = true
		l.unread = append(l.unread, file)
	}
}

// unreadFiles returns the files that were passed over, but for those that have been unpacked beside themselves.
func (l *locator) unreadFiles() []File {
	if len(l.unread) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, file := range l.files {
		name := unpackedName(file.Path)
		known[name], known[strings.TrimSuffix(name, filepath.Ext(name))] = true, true
	}
	return slices.DeleteFunc(l.unread, func(file File) bool {
		name := unpackedName(file.Path)
		seen := known[name]
		known[name] = true
		return seen
	})
}

// Unread returns those of the files that no source reads, though their names say that they may be part of the trace.
func Unread(files []File) (unread []source.File) {
	for _, file := range files {
		if file.unread {
			unread = append(unread, file.File)
		}
	}
	return unread
}
