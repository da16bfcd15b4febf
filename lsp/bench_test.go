package lsp

import (
	"fmt"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

// BenchmarkEditToHint measures from an edit to its new hint in the editor, for a query that has not been asked before.
// The ratio of the two cases is what the other queries of a spec cost.
func BenchmarkEditToHint(b *testing.B) {
	for _, others := range []int{0, 50} {
		b.Run(fmt.Sprint("others=", others), func(b *testing.B) {
			var text strings.Builder
			text.WriteString(basicSpec)
			for i := range others {
				fmt.Fprintf(&text, "  q%d: {verb: stats, type: kernel, limit: %d}\n", i, i+1)
			}
			buffer := openSpec(start(b, lsptest.Config{}), text.String())
			buffer.AwaitCodes()
			threshold := "2.5ms"
			for i := 0; b.Loop(); i++ {
				next := fmt.Sprintf("%d.%06dms", 1+i%2, i+1)
				buffer.Replace(threshold, next)
				buffer.AwaitHint("slow:", fmt.Sprint(4-i%2, " kernels"))
				threshold = next
			}
		})
	}
}
