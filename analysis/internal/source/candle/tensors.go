package candle

import (
	"cmp"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
)

var tensorsVerb = newVerb(source.Verb{
	Name: "tensors",
	Doc:  "The tensors that the program recorded, largest first; or the statistics of their values.",
	Fields: []schema.Field{
		{Name: keyLabel, Doc: "A glob on the label or the id."},
		{Name: keyCategory, Kind: schema.List, Choices: choices(evidence.Category("").Choices()), Excludes: keyStats, Doc: "What the tensors are for."},
		{Name: keyStats, Kind: schema.Boolean, Excludes: keyCategory, Doc: "List the recorded statistics instead, losses among them, in the order of the run."},
	},
	Limit:   defaultLimit,
	Filters: []string{keyLabel, keyCategory},
}, source.Funcs{
	Headline: tensorsHeadline,
}, func(t *trace, args schema.Args) (relation.Relation, error) {
	if args.Bool(keyStats) {
		return planStats(t, args)
	}
	return planTensors(t, args)
})

var (
	shapeColumn     = relation.Col("shape", result.JSON, "The size of each dimension.")
	dtypeColumn     = relation.Col("dtype", result.Text, "The type of the elements.")
	spanIDColumn    = relation.Col("span_id", result.Text, "The span that recorded it.")
	nonFiniteColumn = relation.Col("non_finite", result.Number, "How many are NaN or infinite.").Summed()
)

var tensorColumns = []column[evidence.Tensor]{
	{relation.Col("label", result.Text, "The program's name for it."), func(t evidence.Tensor) any { return t.Label }},
	{relation.Col("tensor_id", result.Text, "Its id in this run."), func(t evidence.Tensor) any { return t.ID }},
	{relation.Col("dense_bytes", result.Bytes, "Its elements times their size, which is no allocation.").Summed(), func(t evidence.Tensor) any { return t.DenseBytes }},
	{shapeColumn, func(t evidence.Tensor) any { return t.Shape }},
	{dtypeColumn, func(t evidence.Tensor) any { return t.DType }},
	{relation.Col("category", result.Text, "What it is for."), func(t evidence.Tensor) any { return t.Category }},
	{relation.Col("device", result.Text, "Where it lies."), func(t evidence.Tensor) any { return t.Device }},
	{spanIDColumn, func(t evidence.Tensor) any { return t.Span }},
	{relation.Col("requires_grad", result.Boolean, "It is trained.").Detailed(), func(t evidence.Tensor) any { return t.RequiresGrad }},
}

func tensorName(t evidence.Tensor) string { return *cmp.Or(t.Label, &t.ID) }

func planTensors(t *trace, args schema.Args) (relation.Relation, error) {
	graph, err := t.graph()
	if err != nil {
		return relation.Relation{}, err
	}
	if len(graph.Tensors) == 0 {
		return relation.Relation{}, unrecorded("tensor records", "record_tensor")
	}
	// Numbered before they are sorted, so that a change of size does not change who is compared with whom.
	identities, seen := map[evidence.Place]string{}, namesakes{}
	var rows []evidence.Tensor
	for _, tensor := range graph.Tensors {
		identities[tensor.Place] = seen.number(*cmp.Or(tensor.Label, new(t.paths[graph.Node(tensor.Span)])))
		if matches(args, keyLabel, tensorName(tensor), tensor.ID) && listed(args, keyCategory, tensor.Category) {
			rows = append(rows, tensor)
		}
	}
	slices.SortStableFunc(rows, func(a, b evidence.Tensor) int {
		x, _ := optional(a.DenseBytes)
		y, _ := optional(b.DenseBytes)
		return cmp.Compare(y, x)
	})
	rel, err := tabulate(tensorColumns, rows, func(t evidence.Tensor) string { return identities[t.Place] })
	rel.Main = "dense_bytes"
	return rel, err
}

// statistic returns the unknown for a 0 that may stand for NaN.
func statistic(s evidence.TensorStats, value float64) any {
	return when(s.NonFinite == 0 || value != 0, value)
}

var statsColumns = []column[evidence.TensorStats]{
	{relation.Col("label", result.Text, "The program's name for the values."), func(s evidence.TensorStats) any { return s.Label }},
	{relation.Col("mean", result.Number, "Their mean, which for a scalar is its value.").Floating(), func(s evidence.TensorStats) any { return statistic(s, s.Mean) }},
	{relation.Col("rms", result.Number, "Their root mean square.").Floating(), func(s evidence.TensorStats) any { return statistic(s, s.RMS) }},
	{relation.Col("abs_max", result.Number, "Their largest magnitude.").Floating(), func(s evidence.TensorStats) any { return statistic(s, s.AbsMax) }},
	{nonFiniteColumn, func(s evidence.TensorStats) any { return s.NonFinite }},
	{relation.Col("elements", result.Number, "How many there are."), func(s evidence.TensorStats) any { return s.Elements }},
	{shapeColumn, func(s evidence.TensorStats) any { return s.Shape }},
	{dtypeColumn, func(s evidence.TensorStats) any { return s.DType }},
	{spanIDColumn, func(s evidence.TensorStats) any { return s.Span }},
}

func planStats(t *trace, args schema.Args) (relation.Relation, error) {
	if len(t.Stats) == 0 {
		return relation.Relation{}, unrecorded("tensor statistics", "record_tensor_stats")
	}
	rows := slices.DeleteFunc(slices.Clone(t.Stats), func(s evidence.TensorStats) bool { return !matches(args, keyLabel, s.Label) })
	rel, err := tabulate(statsColumns, rows, func(s evidence.TensorStats) string { return s.Label })
	rel.Main = "rms"
	return rel, err
}

func tensorsHeadline(args schema.Args, _ source.Trace, table *result.Table) string {
	if !args.Bool(keyStats) {
		tensors := human.Plural(table.Matched, "tensor")
		row := largest(table, "dense_bytes")
		if row < 0 {
			return tensors
		}
		name := cmp.Or(table.Cell(row, "label"), table.Cell(row, "tensor_id"))
		return fitted(tensors+" · ", name, " "+human.Bytes(human.Float(table.Cell(row, "dense_bytes"))))
	}
	if n := human.Float(table.Totals[nonFiniteColumn.Name]); n > 0 {
		for row := range table.Rows {
			if human.Float(table.Cell(row, nonFiniteColumn.Name)) > 0 {
				return fitted(human.Count(n)+" non-finite · first in ", table.Cell(row, "label"), "")
			}
		}
		return human.Count(n) + " non-finite"
	}
	return fitted("all finite · ", table.Cell(0, "label"), " "+number(human.Float(table.Cell(0, "mean"))))
}
