package model

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"veloq-lsp/analysis/internal/plan/expr"
	"veloq-lsp/internal/testenv"
)

func TestAConditionHoldsOfJustItsLayers(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var among, chosen []uint64
		for layer, choice := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 40).Draw(t, "layers") {
			if choice > 0 {
				among = append(among, uint64(layer))
			}
			if choice > 1 {
				chosen = append(chosen, uint64(layer))
			}
		}
		text := condition(chosen, among)
		parsed, err := expr.Parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		for _, layer := range among {
			value, err := parsed.Eval(func(string) (expr.Int, bool) { return expr.Unsigned(layer), true })
			if err != nil || value.IsTrue() != slices.Contains(chosen, layer) {
				t.Fatalf("%s is %v for layer %d: %v", text, value, layer, err)
			}
		}
	})
}
