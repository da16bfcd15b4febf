package determinism

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"veloq-lsp/analysis/internal/document/documenttest"
)

func TestAnyFixRemovesItsDiagnosticAndAddsNoError(t *testing.T) {
	words, sound := regexp.MustCompile(`[a-z_]{5,}`), compose(t, exampleNodes, 1)
	documenttest.CheckRandomFixes(t, Kind{}, "/case.json", 16, func(r *rand.Rand) string {
		if r.IntN(2) == 0 {
			return documenttest.Mistype(r, sound, words)
		}
		script := ""
		for _, i := range r.Perm(6)[:1+r.IntN(3)] {
			either, replay := fmt.Sprint("/executions/", i+6*r.IntN(2)), fmt.Sprint("/executions/", i+6)
			edits := []string{
				"reverse " + either + "/witnesses",
				"reverse /coverage_targets",
				"reverse /comparisons",
				"reverse " + either + "/attribution/physical_commands",
				"repeat " + replay + "/declared_eager_boundary_node_ids/0",
				fmt.Sprintf("set %s/attribution/physical_commands/%d/command_index %d", either, r.IntN(2), r.IntN(4)),
				fmt.Sprintf("set %s/attribution/replayed_segments/0/logical_commands/%d/logical_command_ordinal %d", replay, r.IntN(2), r.IntN(4)),
				fmt.Sprintf("set /comparisons/%d/ordinal %d", r.IntN(15), r.IntN(9)),
			}
			script += edits[r.IntN(len(edits))] + "\n"
		}
		return edited(t, script+[]string{"", "reverse /executions"}[r.IntN(2)])
	})
}
