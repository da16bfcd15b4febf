package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var modelKey = regexp.MustCompile(`"(architectures|model_type|num_hidden_layers|transformers_version)"\s*:`)

// IsModelConfig reports whether a file that starts with head is the config.json of a Hugging Face model.
func IsModelConfig(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && modelKey.Match(head) && !bytes.Contains(head, []byte(`"traceEvents"`))
}

// A model is what a config.json says of a dense decoder, and what the starter adds to it.
type model struct {
	Type          string          `json:"model_type"`
	Architectures []string        `json:"architectures"`
	Layers        uint32          `json:"num_hidden_layers"`
	Hidden        uint32          `json:"hidden_size"`
	Intermediate  uint32          `json:"intermediate_size"`
	Vocabulary    uint32          `json:"vocab_size"`
	Heads         uint32          `json:"num_attention_heads"`
	KVHeads       uint32          `json:"num_key_value_heads"`
	HeadSize      uint32          `json:"head_dim"`
	Positions     uint32          `json:"max_position_embeddings"`
	Epsilon       json.Number     `json:"rms_norm_eps"`
	Theta         json.Number     `json:"rope_theta"`
	Tied          bool            `json:"tie_word_embeddings"`
	AttentionBias bool            `json:"attention_bias"`
	MLPBias       bool            `json:"mlp_bias"`
	Quantization  json.RawMessage `json:"quantization_config"`
	Rope          struct {
		Theta json.Number `json:"rope_theta"`
	} `json:"rope_parameters"`

	HeadNorms, QKVBias, OutputBias bool   `json:"-"`
	Context                        uint32 `json:"-"`
	MemoryGiB, Sequences           uint64 `json:"-"`
}

// OwnAttention reports whether Ferrum's attention, which has head norms and no biases, does not suit the model.
func (m *model) OwnAttention() bool { return !m.HeadNorms || m.QKVBias }

// CacheSlot is the position of the KV cache among the attention's inputs.
func (m *model) CacheSlot() int {
	slot := 6 // After the hidden state, its norm and four projections.
	for _, extra := range []struct {
		present bool
		inputs  int
	}{{m.HeadNorms, 2}, {m.QKVBias, 3}, {m.OutputBias, 1}} {
		if extra.present {
			slot += extra.inputs
		}
	}
	return slot
}

func readModel(config string) (*model, error) {
	var m model
	err := json.Unmarshal([]byte(config), &m)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	if m.Type == "" && len(m.Architectures) > 0 {
		m.Type = strings.ToLower(strings.TrimSuffix(m.Architectures[0], "ForCausalLM"))
	} else if m.Type == "" {
		return nil, errors.New("it has neither model_type nor architectures, so it is no config of a Hugging Face model")
	}
	isOtherHead := func(name string) bool { return !strings.HasSuffix(name, "ForCausalLM") }
	if !slices.Contains([]string{"qwen3", "qwen2", "llama", "mistral"}, m.Type) || slices.ContainsFunc(m.Architectures, isOtherHead) {
		return nil, fmt.Errorf("the architecture %.80q is not supported; manifests can be written for the dense decoders Qwen3, Qwen2, Llama and Mistral",
			strings.TrimSpace(m.Type+" "+strings.Join(m.Architectures, ", ")))
	}
	if field, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s cannot be %s", field.Field, field.Value)
	} else if err != nil {
		return nil, err
	}
	if len(m.Quantization) > 0 && string(m.Quantization) != "null" {
		return nil, errors.New("quantized checkpoints are not supported; start from the unquantized model's config, and add a weight_schema")
	}
	for i, size := range []uint32{m.Layers, m.Hidden, m.Intermediate, m.Vocabulary, m.Heads} {
		if size == 0 {
			return nil, fmt.Errorf("%s is missing or 0", [...]string{"num_hidden_layers", "hidden_size", "intermediate_size", "vocab_size", "num_attention_heads"}[i])
		}
	}
	const longestContext, qwen3HeadSize = 8192, 128
	m.HeadNorms, m.MLPBias = m.Type == "qwen3", m.MLPBias && m.Type == "llama"
	m.OutputBias = m.AttentionBias && (m.Type == "qwen3" || m.Type == "llama")
	m.QKVBias = m.OutputBias || m.Type == "qwen2"
	if m.HeadNorms {
		m.HeadSize = cmp.Or(m.HeadSize, qwen3HeadSize)
	}
	// Null means as many as there are query heads. Without the key, the model's class has a default of its own.
	if !strings.Contains(config, `"num_key_value_heads"`) {
		m.KVHeads = min(map[string]uint32{"mistral": 8, "qwen2": 32, "qwen3": 32}[m.Type], m.Heads)
	}
	m.KVHeads, m.HeadSize = cmp.Or(m.KVHeads, m.Heads), cmp.Or(m.HeadSize, m.Hidden/m.Heads)
	m.Epsilon, m.Theta = cmp.Or(m.Epsilon, "1e-6"), cmp.Or(m.Theta, m.Rope.Theta, "10000")
	m.Context = min(cmp.Or(m.Positions, longestContext), longestContext)
	return &m, nil
}
