package ingest

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// SetProcess replaces a thread's Process and Rank, for a format that knows them only once it has seen every event.
func (b *Builder) SetProcess(thread ThreadIndex, process Text, rank tables.Packed) {
	b.threads[thread].Process, b.threads[thread].Rank = process, rank
}

// MarkAutogradThread says that a thread runs the backward pass. A file that has autograd's operators need not say so.
func (b *Builder) MarkAutogradThread(thread ThreadIndex) { b.threads[thread].runsBackward = true }

var rankInName = regexp.MustCompile(`rank[_=.-]*(\d{1,18})`)

// RankInName returns the rank that a file's name gives, as rank3.json does.
func RankInName(path string) tables.Packed {
	match := rankInName.FindStringSubmatch(strings.ToLower(filepath.Base(path)))
	if match == nil {
		return 0
	}
	number, err := strconv.ParseInt(match[1], 10, 64)
	return tables.PackIf(number, err == nil)
}
