package plan

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	texttemplate "text/template"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/diagnostics"
)

// starterText is a manifest with its catalog inside, so that the file written stands alone.
//
//go:embed starter.tmpl
var starterText string

var starterTemplate = texttemplate.Must(texttemplate.New("").Parse(starterText))

// Starter returns a manifest for the model that a Hugging Face config describes. The error says why there can be none.
// It plans for the smallest common device that holds one whole sequence, and for as many as then fit, up to 16.
func Starter(ctx context.Context, config string) (string, error) {
	m, err := readModel(config)
	if err != nil {
		return "", err
	}
	const mostSequences, reserveGiB = 16, 1
	m.MemoryGiB, m.Sequences = 1<<30, 1
	memory, err := m.plan(ctx)
	if err != nil {
		return "", err
	}
	m.MemoryGiB = memory.FullLoad>>30 + 1 + reserveGiB
	sizes := []uint64{24, 48, 80, 141, 192}
	if i, _ := slices.BinarySearch(sizes, m.MemoryGiB); i < len(sizes) {
		m.MemoryGiB = sizes[i]
	}
	if memory, err = m.plan(ctx); err != nil {
		return "", err
	}
	m.Sequences = min(memory.FittingSequences, mostSequences)
	return m.manifest()
}

func (m *model) manifest() (string, error) {
	var text strings.Builder
	err := starterTemplate.Execute(&text, m)
	return text.String(), err
}

func (m *model) plan(ctx context.Context) (*resolve.Memory, error) {
	text, err := m.manifest()
	if err != nil {
		return nil, err
	}
	e := &evaluation{reader: newReader(ctx, nil, parseFile(document.File{Text: text}, true))} // It includes no file.
	if e.plan, err = resolve.Resolve(ctx, e.manifest(), 1); err != nil {
		return nil, err
	}
	for _, d := range append(e.diagnose(), e.root.diagnostics...) {
		if d.Severity == diagnostics.Error {
			return nil, fmt.Errorf("the model cannot be planned: %s [%s]", d.Message, d.Code)
		}
	}
	return e.plan.Memory, nil
}
