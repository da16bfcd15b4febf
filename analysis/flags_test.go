package analysis

import (
	"testing"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
)

func TestKeysBecomeFlagsButTheUsersTextStays(t *testing.T) {
	fields := []schema.Field{{Name: "rank", Kind: schema.Integer}, {Name: "all-ranks", Kind: schema.Boolean}}
	got := keysAsFlags("the trace's name \"`rank`\" needs `rank: 0` or `all-ranks: true`, not `size`", source.Problem{}, fields)
	if want := "the trace's name \"`rank`\" needs `--rank 0` or `--all-ranks`, not `size`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
