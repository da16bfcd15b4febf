package lowering

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"veloq-lsp/diagnostics"
	"veloq-lsp/internal/testenv"
)

// traceback builds a stack from "FILE FUNCTION" and blank lines. A frame's line number is its place among them.
func traceback(frames ...string) stack {
	var lines []text
	for i, f := range frames {
		if file, function, ok := strings.Cut(f, " "); ok {
			lines = append(lines, text{v: fmt.Sprintf(`  File "%s", line %d, in %s`, file, i+1, function)}, text{v: "    code()"}, text{v: "    ~~~~^^"})
		} else {
			lines = append(lines, text{})
		}
	}
	return parseStack(lines)
}

func TestUserFrameAndPasses(t *testing.T) {
	const arm = "/v/site-packages/executorch/backends/arm/_passes/"
	for _, test := range []struct {
		name   string
		stack  stack
		line   int // 0 for none.
		passes string
		last   string
	}{
		{"a library module and two passes", traceback("/a/net.py forward", "/a/block.py forward", "/v/site-packages/torch/nn/modules/conv.py forward",
			arm+"one.py call", "", arm+"two.py call", "", "/v/site-packages/torch/fx/passes/infra/pass_base.py __call__", ""), 2, "one two", "two"},
		{"strict export", traceback("/v/torch/_dynamo/functional_export.py forward", "/a/net.py helper", "", arm+"one.py call", ""), 2, "one", "one"},
		{"made from nothing", traceback("", arm+"insert_table_ops.py call", ""), 0, "insert_table_ops", "insert_table_ops"},
		{"only the base class", traceback("/a/net.py forward", "/v/torch/fx/passes/infra/pass_base.py __call__", ""), 1, "", "(unnamed)"},
		{"a model in a checkout of ExecuTorch", traceback("/a/executorch/examples/models/net.py forward", "/a/executorch/backends/arm/_passes/one.py call", ""), 1, "one", "one"},
		{"the backend in a checkout", traceback("/a/net.py forward", "/a/executorch/backends/arm/process_node.py run", "/a/executorch/backends/arm/tosa/backend.py run"), 1, "", ""},
		{"a model in a folder named torch", traceback("/a/torch/net.py forward", "/v/torch/functional.py einsum"), 1, "", ""},
		{"a model from a package", traceback("/v/site-packages/torchvision/models/resnet.py forward", "/v/site-packages/torch/_tensor.py split"), 1, "", ""},
		{"generated code", traceback("/a/net.py forward", "<eval_with_key>.12 forward"), 1, "", ""},
		{"passes of the user's own", traceback("/a/net.py forward", "/a/fuse.py call", "", "/a/split.py rewrite", ""), 1, "fuse split", "split"},
		{"Windows", traceback(`C:\a\net.py forward`, `C:\v\Lib\site-packages\torch\nn\modules\linear.py forward`,
			`C:\v\Lib\site-packages\executorch\backends\arm\_passes\one.py call`, ""), 1, "one", "one"},
	} {
		line := 0
		if f := test.stack.user(); f != nil {
			if line = f.Line; f.Source != "code()" {
				t.Errorf("%s: source %q", test.name, f.Source)
			}
		}
		if passes, last := strings.Join(test.stack.passes(), " "), test.stack.lastPass(); line != test.line || passes != test.passes || last != test.last {
			t.Errorf("%s: line %d, passes %q, last %q; want %d, %q, %q", test.name, line, passes, last, test.line, test.passes, test.last)
		}
	}
}

func TestFileNamesAreShortAndDistinct(t *testing.T) {
	r := &record{stack: traceback("/w/net.py f", "/w/text/model.py f", `C:\w\vision\model.py f`, "model.py f")}
	want := fileNames{"/w/net.py": "net.py", "/w/text/model.py": "text/model.py", `C:\w\vision\model.py`: "vision/model.py", "model.py": "model.py"}
	if diff := cmp.Diff(want, nameFiles([]*record{r})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Any tree comes back from the flattening that ExecuTorch does, in which the nodes of one graph share an id.
func TestRebuildUndoesFlattening(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		count := 0
		var grow func(depth int64) nodeTrace
		grow = func(depth int64) (trace nodeTrace) {
			for range rapid.IntRange(0, max(3-int(depth)/2, 0)).Draw(t, "sources") {
				count++
				trace = append(trace, &origin{Name: fmt.Sprint("n", count), GraphID: 1000 + depth, Sources: grow(depth + 1)})
			}
			return trace
		}
		want := grow(0)

		var flat []*origin
		var flatten func(trace nodeTrace, parent int64)
		flatten = func(trace nodeTrace, parent int64) {
			for _, o := range slices.Backward(trace) {
				flat = append(flat, &origin{Name: o.Name, GraphID: o.GraphID, parent: number{parent, diagnostics.Span{End: 1}}})
				flatten(o.Sources, o.GraphID)
			}
		}
		flatten(want, -1)

		got, orphans := rebuild(flat)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(origin{})); diff != "" || len(orphans) > 0 {
			t.Fatalf("%d orphans; (-want +got):\n%s", len(orphans), diff)
		}
	})
}

func TestTransposes(t *testing.T) {
	for target, want := range map[string]bool{
		"aten.permute_copy.default": true, "aten.transpose.int": true, "aten.transpose_.default": true, "aten.t.default": true,
		"aten.tanh.default": false, "aten.conv_transpose2d.input": false, "<built-in method conv_transpose2d of type object at 0x1>": false,
		"<EdgeOpOverload: aten.convolution.default>: schema = aten::convolution(Tensor input, bool transposed) -> Tensor": false,
	} {
		if got := (nodeTrace{{Target: "aten.view.default", Sources: nodeTrace{{Target: target}}}}).transposes(); got != want {
			t.Errorf("%s: %t", target, got)
		}
	}
}

func TestListFitsItsWidth(t *testing.T) {
	tallies := []tally{{"CONV2D", 1}, {"RESCALE", 2}, {"TRANSPOSE", 12}}
	for width, want := range map[int]string{33: "CONV2D, RESCALE ×2, TRANSPOSE ×12", 32: "CONV2D, RESCALE ×2, +12 more", 27: "CONV2D, +14 more"} {
		if got := list(tallies, width); got != want {
			t.Errorf("in %d: %q, want %q", width, got, want)
		}
	}
}
