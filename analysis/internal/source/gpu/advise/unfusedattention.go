package advise

import (
	"fmt"
	"slices"
	"time"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/interval"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

var unfusedAttention = &Rule{
	Code: code("unfused-attention", "Attention is computed with separate products and a softmax.",
		"At least 5% of kernel time writes the whole matrix of scores to memory and reads it back. A fused kernel never stores it. "+
			"If the program calls `scaled_dot_product_attention` already, that fell back to its plain implementation: "+
			"the fused ones need half precision, a simple mask and a head size that they support. "+
			"The gain assumes that a fused kernel would take a third of the time, and counts only the forward pass.", `
out = F.scaled_dot_product_attention(q, k, v, is_causal=True)  # Was: softmax(q @ k.mT * scale + mask, -1) @ v
`),
	Unit: ofKernelTime, threshold: 5, find: findUnfusedAttention,
}

const (
	fallbackAttention = "aten::_scaled_dot_product_attention_math"
	softmax           = "aten::_softmax"
	// longestAttention is the most host time from the product that makes the scores to the one that uses them.
	longestAttention = int64(20 * time.Millisecond)
)

func findUnfusedAttention(r *rank) (pattern, error) {
	if !r.hasOperators() {
		return pattern{needs: NeedsOperators}, nil
	}
	fallbacks := r.Time(r.Named(r.Lane(), operatorTypes, func(name string) bool { return name == fallbackAttention }))
	candidates := r.productsAroundSoftmax()
	if len(candidates) > 0 && len(fallbacks) == 0 && !r.File.HasShapes {
		return pattern{needs: NeedsShapes}, nil
	}
	written, err := r.attentionAmong(candidates)
	kernels := r.launchedDuring(r.kernels, fallbacks.Union(written))
	return pattern{measure: r.ofKernelTime(kernels), remedy: dependency.ScaleWork(kernels, 1.0/3), describe: func(f *Finding) error {
		f.Seen = fmt.Sprintf("Attention as separate products and a softmax is %s of kernel time.", human.Percent(f.Measure))
		f.Assumption = "if a fused kernel took a third of the time"
		f.Remedy = "Use torch.nn.functional.scaled_dot_product_attention."
		f.Evidence = query("stats", "type", "cpu-op", "name-regex", "^aten::(bmm|baddbmm|_softmax)$", "group-by", "name,shape", "sort", "gpu:desc")
		if 2*r.Duration(r.launchedDuring(kernels, fallbacks)) > r.Duration(kernels) {
			f.Remedy = "scaled_dot_product_attention fell back to its plain implementation: use half precision, a simpler mask or a supported head size."
			f.Evidence = query("stats", "type", "kernel", "under", fallbackAttention)
		}
		return r.placeEvents(f, kernels)
	}}, err
}

// An attentionCandidate is two batched products with just one softmax between them.
type attentionCandidate struct{ scores, softmax, values dependency.Event }

func (r *rank) productsAroundSoftmax() (candidates []attentionCandidate) {
	operators := r.Named(r.Lane(), operatorTypes, func(name string) bool { return name == "aten::bmm" || name == "aten::baddbmm" || name == softmax })
	isSoftmax := func(event dependency.Event) bool { return r.Name(event).Text == softmax }
	for i := 2; i < len(operators); i++ {
		c := attentionCandidate{operators[i-2], operators[i-1], operators[i]}
		if !isSoftmax(c.scores) && isSoftmax(c.softmax) && r.Name(c.values).Text == "aten::bmm" &&
			r.SameThread(c.scores, c.values) && r.Span(c.values).Start-r.Span(c.scores).Start <= longestAttention {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// attentionAmong returns the time of the candidates whose second product takes a matrix of the softmax's shape.
func (r *rank) attentionAmong(candidates []attentionCandidate) (interval.Set, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	var operators []dependency.Event
	for _, c := range candidates {
		operators = append(operators, c.softmax, c.values)
	}
	inputsOf, err := r.inputs(operators)
	if err != nil {
		return nil, err
	}
	matrixOf := func(operator dependency.Event) []int64 {
		sizes := tables.Integers(first(tables.SplitList(inputsOf(operator)[tables.ArgShapes])))
		return sizes[max(len(sizes)-2, 0):]
	}
	var time interval.Set
	for _, c := range candidates {
		if scores := matrixOf(c.softmax); len(scores) == 2 && slices.Equal(scores, matrixOf(c.values)) {
			time = time.Append(interval.Interval{Start: r.Span(c.scores).Start, End: r.Span(c.values).End})
		}
	}
	return time, nil
}
