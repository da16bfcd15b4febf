package opmodel

import (
	"testing"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// These are the operators that no real trace of the tests has. Each figure is worked out from the operator's definition.
func TestWork(t *testing.T) {
	const unknown = -1
	const qkv, halves = "[2,4,16,8],[2,4,16,8],[2,4,16,8]", "float16,float16,float16"
	for _, c := range []struct {
		name, shapes, types, scalars, strides string
		flops, bytes                          int64
	}{
		{"aten::baddbmm", "[5],[2,3,4],[2,4,5]", halves, "", "", 2 * 2 * 3 * 5 * 4, 2 * (5 + 24 + 40 + 30)},
		{"aten::addmm", "[3,5],[3,4],[4,5]", halves, "", "[0,1],[4,1],[5,1]", 120, 2 * (5 + 12 + 20 + 15)},
		{"aten::dot", "[7],[7]", "float32,float32", "", "", 14, 4 * 15},
		{"aten::_int_mm", "[3,4],[4,5]", "int8,int8", "", "", 120, 12 + 20 + 4*15},
		{"aten::_scaled_mm", "[3,4],[4,5],[],[],[],[],[]", "float8,float8,float32,float32,,,", ",,,,,,6", "", 120, 12 + 20 + 8 + 4*15},
		{"aten::mm", "[3,4],[4,5]", "", "", "", 120, unknown},
		{"aten::mm", "[9000000000,9000000000],[9000000000,5]", "float32,float32", "", "", unknown, unknown},

		// A stride of 2 and a padding of 1 turn 8 by 8 into 4 by 4, or transposed into 15 by 15.
		{"aten::convolution", "[1,3,8,8],[6,3,3,3],[6]", halves, ",,,[2,2],[1],[1,1],False,[0,0],1", "", 2 * 96 * 27, 2 * (192 + 162 + 96 + 6)},
		{"aten::convolution", "[1,3,8,8],[3,6,3,3],[]", "float16,float16,", ",,,[2,2],[1,1],[1,1],True,[0,0],1", "", 2 * 192 * 54, 2 * (192 + 162 + 6*225)},
		{"aten::convolution", "[1,3,8,8],[6,3,3,3],[6]", halves, "", "", unknown, unknown},
		{"aten::convolution_backward", "[1,6,4,4],[1,3,8,8],[6,3,3,3]", halves, ",,,,,,,False,,,[False,True,True]", "", 2 * 96 * 27, 2 * (96 + 192 + 162 + 6)},

		{"aten::_scaled_dot_product_efficient_attention", qkv + ",[]", halves + ",", ",,,,,,False", "", 2 * 8 * 256 * 16, 2 * 4 * 1024},
		{"aten::_scaled_dot_product_flash_attention_backward", "[2,4,16,8]," + qkv, "float16," + halves, ",,,,,,,,,,,True", "", 2 * 8 * 128 * 40, 2 * 8 * 1024},
		{"flash_attn::_flash_attn_forward", "[1,2,4,8],[1,10,1,8],[1,10,1,8]", halves, ",,,,,True,-1", "", 2 * 4 * (2 + 16) * 16, 2 * (64 + 160 + 64)},
		{"flash_attn::_flash_attn_forward", "[1,2,4,8],[1,10,1,8],[1,10,1,8]", halves, ",,,,,True,4", "", unknown, unknown},
		{"aten::_flash_attention_forward", "[20,4,8],[20,4,8],[20,4,8]", halves, "", "", unknown, unknown},

		{"aten::add", "[4,1],[8],[]", "float16,float32,", "", "", unknown, 8 + 32 + 4*32},
		{"aten::add_", "[32,256,56,56],[32,256,56,56]", "float32,float32", "", "", unknown, 308_281_344},
		{"aten::gt", "[10],[]", "float32,", "", "", unknown, 50},
		{"aten::sum", "[4,8],[]", "float32,", ",[-1]", "", unknown, 4 * 36},
		{"aten::native_layer_norm", "[4,8],[],[8],[8]", "float32,,float32,float32", "", "", unknown, 4 * (64 + 16)},
		{"aten::cat", "[[2,3],[4,3]],[]", "list,", "", "", unknown, 2 * 2 * 18},
	} {
		list := func(items string) string { return "[" + items + "]" }
		got := Of(Call{Name: c.name, Signature: &tables.Signature{
			tables.ArgShapes: list(c.shapes), tables.ArgTypes: list(c.types), tables.ArgScalars: list(c.scalars), tables.ArgStrides: list(c.strides),
		}})
		if got.FLOPs != Exactly(c.flops) || got.Bytes != Exactly(c.bytes) {
			t.Errorf("%s of %s: got %+v, want %d FLOPs and %d bytes", c.name, c.shapes, got, c.flops, c.bytes)
		}
	}
}

func FuzzWork(f *testing.F) {
	f.Add("[[1,3,8,8],[6,3,3,3],[6],[[1]]]", "[float16,float16,list]", "[,,,[2,2],[1],[1,1],True,[0,0],1,,[True,True,True]]", "[[0]]")
	f.Fuzz(func(t *testing.T, shapes, types, scalars, strides string) {
		signature := &tables.Signature{tables.ArgShapes: shapes, tables.ArgTypes: types, tables.ArgScalars: scalars, tables.ArgStrides: strides}
		for _, name := range []string{
			"aten::addmm", "aten::_scaled_mm", Convolution, ConvolutionBackward, "aten::_flash_attention_backward",
			"aten::where", "aten::sum", "aten::_foreach_add", "aten::native_batch_norm", "triton_poi_0",
		} {
			if work := Of(Call{Name: name, Signature: signature}); work.FLOPs.Value < 0 || work.Bytes.Value < 0 {
				t.Errorf("%s: %+v", name, work)
			}
		}
	})
}
