package lsp

import (
	"os"
	"strings"
	"testing"

	"veloq-lsp/lsp/internal/lsptest"
)

func labelsOf(completions []lsptest.Completion) (labels []string) {
	for _, completion := range completions {
		labels = append(labels, completion.Label)
	}
	return labels
}

func TestCompletionOffersTracesAndFolders(t *testing.T) {
	for _, untrusted := range []bool{false, true} {
		e := start(t, lsptest.Config{Settings: object{"untrusted": untrusted}})
		if err := os.MkdirAll(e.Path("runs/before"), 0o700); err != nil {
			t.Fatal(err)
		}
		e.WriteFile("runs/after.pt.trace.json.gz", "")
		e.WriteFile("runs/train.log", "")
		b := openSpec(e, "traces:\n  a: runs/b\n  b: {runs: tr, steps: runs/x}\n")
		inRuns, atTop := []string{"after.pt.trace.json.gz", "before/"}, []string{"runs/", "trace.json"}
		if untrusted {
			inRuns, atTop = nil, nil
		}
		wantEqual(t, labelsOf(b.Complete("runs/b")), inRuns)
		wantEqual(t, labelsOf(b.Complete("{runs: tr")), atTop)
		wantEqual(t, labelsOf(b.Complete("runs/x")), nil)
	}
}

const signature = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, float*)"

func TestAKernelsNameFitsWhereItIsShown(t *testing.T) {
	e := start(t, lsptest.Config{})
	e.WriteFile("trace.json", strings.ReplaceAll(traceOf(1), "gemm", signature))
	b := openSpec(e, basicSpec+"    name: v\n")
	hint := b.AwaitHint("hot", "1.00 ms")
	if length := len([]rune(hint.Label)); length > 43 {
		t.Errorf("the hint %q has %d characters, and VS Code shows 43", hint.Label, length)
	}
	const short = "vectorized_elementwise_kernel<CUDAFunctor_add, float>"
	wantEqual(t, labelsOf(b.Complete("name: v")), []string{short})

	var rendered struct{ Content string }
	e.Call("veloq/render", object{"uri": b.URI, "query": "hot", "format": "text"}, &rendered)
	headline, _, _ := strings.Cut(rendered.Content, "\n")
	wantText(t, headline, short)
}
