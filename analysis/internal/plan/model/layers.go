package model

import (
	"fmt"
	"slices"
	"strings"
)

// maxLayers is far above that of any published model, and keeps a mistyped config from taking long.
const maxLayers = 1000

// A layerRule says whether something holds of one layer of a model, counted from 0.
type layerRule func(c *config, layer uint64) bool

func not(rule layerRule) layerRule {
	return func(c *config, layer uint64) bool { return !rule(c, layer) }
}

func everyLayer(*config, uint64) bool { return true }

func evenLayers(_ *config, layer uint64) bool { return layer%2 == 0 }

// lateLayers are those of Qwen that may have a sliding window.
func lateLayers(c *config, layer uint64) bool { return layer >= c.count("max_window_layers") }

// localLayers are those of Gemma 3 that have a sliding window: all but the last of each period.
func localLayers(c *config, layer uint64) bool {
	return (layer+1)%c.size("sliding_window_pattern") != 0
}

// linearLayers are those of Qwen3.5 that have a recurrent state instead of a KV cache.
func linearLayers(c *config, layer uint64) bool {
	if c.has("layer_types") {
		return layerType(c, layer, "linear_attention")
	}
	return (layer+1)%c.size("full_attention_interval") != 0
}

// sparseLayers are those of Qwen3-MoE that have experts.
func sparseLayers(c *config, layer uint64) bool {
	if c.has("decoder_sparse_step") && (layer+1)%c.size("decoder_sparse_step") != 0 {
		return false
	}
	return !slices.ContainsFunc(c.list("mlp_only_layers"), func(item any) bool { return c.whole("an item of mlp_only_layers", item, 0, maxLayers) == layer })
}

// layersAfterDense are those of DeepSeek that have experts.
func layersAfterDense(c *config, layer uint64) bool {
	if c.has("moe_layer_freq") && layer%c.size("moe_layer_freq") != 0 {
		return false
	}
	return layer >= c.count("first_k_dense_replace")
}

// layerType reports whether layer_types gives a layer the family's special type. Any other layer must have full attention.
func layerType(c *config, layer uint64, special string) bool {
	types, layers := c.list("layer_types"), c.size("num_hidden_layers")
	if uint64(len(types)) != layers {
		c.fail("layer_types has %d items, but num_hidden_layers is %d", len(types), layers)
		return false
	}
	if types[layer] != special && types[layer] != "full_attention" {
		c.failValue("an item of layer_types", types[layer], "full_attention or "+special)
	}
	return types[layer] == special
}

// The conditions that hold of all layers and of none.
const (
	always = "true"
	never  = "false"
)

// condition returns a short expression in the layer index i that holds of the chosen layers, and of no other
// among the layers given. Both lists ascend.
func condition(chosen, among []uint64) string {
	selects := func(holds func(i uint64) bool) bool {
		return slices.Equal(chosen, slices.DeleteFunc(slices.Clone(among), func(i uint64) bool { return !holds(i) }))
	}
	switch {
	case len(chosen) == 0:
		return never
	case len(chosen) == len(among):
		return always
	}
	first, last := chosen[0], chosen[len(chosen)-1]
	switch {
	case selects(func(i uint64) bool { return i >= first }):
		return fmt.Sprint("i >= ", first)
	case selects(func(i uint64) bool { return i <= last }):
		return fmt.Sprint("i < ", last+1)
	}
	const longestPeriod = 16
	for period := uint64(2); period <= longestPeriod; period++ {
		for place := range period {
			if selects(func(i uint64) bool { return i%period == place }) {
				return fmt.Sprintf("i %% %d == %d", period, place)
			}
			if selects(func(i uint64) bool { return i%period != place }) {
				return fmt.Sprintf("i %% %d != %d", period, place)
			}
		}
	}
	var runs []string
	for start, end := 0, 0; start < len(chosen); start = end + 1 {
		for end = start; end+1 < len(chosen) && chosen[end+1] == chosen[end]+1; {
			end++
		}
		if start == end {
			runs = append(runs, fmt.Sprint("i == ", chosen[start]))
		} else {
			runs = append(runs, fmt.Sprintf("i >= %d && i <= %d", chosen[start], chosen[end]))
		}
	}
	return strings.Join(runs, " || ")
}

// choose returns an expression that is yes where a condition holds, and no elsewhere.
func choose(condition, yes, no string) string {
	switch condition {
	case always:
		return yes
	case never:
		return no
	}
	return fmt.Sprintf("if(%s, %s, %s)", condition, yes, no)
}
