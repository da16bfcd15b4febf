package locate

import (
	"bytes"
	"regexp"

	lru "github.com/hashicorp/golang-lru/v2"

	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/store/cache"
)

// content is what the start of a file shows.
type content struct {
	stamp cache.Stamp
	json  bool          // It starts as an object, or an array of them, does.
	empty bool          // It has too little text to tell what it is, and may be filled later.
	from  source.Source // Nil if no source claims it.
}

var (
	jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	jsonName  = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz)?$`)
)

// shortestHead is the fewest bytes that any format is told by.
const shortestHead = 16

// A detector tells files by their content. It remembers what it saw, since every edit opens a spec's traces again.
type detector struct {
	sources []source.Source
	seen    *lru.Cache[string, content] // By path.
}

func newDetector(sources []source.Source) detector {
	const remembered = 1 << 16
	seen, _ := lru.New[string, content](remembered) // The only error is for a size below 1.
	return detector{sources, seen}
}

func (d *detector) detect(path string, stamp cache.Stamp) (content, error) {
	found, ok := d.seen.Get(path)
	if ok && found.stamp == stamp {
		return found, nil
	}
	head, err := source.ReadHead(path)
	if err != nil {
		return content{}, err
	}
	found = content{stamp: stamp, json: jsonStart.Match(head), empty: len(bytes.TrimSpace(head)) < shortestHead}
	for _, from := range d.sources {
		if from.Detect(head) {
			found.from = from
			break
		}
	}
	d.seen.Add(path, found)
	return found, nil
}
