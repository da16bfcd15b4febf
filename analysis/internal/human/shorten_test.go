package human

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"veloq-lsp/internal/testenv"
)

const (
	multiply = "void at::native::vectorized_elementwise_kernel<4, at::native::AUnaryFunctor<float, float, float, " +
		"at::native::binary_internal::MulFunctor<float> >, std::array<char*, 2ul> >(int, std::array<char*, 2ul>)"
	silu = "void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::silu_kernel(at::TensorIteratorBase&)::" +
		"{lambda()#1}::operator()() const::{lambda(c10::BFloat16)#1}, std::array<char*, 2ul> >(int)"
)

func TestName(t *testing.T) {
	for _, c := range []struct {
		name  string
		width int
		want  string
	}{
		{multiply, 0, "vectorized_elementwise_kernel<MulFunctor, float>"},
		{multiply, 42, "vectorized_elementwise_kernel<MulFunctor>"},
		{multiply, 24, "vectorized_…<MulFunctor>"},
		{multiply, 12, "MulFunctor"},
		{multiply[:140], 0, "vectorized_elementwise_kernel<MulFunctor, float>"},
		{silu, 0, "vectorized_elementwise_kernel<silu_kernel, bf16>"},
		{"void cutlass::Kernel2<cutlass_80_gemm_nt>(cutlass_80_gemm_nt::Params)", 0, "cutlass_80_gemm_nt"},
		{"std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float, false>(Params<float>)", 0, "gemvx::kernel<float>"},
		{"ncclDevKernel_AllReduce_Sum_f32(ncclDevComm*, unsigned long)", 0, "ncclDevKernel_AllReduce_Sum_f32"},
		{"void gemm_kernel", 0, "gemm_kernel"},
		{"_ZN5aiter4normIfLi64EEEvPT_i", 0, "norm<float>"}, // c++filt: void aiter::norm<float, 64>(float*, int)

		// These are no signatures.
		{"_Zebra", 0, "_Zebra"},
		{"aten::add_", 0, "aten::add_"},
		{"Memcpy HtoD (Pageable -> Device)", 0, "Memcpy HtoD (Pageable -> Device)"},
		{"execute_context_1(128)_generation_0(0)", 0, "execute_context_1(128)_generation_0(0)"},
		{"decode(batch=8)", 0, "decode(batch=8)"},
		{"<built-in method add of type object>", 0, "<built-in method add of type object>"},
		{"(no launch)", 0, "(no launch)"},

		{"sm90_xmma_gemm_bf16bf16", 10, "sm90_xmma…"},
		{"torch/nn/modules/linear.py(124): forward", 28, "…/linear.py(124): forward"},
		{"main > train_step > forward > attention", 24, "… > forward > attention"},
		{"autograd::engine::evaluate_function: MmBackward0", 18, "…: MmBackward0"},
		{"a\x1b[2J\nb\u202e\xff", 0, `a\x1b[2J\nb\u202e\xff`},
	} {
		if got := Name(c.name, c.width); got != c.want {
			t.Errorf("Name(%q, %d) = %q, want %q", c.name, c.width, got, c.want)
		}
	}
}

func TestNamesStayApart(t *testing.T) {
	got := Names([]string{
		"void gemm<float, 128>(int)", "void gemm<float, 64>(int)", "void gemm<float, 128>(int)", "relu",
		"sm90_xmma_gemm_bf16_tilesize_256x128_warp", "sm90_xmma_gemm_bf16_tilesize_256x64_warp",
		"_ZN5aiter4normIfLi64EEEvPT_i", "_ZN5aiter4normIfLi256EEEvPT_i",
	}, 26)
	want := []string{"gemm<float> ‹128›", "gemm<float> ‹64›", "gemm<float> ‹128›", "relu", "sm90_xmma_gemm_… ‹256x128›", "sm90_xmma_gemm_b… ‹256x64›",
		"norm<float> ‹64›", "norm<float> ‹256›"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNameFitsAndHasNoControls(t *testing.T) {
	piece := rapid.SampledFrom([]string{"void ", "a", "Functor", "elementwise", "::", "<", ">", "(", ")", "/", " > ", " ", "*", "漢", "\x1b", "\n", "\xff", "float"})
	testenv.Property(t, func(t *rapid.T) {
		name, width := strings.Join(rapid.SliceOf(piece).Draw(t, "name"), ""), rapid.IntRange(1, 40).Draw(t, "width")
		if got := Name(name, width); ansi.StringWidth(got) > width || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("Name(%q, %d) = %q", name, width, got)
		}
	})
}

func TestEscapes(t *testing.T) {
	for _, c := range [][2]string{
		{Markdown("![x](command:run) <b>|*a*_`"), "\\!\\[x\\](command:run) \\<b\\>\\|\\*a\\*\\_\\`"},
		{Markdown("https://example.com www.example.com"), `https\://example.com www\.example.com`},
		{Markdown("- a\n# b"), `\- a\\n\# b`},
		{Markdown("1. a"), `1\. a`},
		{Markdown("1.5 ms"), "1.5 ms"},
		{Code("a*b"), "`a*b`"},
		{Code("`a`` b"), "``` `a`` b ```"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
