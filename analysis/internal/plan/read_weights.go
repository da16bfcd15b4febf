package plan

import (
	"slices"

	"veloq-lsp/analysis/internal/plan/resolve"
	"veloq-lsp/analysis/internal/syntax"
)

func (r *reader) weightSchema(s site) *resolve.WeightSchema {
	schema := &resolve.WeightSchema{Origin: s.origin()}
	optional(s.get("layout_id"), "", r.id)
	optional(s.get("version"), resolve.FirstVersion, r.version)
	schema.Partial = r.contain(func() {
		r.expectKeys(s)
		components, tensors := s.get("components"), s.get("tensors")
		r.expect(!components.absent() && !tensors.absent())
		schema.FormatID = optional(s.get("format_id"), resolve.DenseFormat, r.id)
		for item := range r.items(components) {
			for copied := range r.copies(item) {
				if component := r.component(copied); component.ID != "" {
					schema.Components = append(schema.Components, component)
				}
			}
		}
		for item := range r.items(tensors) {
			for copied := range r.copies(item) {
				if tensor := r.weightTensor(copied); tensor.ID != "" {
					schema.Tensors = append(schema.Tensors, tensor)
				}
			}
		}
	})
	return schema
}

func (r *reader) component(s site) *resolve.Component {
	c := &resolve.Component{Origin: s.origin(), ID: r.define(componentName, s.get("id"))}
	c.Broken = r.part(s, func() {
		c.ExternalNames = each(r, s.get("external_names"), func(s site) string {
			name, _ := r.expand(s)
			return name
		})
		c.Dimensions, c.Encoding = r.unsigneds(s.get("dimensions")), r.encoding(s.get("encoding"))
		c.Required = optional(s.get("required"), true, r.flag)
	})
	return c
}

func (r *reader) encoding(s site) resolve.Encoding {
	kind, data := r.variant(s, "dense")
	switch kind {
	case "quantized":
		e := resolve.Encoding{
			ElementType: "u8", FormatID: r.id(data.get("format_id")),
			Bits: r.unsigned(data.get("bits_per_weight")), GroupSize: r.unsigned(data.get("group_size")),
			Packing: word(r, data.get("packing"), "linear"), ScaleType: word(r, data.get("scale_type"), defaultElementType),
		}
		if zeroPoint := data.get("zero_point_type"); zeroPoint.is(syntax.Scalar) {
			e.ZeroPointType = resolve.ElementType(zeroPoint.node.Text)
		}
		return e
	case "block_quantized":
		return resolve.Encoding{
			ElementType: "u8", FormatID: r.id(data.get("format_id")), Blocks: true,
			ValuesPerBlock: r.unsigned(data.get("logical_values_per_block")), BytesPerBlock: r.unsigned(data.get("bytes_per_block")),
		}
	case "dense_affine":
		r.rational(data.get("scale"))
		r.rational(data.get("bias"))
	}
	return resolve.Encoding{ElementType: r.elementType(data.get("element_type"))}
}

func (r *reader) weightTensor(s site) *resolve.WeightTensor {
	t := &resolve.WeightTensor{Origin: s.origin(), ID: r.id(s.get("id"))}
	t.Broken = r.part(s, func() {
		t.Dimensions = r.unsigneds(s.get("dimensions"))
		t.ElementType = word(r, s.get("logical_element_type"), defaultElementType)
		t.Components = r.reachedComponents(s.get("physical_layout"))
		t.Required = optional(s.get("required"), true, r.flag)
	})
	return t
}

// reachedComponents returns each component_id of a layout tree, at any depth.
func (r *reader) reachedComponents(s site) (reached []resolve.Reference) {
	if s.absent() {
		return nil
	}
	if s.key != nil && s.key.Text == "component_id" && s.is(syntax.Scalar) {
		return []resolve.Reference{{Origin: s.origin(), ID: r.use(componentName, s)}}
	}
	for i := range s.node.Items {
		reached = append(reached, r.reachedComponents(s.item(i))...)
	}
	for _, pair := range s.node.Pairs {
		reached = append(reached, r.reachedComponents(s.entry(pair))...)
	}
	return reached
}

// withWeight reads a weight's tensor, and whether it is quantized.
func (r *reader) withWeight(d *resolve.Declaration, tensor site) *resolve.Declaration {
	d.Broken = r.contain(func() {
		d.Tensor = r.tensor(tensor)
		if quantized := tensor.get("quantized"); quantized.is(syntax.Sequence) {
			d.QuantizedRows = r.unsigneds(quantized)
			d.Quantized = slices.ContainsFunc(d.QuantizedRows, func(rows uint64) bool { return rows > 0 })
		} else if !quantized.absent() {
			d.Quantized = r.valueOfKind(quantized, resolve.BoolKind) == true
		}
	})
	return d
}

// quantization returns nil after a fault.
func (r *reader) quantization(s site) *resolve.Quantization {
	before := r.faults
	r.expect(s.sound())
	q := &resolve.Quantization{Method: resolve.Method(r.text(s.get("method")))}
	switch q.Method {
	case resolve.AWQ, resolve.GPTQ:
		q.Bits, q.ScaleType = optional(s.get("bits"), 4, r.unsigned), defaultElementType
		q.BlockRows, q.BlockColumns = 1, optional(s.get("group_size"), 0, r.unsigned)
		q.Symmetric = optional(s.get("symmetric"), true, r.flag)
		if r.faults == before && (q.Bits < 1 || q.Bits > 8) {
			r.fail(outOfRange, s.get("bits"), "a weight has 1 to 8 bits")
		}
	case resolve.FP8:
		q.Bits, q.ScaleType = 8, word(r, s.get("scale_type"), resolve.ElementType("f32"))
		if block := r.unsigneds(s.get("block")); len(block) == 2 {
			q.BlockRows, q.BlockColumns = block[0], block[1]
		} else if r.faults == before && !s.get("block").absent() {
			r.fail(badType, s.get("block"), "a block has two extents: its rows and its columns")
		}
	case resolve.MXFP4:
		q.Bits, q.ScaleType, q.BlockRows, q.BlockColumns = 4, "u8", 1, 32
	}
	if r.faults > before {
		return nil
	}
	return q
}
