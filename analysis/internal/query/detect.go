package query

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"sync"
	"syscall"

	"github.com/klauspost/compress/gzip"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store"
	"veloq-lsp/analysis/internal/textfile"
)

// content is what the start of a file shows.
type content struct {
	stamp store.Stamp
	json  bool          // It starts as an object, or an array of them, does.
	from  source.Source // Nil if no source claims it.
}

var (
	jsonStart = regexp.MustCompile(`^\x{feff}?\s*(\[\s*)?\{\s*"`)
	jsonName  = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz)?$`)
)

// A detector tells files by their content. It remembers what it saw, since every edit opens a spec's traces again.
type detector struct {
	sources []source.Source

	mu   sync.Mutex
	seen map[string]content // By path.
}

func (d *detector) detect(path string, stamp store.Stamp) (content, error) {
	const remembered = 1 << 16
	d.mu.Lock()
	found, ok := d.seen[path]
	d.mu.Unlock()
	if ok && found.stamp == stamp {
		return found, nil
	}
	head, err := readHead(path)
	if err != nil {
		return content{}, err
	}
	found = content{stamp: stamp, json: jsonStart.Match(head)}
	for _, from := range d.sources {
		if from.Detect(head) {
			found.from = from
			break
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.seen == nil || len(d.seen) >= remembered {
		d.seen = map[string]content{}
	}
	d.seen[path] = found
	return found, nil
}

// readHead returns the start of a file, inflated if it is gzip. What is wrong with a gzip stream is for a source to say.
func readHead(path string) ([]byte, error) {
	// Without the flag, a file that has just become a pipe would block the opening for good.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.NewSectionReader(file, 0, source.HeadSize))
	if err != nil || !textfile.IsGzip(head) {
		return head, err
	}
	var inflated bytes.Buffer
	if stream, err := gzip.NewReader(io.NewSectionReader(file, 0, 4*source.HeadSize)); err == nil {
		_, _ = io.CopyN(&inflated, stream, source.HeadSize)
	}
	return inflated.Bytes(), nil
}
