package resolve

// A Method is a way in which checkpoints store quantized matrices.
type Method string

// The methods.
const (
	AWQ   Method = "awq"
	GPTQ  Method = "gptq"
	FP8   Method = "fp8"
	MXFP4 Method = "mxfp4"
)

// A Quantization says how a checkpoint stores the weights that are marked as quantized. It stands in for a weight schema.
type Quantization struct {
	Method    Method
	Bits      uint64
	ScaleType ElementType
	// A scale is shared by a block of this many rows and columns. 0 stands for all that the matrix has.
	BlockRows, BlockColumns uint64
	// Symmetric is set for GPTQ without zero points of its own and without activation order.
	Symmetric bool
}

// formats returns the ids that providers know the checkpoint by. They are Ferrum's where it has any.
func (q *Quantization) formats() (weight, quantization string) {
	switch {
	case q.Method == GPTQ && q.Bits == 4 && q.Symmetric:
		return "weight-format.safetensors.gptq-marlin-int4", "quantization.marlin.gptq-int4-symmetric"
	case q.Method == FP8 && q.BlockRows == 128 && q.BlockColumns == 128:
		return "weight-format.safetensors.fp8-e4m3-block-grid-inverse-scale", "quantization.safetensors.fp8-e4m3-block-grid-inverse-scale"
	case q.Method == MXFP4:
		return "weight-format.safetensors.gpt-oss-mxfp4-source", "quantization.safetensors.mxfp4-e2m1-e8m0-group32-lsb-even"
	}
	return "weight-format.veloq." + string(q.Method), "quantization.veloq." + string(q.Method)
}

// components returns the arrays that store a quantized weight of two or more dimensions.
func (q *Quantization) components(weight *Declaration) (components []*Component) {
	dimensions := weight.Tensor.Dimensions
	last := len(dimensions) - 1
	columns, denseRows := dimensions[last], product(dimensions[:last]...)
	var values, scales, matrices uint64
	add := func(count, rows uint64) {
		if rows > 0 {
			matrices, denseRows = sum(matrices, count), denseRows-product(count, rows)
			values = sum(values, product(count, rows, columns))
			scales = sum(scales, product(count, blocks(rows, q.BlockRows), blocks(columns, q.BlockColumns)))
		}
	}
	if weight.QuantizedRows == nil {
		add(product(dimensions[:last-1]...), dimensions[last-1])
	}
	for _, rows := range weight.QuantizedRows {
		add(1, rows)
	}

	store := func(part string, count uint64, encoding Encoding) {
		if count > 0 {
			components = append(components, &Component{Origin: weight.Origin, ID: weight.ID + "." + part, Dimensions: []uint64{count}, Encoding: encoding})
		}
	}
	const packed = 8 // Eight values of any width fill whole bytes.
	_, format := q.formats()
	packing := Encoding{ElementType: "u8", FormatID: format, Blocks: true, ValuesPerBlock: packed, BytesPerBlock: q.Bits}
	store("packed_values", blocks(values, packed), packing)
	store("scales", scales, Encoding{ElementType: q.ScaleType})
	if q.Method == AWQ || q.Method == GPTQ {
		store("zero_points", blocks(scales, packed), packing)
	}
	if q.Method == GPTQ {
		store("indices", product(matrices, columns), Encoding{ElementType: "i32"})
	}
	store("values", product(denseRows, columns), Encoding{ElementType: weight.Tensor.ElementType})
	return components
}

// blocks returns how many blocks of a size cover an extent. A size of 0 covers any.
func blocks(extent, size uint64) uint64 {
	if size == 0 {
		return 1
	}
	return extent/size + min(extent%size, 1)
}

// checkQuantized reports whether a weight can be quantized as it is marked.
func (r *resolver) checkQuantized(weight *Declaration) bool {
	dimensions, place := weight.Tensor.Dimensions, at(weight.Origin, "quantized")
	switch {
	case r.Program.Quantization == nil && r.Program.Partial:
	case r.Program.Quantization == nil || r.Schema != nil:
		r.problems.add(schemaMismatch, place, "%s is marked as quantized, which needs program.quantization and no weight_schema", weight.ID)
	case len(dimensions) < 2:
		r.problems.add(schemaMismatch, place, "%s is no matrix, so it cannot be quantized", weight.ID)
	case sum(weight.QuantizedRows...) > product(dimensions[:len(dimensions)-1]...):
		r.problems.add(schemaMismatch, place, "%s has fewer rows than the %d that are quantized", weight.ID, sum(weight.QuantizedRows...))
	default:
		return true
	}
	return false
}

// weightFormat returns the id of the checkpoint's format. Only a program with quantized weights has need of it.
func (r *resolver) weightFormat() string {
	if r.Schema != nil {
		return r.Schema.FormatID
	}
	format, _ := r.Program.Quantization.formats()
	return format
}
