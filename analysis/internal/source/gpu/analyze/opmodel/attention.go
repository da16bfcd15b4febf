package opmodel

import "strconv"

// An attention says where an attention operator has its arguments.
type attention struct {
	backward bool // The query, key and value then follow the output's gradient.
	// sequenceFirst says that its layout is [batch, sequence, head, size], rather than [batch, head, sequence, size].
	sequenceFirst bool
	causalAt      int
	maskAt        int // 0 for an operator without a mask.
	windowAt      int // Where the left size of a sliding window is; 0 for an operator without one.
	// maskFromLastKey says that a causal mask over unequal lengths is aligned with the last key, not the first.
	maskFromLastKey bool
}

var attentions = map[string]attention{
	"aten::_scaled_dot_product_flash_attention":                  {causalAt: 4},
	"aten::_scaled_dot_product_flash_attention_backward":         {backward: true, causalAt: 11},
	"aten::_scaled_dot_product_flash_attention_for_cpu":          {causalAt: 4, maskAt: 5},
	"aten::_scaled_dot_product_flash_attention_for_cpu_backward": {backward: true, causalAt: 7},
	"aten::_scaled_dot_product_efficient_attention":              {causalAt: 6, maskAt: 3},
	"aten::_scaled_dot_product_efficient_attention_backward":     {backward: true, causalAt: 11},
	"aten::_scaled_dot_product_cudnn_attention":                  {causalAt: 6, maskAt: 3},
	"aten::_scaled_dot_product_cudnn_attention_backward":         {backward: true, causalAt: 14},
	"aten::_flash_attention_forward":                             {sequenceFirst: true, causalAt: 8, windowAt: 11},
	"aten::_flash_attention_backward":                            {sequenceFirst: true, backward: true, causalAt: 11, windowAt: 15},
	"flash_attn::_flash_attn_forward":                            {sequenceFirst: true, causalAt: 5, windowAt: 6, maskFromLastKey: true},
	"flash_attn::_flash_attn_backward":                           {sequenceFirst: true, backward: true, causalAt: 11, windowAt: 12, maskFromLastKey: true},
}

func attentionModel(name string) model {
	if a, ok := attentions[name]; ok {
		return a.count
	}
	return nil
}

func (a attention) count(in inputs) Work {
	first := 0
	if a.backward {
		first = 1
	}
	q, k, v := in.tensor(first), in.tensor(first+1), in.tensor(first+2)
	// With variable lengths the query has three dimensions, and the lengths are in a tensor whose values are not recorded.
	if len(q.shape) != 4 || len(k.shape) != 4 || len(v.shape) != 4 || a.slides(in) {
		return Work{}
	}
	headAt, sequenceAt := 1, 2
	if a.sequenceFirst {
		headAt, sequenceAt = 2, 1
	}
	batch, heads, queries, keys, querySize, valueSize := q.shape[0], q.shape[headAt], q.shape[sequenceAt], k.shape[sequenceAt], q.shape[3], v.shape[3]
	scores := a.twiceThePairs(queries, keys, in.isTrue(a.causalAt)).Times(batch, heads)
	operands, output := q.bytes().Plus(k.bytes(), v.bytes()), q.bytesOf(batch, heads, queries, valueSize)

	work := Work{FLOPs: scores.Times(querySize + valueSize), Bytes: operands.Plus(output), Type: q.typ, Estimate: in.scalar(a.causalAt) == ""}
	if a.backward { // It computes the scores again.
		work.FLOPs, work.Bytes = scores.Times(3*querySize+2*valueSize), work.Bytes.Times(2)
	}
	if a.maskAt != 0 {
		work.Bytes = work.Bytes.Plus(in.tensor(a.maskAt).bytes())
	}
	return work
}

// slides reports whether the call has a sliding window, which has no model.
func (a attention) slides(in inputs) bool {
	size, err := strconv.ParseInt(in.scalar(a.windowAt), 10, 64)
	return a.windowAt != 0 && err == nil && size >= 0
}

// twiceThePairs returns twice the number of query and key pairs that are scored. A causal mask halves a square of them.
func (a attention) twiceThePairs(queries, keys int64, causal bool) Amount {
	side := min(queries, keys)
	switch {
	case !causal:
		return product(2, queries, keys)
	case a.maskFromLastKey:
		return product(side, side).Plus(product(2, keys-side, queries))
	}
	return product(side, side).Plus(product(2, queries-side, keys))
}
