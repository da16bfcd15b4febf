package locate

import (
	"regexp"
	"sync"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
)

// content is what the start of a file shows.
type content struct {
	stamp cache.Stamp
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

func (d *detector) detect(path string, stamp cache.Stamp) (content, error) {
	const remembered = 1 << 16
	d.mu.Lock()
	found, ok := d.seen[path]
	d.mu.Unlock()
	if ok && found.stamp == stamp {
		return found, nil
	}
	head, err := source.ReadHead(path)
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
