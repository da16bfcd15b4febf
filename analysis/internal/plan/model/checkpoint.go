package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
)

// The parts that a checkpoint may have beside the text decoder.
const (
	visionTower = "the vision tower"
	draftLayers = "the draft (MTP) layers"
	secondTable = "a second copy of the tied embedding table"
)

// findUncounted notes the parts that the whole config describes beside the decoder.
func (m *Model) findUncounted(whole *config) {
	if whole.has("vision_config") {
		m.uncounted = append(m.uncounted, visionTower)
	}
	for _, key := range []string{"mtp_num_hidden_layers", "num_nextn_predict_layers", "num_mtp_layers"} {
		if layers, _ := m.config.keys[key].(float64); layers > 0 {
			m.uncounted = append(m.uncounted, draftLayers)
			return
		}
	}
}

// Caveats returns sentences on what the manifest leaves out, or takes from elsewhere than the config.
func (m *Model) Caveats() (notes []string) {
	if m.uncounted != nil {
		notes = append(notes, fmt.Sprintf("Only the text decoder is counted, without %s.", strings.Join(m.uncounted, " and ")))
	}
	if m.isFloat32() {
		notes = append(notes, "The checkpoint is float32. The plan has 16-bit weights, which take half as much, as engines load them by default.")
	}
	if defaulted := m.config.defaulted; defaulted != nil {
		notes = append(notes, fmt.Sprintf("The config leaves out keys that transformers has defaults for: %s.", strings.Join(defaulted, ", ")))
	}
	return notes
}

func (m *Model) isFloat32() bool {
	return m.config.keys["dtype"] == "float32" || m.config.keys["torch_dtype"] == "float32"
}

// CompareIndex returns sentences that hold the bytes of all planned weights against the text of model.safetensors.index.json.
func (m *Model) CompareIndex(text string, planned uint64) (string, error) {
	var index struct {
		Metadata struct {
			TotalSize json.Number `json:"total_size"`
		} `json:"metadata"`
		WeightMap map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal([]byte(text), &index); err != nil {
		return "", fmt.Errorf("it is not valid: %w", err)
	}
	stored, err := index.Metadata.TotalSize.Float64()
	if err != nil || stored <= 0 {
		return "", errors.New("it has no metadata.total_size")
	}

	// The index knows best which parts this very checkpoint has.
	others := m.uncounted
	if len(index.WeightMap) > 0 {
		others = nil
		for tensor := range index.WeightMap {
			if part := m.partOf(tensor); part != "" && !slices.Contains(others, part) {
				others = append(others, part)
			}
		}
		slices.Sort(others)
	}
	const (
		tolerance    = 0.0001
		largestOther = 0.4 // Other parts are a large share only of the smallest models.
	)
	excess := stored - float64(planned)
	figures := fmt.Sprintf("The checkpoint's index has a total_size of %s bytes, and the plan's weights take %s", human.Count(stored), human.Count(float64(planned)))
	switch {
	case math.Abs(excess) <= tolerance*stored:
		return figures + ": they agree.", nil
	case m.isFloat32() && math.Abs(stored-2*float64(planned)) <= tolerance*stored:
		return figures + ": they agree, as the checkpoint is float32.", nil
	case excess > 0 && others != nil && excess <= largestOther*stored:
		return fmt.Sprintf("%s. The other %s are not counted; the checkpoint also has %s.", figures, human.Bytes(excess), strings.Join(others, " and ")), nil
	case excess > 0:
		return fmt.Sprintf("Warning: %s. Nothing known explains the other %s, so the plan may be too small.", lowerFirst(figures), human.Bytes(excess)), nil
	}
	return fmt.Sprintf("Warning: %s. Nothing known explains why the plan has %s more; the config may not be this checkpoint's.", lowerFirst(figures), human.Bytes(-excess)), nil
}

func lowerFirst(sentence string) string { return strings.ToLower(sentence[:1]) + sentence[1:] }

// partOf returns the part beside the decoder that a tensor of the checkpoint belongs to, or "".
func (m *Model) partOf(tensor string) string {
	switch {
	case strings.Contains(tensor, "visual.") || strings.Contains(tensor, "vision_tower."):
		return visionTower
	case strings.Contains(tensor, "mtp.") || strings.Contains(tensor, fmt.Sprintf("model.layers.%d.", len(m.layers))):
		return draftLayers
	case m.tied && strings.HasSuffix(tensor, "lm_head.weight"):
		return secondTable
	}
	return ""
}
