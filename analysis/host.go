package analysis

import (
	"fmt"
	"io/fs"
	"path/filepath"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/textfile"
	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/cores"
)

// host is the document.Host of one evaluation.
type host struct {
	options Options
	cancel  func()
	read    func(path string) (textfile.Content, error)
	watch   func(path string)
}

func (h *host) ReadFile(path string) (document.File, error) {
	path = filepath.Clean(path)
	h.watch(path) // First, so that no change falls between the two.
	content, err := h.read(path)
	if err != nil {
		return document.File{}, err
	}
	if content.TooLarge {
		return document.File{}, &fs.PathError{Op: "read", Path: path, Err: textfile.ErrTooLarge}
	}
	if len(content.Invalid) > 0 {
		line := diagnostics.NewLines(content.Text).Line(content.Invalid[0]) + 1
		return document.File{}, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("line %d is not valid UTF-8", line)}
	}
	return document.File{Path: path, Text: content.Text}, nil
}

func (h *host) Watch(paths ...string) {
	for _, path := range paths {
		h.watch(filepath.Clean(path))
	}
}

// Workers is at least two, so that one slow query does not hold up all the others.
func (h *host) Workers() int { return max(cores.Count, 2) }

func (h *host) Progress(title string) (report func(done, total int64), end func()) {
	if h.options.Progress == nil {
		return func(int64, int64) {}, func() {}
	}
	return h.options.Progress(title, h.cancel)
}
