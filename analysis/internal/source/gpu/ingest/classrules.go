package ingest

import (
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// classRules tell the class of a kernel or an operator from its name. To teach the product a new kernel, add a pattern here
// and the kernel's name to TestClassesOfNames.
//
// A pattern is a regular expression on the name's words: lower-cased, with one underscore before, between and after them.
// So "_mm_" is a whole word, and "gemm" any part of one. The first rule that matches wins, so a rule stands before those
// whose words its kernels borrow.
var classRules = []classRule{
	// Inductor names a kernel after all the operators that it was fused from, even a convolution of which it only adds the bias.
	rule(tables.MemoryClass, `^_triton_poi_fused(_to_copy|_copy|_clone|_cat|_index|_select|_embedding|_view|_unsafe)+_(\d+_)?$`),
	rule(tables.ElementwiseClass, "^_triton_poi_", "^_triton_for_"),
	rule(tables.NormClass, "^_triton_(per|red)_.*(_norm_|rsqrt)"),
	rule(tables.ReduceClass, "^_triton_(per|red)_"),

	// Writes to the KV cache are named after the attention that reads it.
	rule(tables.MemoryClass, "_and_cache", "store_(kv)?_?cache", "set_(mla_)?kv_buffer", "append_?paged_?kv", "kv_?cache_(update|write)", "kv_indices"),
	rule(tables.AttentionClass, "attention", "attn", "fmha", "_flash_", "sdpa", "_mha_", "_mla_", "_pa_(fwd|decode)", "qk_int", "_sage_",
		"batch(prefill|decode)", "single(prefill|decode)", "mergestate", "_fwd_(grouped_)?kernel_stage"),
	rule(tables.ConvClass, "conv[123]d", "convol", "_conv_", "_conv2", "wgrad", "dgrad", "fprop", "winograd", `[shi]\d*cudnn`, "deconv",
		"igemm_(fwd|bwd|wrw)", "miopenconv", "miopensp3", "im2col", "im2d2col", "col2im", "fft2d"),
	rule(tables.GemmClass, "[^b]gemm", "[^f]bgemm", "gemv", "matmul", "_(add|b|badd|addb)?mm_", "_(add)?mv_", "_linear_$", "^_fc_", "_cijk_", "nvjet",
		"cublas", "_tensorop_", "splitk", "marlin", "machete", "wvsplit", "fused_moe", "_fmoe_", "ck_moe_stage", "^_triton_tem_"),

	// Routing and sampling renormalize and scale, but their work is to select and to sum.
	rule(tables.ReduceClass, "routing", "topk", "top_[kp]_", "sampling", "moe_?align", "moe_sum", "finalizekernel", "finalizemoe", "vector_norm"),
	rule(tables.NormClass, "norm([^a]|al[i])", "_bn_(fw|bw)", "rowwisemoments", "gammabeta", "_ln_(fwd|bwd)"),
	rule(tables.ElementwiseClass, "rotary", "_rope", "rope_", "quant", "act_and_mul"),
	rule(tables.MemoryClass, "copy", "memcpy", "memset"),
	rule(tables.CommClass, "all_?reduce", "all_?gather", "reduce_?scatter", "all_?to_?all", "all2all"),
	rule(tables.ReduceClass, "reduce", "softmax", "scan", "sort", "_arg(max|min)_", "pool", "_loss_", "cross_?entropy", "_(cum)?sum_", "_mean_", "_a?max_$", "_a?min_$"),
	rule(tables.MemoryClass, "fillbuffer", "fillfunctor", "transpose", "permute", "nchwtonhwc", "nhwctonchw", "gather", "scatter", "index", "embedding",
		"subtensorop", "_split_eb_", "_(cat|fill|zero|empty|clone|pad|roll|flip)_"),
	rule(tables.ElementwiseClass, "elementwise", "pointwise", "multi_tensor_apply", "_foreach_", "_fused_(adam|sgd)", "gelu", "relu", "silu", "swiglu", "dropout",
		"_(add|sub|mul|div|divide|neg|abs|pow|r?sqrt|exp|log2?|sin|cos|tanh|sigmoid|lerp|addcmul|addcdiv|clamp|clip|where|threshold|cast)_"),
}

// A classRule gives its class to the names that match any of its patterns.
// Most patterns are plain text, and searching for each of those is far quicker than one expression with all the alternatives.
type classRule struct {
	class       tables.Class
	plain       []string
	expressions []*regexp.Regexp
}

func rule(class tables.Class, patterns ...string) classRule {
	r := classRule{class: class}
	for _, pattern := range patterns {
		if regexp.QuoteMeta(pattern) == pattern {
			r.plain = append(r.plain, pattern)
		} else {
			r.expressions = append(r.expressions, regexp.MustCompile(pattern))
		}
	}
	return r
}

func (r classRule) matches(words string) bool {
	return mentions(words, r.plain) || slices.ContainsFunc(r.expressions, func(e *regexp.Regexp) bool { return e.MatchString(words) })
}

// classUnderOperator returns the class of a kernel, given those of its own name and of its operator's.
// The operator decides where the name cannot: convolutions and attention are often computed by plain matrix kernels.
func classUnderOperator(kernel, operator tables.Class) tables.Class {
	switch {
	case kernel == tables.OtherClass && operator != tables.CommClass:
		return operator
	case kernel == tables.GemmClass && (operator == tables.ConvClass || operator == tables.AttentionClass):
		return operator
	}
	return kernel
}

// movesData matches the words of a generic elementwise kernel whose functor only copies or fills.
var movesData = regexp.MustCompile("copy_kernel|fillfunctor|index_(put_)?kernel|scatter_gather")

// classOfName returns the class that a kernel's or an operator's name tells. The function's own name speaks first,
// then its namespaces, and last its template arguments, which mention all sorts.
func classOfName(name string) tables.Class {
	qualified, arguments := splitTemplate(name[:min(len(name), 2048)])
	function := qualified
	if at := strings.LastIndex(qualified, "::"); at >= 0 {
		function = qualified[at:]
	}
	if strings.Contains(function, "elementwise") && movesData.MatchString(words(function+" "+arguments)) {
		return tables.MemoryClass
	}
	for _, part := range slices.Compact([]string{function, qualified, arguments}) {
		part = words(part)
		for _, rule := range classRules {
			if rule.matches(part) {
				return rule.class
			}
		}
	}
	return tables.OtherClass
}

// splitTemplate parts a C++ signature into its qualified name and its template arguments. It drops what is in parentheses:
// the types of the parameters tell nothing of the work.
func splitTemplate(signature string) (qualified, arguments string) {
	var outside, inside strings.Builder
	var angles, parentheses int
	for _, r := range signature {
		switch {
		case r == '(':
			parentheses++
		case r == ')':
			parentheses = max(parentheses-1, 0)
		case parentheses > 0:
		case r == '<':
			angles++
			inside.WriteByte(' ')
		case r == '>':
			angles = max(angles-1, 0)
		case angles > 0:
			inside.WriteRune(r)
		default:
			outside.WriteRune(r)
		}
	}
	return strings.TrimPrefix(outside.String(), "void "), inside.String()
}

// words returns a name in the form that the rules match: "_aten_add_" for "aten::add_".
func words(name string) string {
	list := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return "_" + strings.Join(list, "_") + "_"
}
