package analysis

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"veloq-lsp/analysis/internal/document"
	"veloq-lsp/analysis/internal/plan"
	"veloq-lsp/analysis/internal/textfile"
)

// The files of a model's folder.
const (
	configName = "config.json"
	indexName  = "model.safetensors.index.json"
)

// quantizerFiles are where some quantizers put what belongs under the config's quantization_config.
var quantizerFiles = []string{"quantize_config.json", "quant_config.json", "hf_quant_config.json"}

// PlanOptions say what a model is planned for. The zero value of each leaves the choice to [Workspace.PlanStarter].
type PlanOptions struct {
	Memory string // Of each device: a size such as "80GB" or "79.6GiB".
	Device string // The path of a Ferrum server's reply to /health, which gives the device instead.

	Context   uint64 // The tokens of each sequence.
	Sequences uint64 // The sequences that run at once.
	TP        uint64 // The devices that share the model by tensor parallelism.
	KVType    string // That of the KV cache: "f16", "bf16", "int8" or "fp8".
}

// PlanStarter returns a plan manifest for a model, which is a Hugging Face config.json or the folder that holds one.
// Options that no model could be planned with are a [*UsageError].
func (w *Workspace) PlanStarter(ctx context.Context, model string, options PlanOptions) (Starter, error) {
	if w.options.Untrusted {
		return Starter{}, errUntrusted
	}
	choices, err := options.choices()
	if err != nil {
		return Starter{}, err
	}
	path := configPath(model)
	checkpoint, err := readCheckpoint(path)
	if err != nil {
		return Starter{}, err
	}
	text, notes, err := plan.Starter(ctx, checkpoint, choices)
	if err != nil {
		return Starter{}, fmt.Errorf("%s: %w", path, err)
	}
	return Starter{Name: "model.veloq-plan.yaml", Text: text, Notes: strings.Join(notes, "\n")}, nil
}

func (o PlanOptions) choices() (plan.Choices, error) {
	choices := plan.Choices{Memory: strings.TrimSpace(o.Memory), Context: o.Context, Sequences: o.Sequences, TP: o.TP, KVType: o.KVType}
	if o.Device != "" {
		health, err := textfile.Read(o.Device)
		if err != nil {
			return choices, err
		}
		if choices.Server, err = plan.ReadHealth(health.Text); err != nil {
			return choices, fmt.Errorf("%s: %w", o.Device, err)
		}
	}
	if err := choices.Check(); err != nil {
		return choices, usagef(BadValue, "%v", err)
	}
	return choices, nil
}

// readCheckpoint reads a config, and finds the files beside it.
func readCheckpoint(path string) (plan.Checkpoint, error) {
	config, err := textfile.Read(path)
	if err != nil {
		return plan.Checkpoint{}, err
	}
	checkpoint, dir := plan.Checkpoint{Config: config.Text}, filepath.Dir(path)
	for _, name := range quantizerFiles {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			checkpoint.QuantizerFile = name
		}
	}
	if _, err := os.Lstat(filepath.Join(dir, indexName)); err == nil {
		checkpoint.Index = func() (string, error) {
			index, err := textfile.Read(filepath.Join(dir, indexName))
			return index.Text, err
		}
	}
	return checkpoint, nil
}

// configPath returns the config.json in a folder, and any other path as it is.
func configPath(input string) string {
	if info, err := os.Stat(input); err == nil && info.IsDir() {
		return filepath.Join(input, configName)
	}
	return input
}

// isModelConfig reports whether the file at path is, or is meant to be, a model's config.
func isModelConfig(path string) bool {
	head, err := textfile.ReadHead(path, document.HeadSize)
	return err == nil && (plan.IsModelConfig(head) || filepath.Base(path) == configName)
}

// isModelFolder reports whether dir has a model's config. Other programs call their settings config.json too.
func isModelFolder(dir string) bool {
	head, err := textfile.ReadHead(filepath.Join(dir, configName), document.HeadSize)
	return err == nil && plan.IsModelConfig(head)
}
