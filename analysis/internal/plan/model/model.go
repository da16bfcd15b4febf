// Package model turns the config.json of a Hugging Face model into the text of a plan manifest.
//
// A family is data over shared blocks: attention, MLP, experts and recurrent state. Each block reads its own keys
// of the config, and adds its vars, weights, states and nodes to the model. Sizes stay expressions in those vars,
// so that the manifest follows when its reader changes one.
package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Model is a text decoder, ready to be written as a manifest.
type Model struct {
	family       *family
	config       *config
	quantization *quantization // Nil if the checkpoint has none.
	layers       []uint64      // All their indices.

	context   uint64 // The longest that the model allows, or 0 if the config does not say.
	window    uint64 // Of the sliding layers, or 0 if there are none.
	tied      bool
	epsilon   string
	uncounted []string // The parts of the checkpoint that are no part of the decoder.

	sizes, shares []variable // Of the whole model, and of what one device holds.
	splits        []split
	sections      []*section
}

// A block is a part of a layer that several families share.
type block interface {
	addTo(m *Model)
}

// A variable is one of the manifest's vars.
type variable struct {
	Name  string
	Value any
}

// A split is a number of heads that tensor parallelism divides among the devices.
type split struct {
	variable, noun string
	heads          uint64
	replicates     bool // With more devices than heads, each device has a copy of one.
}

func (s split) allows(tp uint64) bool { return s.heads%tp == 0 || s.replicates && tp%s.heads == 0 }

func (s split) String() string {
	if s.replicates {
		return fmt.Sprintf("%s %% tp == 0 || tp %% %[1]s == 0", s.variable)
	}
	return s.variable + " % tp == 0"
}

// Read returns the model that a config describes. The error says why its sizes cannot be known.
func Read(text string) (*Model, error) {
	whole, err := parseConfig(text)
	if err != nil {
		return nil, err
	}
	f, err := familyOf(whole)
	if err != nil {
		return nil, err
	}
	c := decoderConfig(whole)
	c.defaults = f.defaults
	m := &Model{family: f, config: c, tied: c.flag("tie_word_embeddings"), epsilon: rational(c.setting("rms_norm_eps", 1e-6))}
	if m.quantization, err = readQuantization(c, f); err != nil {
		return nil, err
	}
	layers := m.size("layers", "num_hidden_layers")
	if layers > maxLayers {
		return nil, fmt.Errorf("num_hidden_layers is %d, which is too many: the limit is %d", layers, maxLayers)
	}
	for layer := range layers {
		m.layers = append(m.layers, layer)
	}
	m.size("hidden", "hidden_size")
	m.size("vocab", "vocab_size")
	m.share("rank_vocab", "ceil_div(vocab, tp)")
	if c.has("max_position_embeddings") {
		m.context = c.size("max_position_embeddings")
	}
	for _, b := range f.layer {
		b.addTo(m)
	}
	if m.tied && m.quantization.hasHead() {
		c.fail("quantization_config quantizes lm_head, but tie_word_embeddings makes that the embedding table")
	}
	m.findUncounted(whole)
	return m, cmp.Or(whole.err, c.err)
}

// decoderConfig returns the config of the text decoder. In a multimodal model that is text_config,
// with the keys that apply to the whole checkpoint.
func decoderConfig(whole *config) *config {
	c := whole.object("text_config")
	if c.keys == nil {
		return whole
	}
	for _, key := range []string{"tie_word_embeddings", "quantization_config", "quantization", "compression_config", "dtype", "torch_dtype"} {
		if whole.keys[key] != nil && c.keys[key] == nil {
			c.keys[key] = whole.keys[key]
		}
	}
	return c
}

// size adds a var with the value of a key of the config, and returns that.
func (m *Model) size(name, key string) uint64 { return m.define(name, m.config.size(key)) }

func (m *Model) define(name string, value uint64) uint64 {
	m.sizes = append(m.sizes, variable{Name: name, Value: value})
	return value
}

// share adds a var for what one device holds.
func (m *Model) share(name, expression string) {
	m.shares = append(m.shares, variable{Name: name, Value: expression})
}

// splitHeads adds a var for a number of heads, and one with the prefix rank_ for those of one device.
func (m *Model) splitHeads(s split) {
	m.define(s.variable, s.heads)
	m.splits = append(m.splits, s)
	if s.replicates {
		m.share("rank_"+s.variable, fmt.Sprintf("max(1, %s / tp)", s.variable))
	} else {
		m.share("rank_"+s.variable, s.variable+" / tp")
	}
}

// splitWidth adds a var for the width of a feed-forward layer, and one with the prefix rank_ for that of one device.
func (m *Model) splitWidth(name string, width uint64) {
	m.define(name, width)
	m.share("rank_"+name, fmt.Sprintf("ceil_div(%s, tp)", name))
}

// CheckTP returns an error unless the model's heads can be divided among this many devices.
func (m *Model) CheckTP(tp uint64) error {
	refuses := func(tp uint64) int { return slices.IndexFunc(m.splits, func(s split) bool { return !s.allows(tp) }) }
	i := refuses(tp)
	if i < 0 {
		return nil
	}
	const mostListed = 64
	var allowed []string
	for devices := uint64(1); devices <= mostListed; devices++ {
		if refuses(devices) < 0 {
			allowed = append(allowed, fmt.Sprint(devices))
		}
	}
	return fmt.Errorf("a tp of %d does not divide the model's %d %s; it can be %s", tp, m.splits[i].heads, m.splits[i].noun, strings.Join(allowed, ", "))
}

// Context returns the longest context that the model allows, or 0 if its config does not say.
func (m *Model) Context() uint64 { return m.context }

// IsQuantized reports whether the config describes a quantized checkpoint.
func (m *Model) IsQuantized() bool { return m.quantization != nil }

// layersWhere returns those of some layers that a rule holds of. A nil rule holds of all.
func (m *Model) layersWhere(rule layerRule, among []uint64) []uint64 {
	return slices.DeleteFunc(slices.Clone(among), func(layer uint64) bool { return rule != nil && !rule(m.config, layer) })
}
