package trace

import (
	"context"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
)

const (
	commClass   = "comm"
	memoryClass = "memory"
	otherClass  = "other"
)

// builtinClasses has the marks of each class, as parts of a lower-cased name. The first class with a mark wins,
// so those whose kernels borrow another's words come first: a convolution is often an "implicit_gemm",
// and flash attention is built on CUTLASS.
var builtinClasses = []struct {
	name  string
	marks []string
}{
	{"attention", []string{"attention", "attn", "fmha", "flash", "sdpa", "mha_", "_mha", "mla_"}},
	{"conv", []string{
		"conv1d", "conv2d", "conv3d", "convol", "conv_", "_conv2", "wgrad", "dgrad", "fprop", "winograd", "scudnn", "hcudnn",
		"igemm_fwd", "igemm_bwd", "igemm_wrw", "miopenconv", "miopensp3", "im2col", "col2im", "fft2d",
	}},
	{"gemm", []string{
		"gemm", "gemv", "matmul", "cijk_", "nvjet", "cutlass", "cublas", "splitk", "marlin", "fused_moe", "triton_tem_", "triton_mm",
		"aten::mm", "aten::bmm", "aten::addmm", "aten::baddbmm", "aten::linear", "aten::_scaled_mm", "fc-dtype",
	}},
	{"norm", []string{"norm", "bn_fw", "bn_bw", "rowwisemoments", "gammabeta"}},
	{"reduce", []string{
		"reduce", "softmax", "triton_red_", "triton_per_", "scan", "sort", "topk", "argmax", "pool", "nll_loss", "aten::sum", "aten::mean",
	}},
	{memoryClass, []string{
		"copy", "memcpy", "memset", "fillbuffer", "fillfunctor", "transpose", "nchwtonhwc", "nhwctonchw", "gather", "scatter",
		"index", "embedding", "reshape_and_cache", "aten::cat", "aten::fill_", "aten::zero_", "aten::empty", "aten::clone",
	}},
	{"elementwise", []string{
		"elementwise", "pointwise", "triton_poi_", "multi_tensor_apply", "act_and_mul", "gelu", "relu", "silu", "dropout", "rotary",
		"aten::add", "aten::sub", "aten::mul", "aten::div", "aten::pow", "aten::sqrt", "aten::exp", "aten::tanh", "aten::lerp", "aten::masked_fill",
	}},
}

// Class returns the class of a name. Operators are classed like kernels, so that the axis serves on a CPU too.
func (n *Name) Class() string {
	switch {
	case n.class != "":
		return n.class
	case n.Comm:
		return commClass
	case n.Types&TypesOf(tables.Memcpy, tables.Memset) != 0:
		return memoryClass
	case n.Types&TypesOf(tables.Kernel, tables.Operator) == 0:
		return otherClass
	}
	// The function's own name speaks first, since its template arguments mention all sorts.
	// But a generic elementwise kernel is what its functor does.
	whole := strings.ToLower(n.Text[:min(len(n.Text), 2048)])
	function, _, _ := strings.Cut(whole, "<")
	if strings.Contains(function, "elementwise") {
		if strings.Contains(whole, "copy_kernel") || strings.Contains(whole, "fillfunctor") || strings.Contains(function, "index") {
			return memoryClass
		}
		return "elementwise"
	}
	for _, part := range []string{function, whole} {
		for _, class := range builtinClasses {
			if slices.ContainsFunc(class.marks, func(mark string) bool { return strings.Contains(part, mark) }) {
				return class.name
			}
		}
	}
	return otherClass
}

// classNames lists every class. A class is its place in this list.
func (t *Trace) classNames() []string {
	list := []string{otherClass, commClass}
	for _, class := range builtinClasses {
		list = append(list, class.name)
	}
	for _, class := range t.classes {
		list = append(list, class.Name)
	}
	return list
}

// classesByName returns a table of id and class, for each name.
func (t *Trace) classesByName(ctx context.Context) (relation.SQL, error) {
	return t.Table(ctx, "classes", func() relation.Relation {
		classes := t.classNames()
		return relation.Fields[*Name]{
			relation.Integer("id", func(n *Name) any { return n.ID }),
			relation.Integer("class", func(n *Name) any { return int64(slices.Index(classes, n.Class())) }),
		}.Tabulate(t.Names.List)
	})
}
