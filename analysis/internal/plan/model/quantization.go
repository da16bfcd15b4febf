package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A quantization is what quantization_config says: how matrices are stored, and which of them are.
// Embeddings, norms, routers and biases never are. Its methods take nil for a checkpoint without one.
type quantization struct {
	method   string
	notation string // The manifest's program.quantization.
	head     bool   // It covers lm_head.

	excluded []modulePattern
	only     []string // If set, the only modules of a layer that it covers.
	// namedExperts are the indices of the experts that a pattern names.
	namedExperts []uint64
}

// A modulePattern reports whether it matches the full name of a module.
type modulePattern func(name string) bool

const supportedMethods = "manifests can be written for awq, gptq, fp8 and mxfp4"

func readQuantization(c *config, f *family) (*quantization, error) {
	for _, key := range []string{"quantization", "compression_config"} {
		if c.has(key) {
			return nil, fmt.Errorf("the quantization that its key %s describes is not supported; %s", key, supportedMethods)
		}
	}
	if !c.has("quantization_config") {
		switch dtype := cmp.Or(c.text("dtype"), c.text("torch_dtype")); strings.TrimPrefix(dtype, "torch.") {
		case "", "auto", "float16", "bfloat16", "float32":
			return nil, nil
		default:
			return nil, fmt.Errorf("its dtype is %.40q, but it has no quantization_config that says how that is stored", dtype)
		}
	}
	settings := c.object("quantization_config")
	if c.err != nil {
		return nil, c.err
	}
	q := &quantization{method: strings.ToLower(settings.text("quant_method"))}
	switch q.method {
	case "awq", "gptq":
		q.readGroups(settings)
	case "fp8":
		q.readBlocks(settings, cmp.Or(f.fp8ScaleType, "f32"))
	case "mxfp4":
		q.notation = "{method: mxfp4}"
	case "":
		return nil, errors.New("quantization_config has no quant_method; " + supportedMethods)
	default:
		return nil, fmt.Errorf("the quantization %.40q is not supported; %s", q.method, supportedMethods)
	}
	// Only gpt-oss has MXFP4 checkpoints, and those of other methods lay its experts out in ways of their own.
	if isGptOss := f.modelType == "gpt_oss"; isGptOss != (q.method == "mxfp4") {
		return nil, fmt.Errorf("the quantization %s is not supported for %s", q.method, f.name)
	}
	q.readScope(settings)
	if settings.err != nil {
		return nil, fmt.Errorf("in quantization_config, %w", settings.err)
	}
	return q, nil
}

// readGroups reads the settings of AWQ and GPTQ.
func (q *quantization) readGroups(c *config) {
	bits := c.size("bits")
	if !slices.Contains([]uint64{2, 3, 4, 8}, bits) {
		c.failValue("bits", bits, "2, 3, 4 or 8")
	}
	// Other layouts pad or reorder their arrays, and so have other sizes.
	for _, key := range []string{"version", "checkpoint_format", "format"} {
		layout, _ := c.keys[key].(string)
		isLayout := key != "version" || q.method == "awq"
		if isLayout && !slices.Contains([]string{"", "gemm", "gptq", "gptq_v2"}, strings.ToLower(layout)) {
			c.fail("%s is %.40q, which is not supported; only AWQ's gemm layout and GPTQ's own are", key, layout)
		}
	}
	q.notation = fmt.Sprintf("{method: %s, bits: %d", q.method, bits)
	if wholeRows := c.keys["group_size"] == -1.0; !wholeRows {
		q.notation += fmt.Sprint(", group_size: ", c.size("group_size"))
	}
	if q.method == "gptq" && (c.has("sym") && !c.flag("sym") || c.flag("desc_act")) {
		q.notation += ", symmetric: false"
	}
	q.notation += "}"
	q.head = c.flag("lm_head")
}

// readBlocks reads the settings of FP8. Without a block size, a matrix has one scale.
func (q *quantization) readBlocks(c *config, scaleType string) {
	const key = "weight_block_size"
	switch block := c.list(key); len(block) {
	case 0:
		q.notation = "{method: fp8}"
	case 2:
		q.notation = fmt.Sprintf("{method: fp8, block: [%d, %d], scale_type: %s}",
			c.whole(key, block[0], 1, math.MaxUint32), c.whole(key, block[1], 1, math.MaxUint32), scaleType)
	default:
		c.failValue(key, block, "two numbers")
	}
}

var expertIndex = regexp.MustCompile(`experts\\?\.(\d+)`)

// readScope reads which modules are left as they are. Each quantizer has a key of its own for that.
func (q *quantization) readScope(c *config) {
	patterns := slices.Concat(c.texts("modules_to_not_convert"), c.texts("ignored_layers"), c.texts("ignore"))
	dynamic := c.object("dynamic")
	for _, rule := range slices.Sorted(maps.Keys(dynamic.keys)) {
		if expression, excludes := strings.CutPrefix(rule, "-:"); excludes {
			patterns = append(patterns, "re:"+expression)
		} else if overrides := dynamic.object(rule); overrides.has("bits") || overrides.has("group_size") {
			c.fail("the dynamic rule %.80q gives some modules other bits or groups, which is not supported", rule)
		}
	}
	for _, text := range patterns {
		pattern, err := compilePattern(text)
		if err != nil {
			c.fail("the pattern %.80q cannot be read: %w", text, err)
			continue
		}
		q.excluded = append(q.excluded, pattern)
		if match := expertIndex.FindStringSubmatch(text); match != nil {
			index, _ := strconv.ParseUint(match[1], 10, 64) // One too large names no expert.
			q.namedExperts = append(q.namedExperts, index)
		}
	}
	for _, group := range c.list("modules_in_block_to_quantize") {
		names, ok := group.([]any)
		if !ok {
			c.failValue("an item of modules_in_block_to_quantize", group, "a list")
		}
		for _, name := range names {
			q.only = append(q.only, fmt.Sprint(name))
		}
	}
}

var (
	plainName = regexp.MustCompile(`^[\w.]*$`)
	globStar  = regexp.MustCompile(`(^|[^.\])])\*`)
)

// compilePattern reads a pattern for modules. After "re:" it is a regular expression for the start of a name.
// Any other must match whole parts of a name, so that mlp.gate does not match mlp.gate_proj, and may have wildcards.
func compilePattern(text string) (modulePattern, error) {
	expression, isRegexp := strings.CutPrefix(text, "re:")
	switch {
	case isRegexp:
		expression = `^(?:` + expression + `)`
	case plainName.MatchString(text):
		parts := "." + strings.TrimSuffix(strings.Trim(text, "."), ".weight") + "."
		return func(name string) bool { return strings.Contains("."+name+".", parts) }, nil
	default:
		expression = `(^|\.)(?:` + globStar.ReplaceAllString(strings.TrimSuffix(text, "."), "$1.*") + `)(\.|$)`
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	return compiled.MatchString, nil
}

// decoderPrefixes are the names that checkpoints give the decoder: alone, and inside a multimodal model.
var decoderPrefixes = []string{"model", "model.language_model", "language_model.model"}

// covers reports whether a module of one layer is quantized.
func (q *quantization) covers(layer uint64, module string) bool {
	if q == nil || q.method == "mxfp4" && !strings.Contains(module, ".experts.") {
		return false
	}
	if q.only != nil && !slices.ContainsFunc(q.only, func(name string) bool { return strings.HasSuffix(module, name) }) {
		return false
	}
	for _, prefix := range decoderPrefixes {
		name := fmt.Sprintf("%s.layers.%d.%s", prefix, layer, module)
		if slices.ContainsFunc(q.excluded, func(matches modulePattern) bool { return matches(name) }) {
			return false
		}
	}
	return true
}

func (q *quantization) hasHead() bool { return q != nil && q.head }

// expertsToCompare returns the few of a layer's experts that tell whether all are treated alike.
func (q *quantization) expertsToCompare(count uint64) []uint64 {
	experts := []uint64{0, count - 1}
	if q != nil {
		experts = append(experts, q.namedExperts...)
	}
	slices.Sort(experts)
	return slices.DeleteFunc(slices.Compact(experts), func(index uint64) bool { return index >= count })
}
