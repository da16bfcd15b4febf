package analysis

import "veloq-lsp/analysis/internal/textfile"

// Cited reads from disk the other files that the diagnostics' related places lie in, and returns their texts by path.
// It leaves out a file that cannot be read.
func (s *Snapshot) Cited() map[string]string {
	texts := map[string]string{}
	for _, d := range s.Diagnostics() {
		for _, related := range d.Related {
			if _, read := texts[related.Path]; !read && related.Path != "" {
				if content, err := textfile.Read(related.Path); err == nil {
					texts[related.Path] = content.Text
				}
			}
		}
	}
	return texts
}
