package verbs

import (
	"context"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/internal/store/sandbox"
)

const fullViewName = "events_full"

type signatureRow struct {
	id int64
	*tables.Signature
}

func (r signatureRow) text(arg tables.Arg) any { return orNil(r.Signature[arg]) }

// elementType returns the type of the first tensor among an operator's inputs, or else that of a collective's elements.
func (r signatureRow) elementType() any {
	for _, typ := range tables.SplitList(r.Signature[tables.ArgTypes]) {
		if tables.ElementType(typ).Size() > 0 {
			return typ
		}
	}
	return r.text(tables.ArgElementType)
}

var (
	signatureFields = relation.Fields[signatureRow]{
		relation.Integer("id", func(r signatureRow) any { return r.id }),
		relation.Text("dtype", signatureRow.elementType),
		relation.Text("grid", func(r signatureRow) any { return r.text(tables.ArgGrid) }),
		relation.Text("block", func(r signatureRow) any { return r.text(tables.ArgBlock) }),
		relation.Text("registers", func(r signatureRow) any { return r.text(tables.ArgRegisters) }),
		relation.Text("occupancy", func(r signatureRow) any { return r.text(tables.ArgOccupancy) }),
		relation.Text("group_size", func(r signatureRow) any { return r.text(tables.ArgGroupSize) }),
	}
	flopsFields = relation.Fields[analyze.CallFLOPs]{
		relation.Integer("path", func(r analyze.CallFLOPs) any { return r.Path }),
		relation.Integer("signature", func(r analyze.CallFLOPs) any { return r.Signature }),
		relation.Integer("flops", func(r analyze.CallFLOPs) any { return r.FLOPs }),
	}
	runFields = relation.Fields[*trace.File]{
		relation.Integer("file", func(f *trace.File) any { return f.Index }),
		relation.Text("run", func(f *trace.File) any { return f.Run.Name }),
	}
)

// addFullView gives a query the view events_full. It is apart from events, since a new column there could clash with a user's alias.
func addFullView(ctx context.Context, query sandbox.Query, t *trace.Trace) error {
	signatures, err := t.Signatures()
	if err != nil {
		return err
	}
	flops, err := analyze.CarrierFLOPs(ctx, t)
	if err != nil {
		return err
	}
	var rows []signatureRow
	for id, signature := range signatures {
		rows = append(rows, signatureRow{id, signature})
	}
	query.Lookups["#signatures"], query.Lookups["#flops"] = inline(signatureFields.Tabulate(rows)), inline(flopsFields.Tabulate(flops))
	query.Lookups["#runs"] = inline(runFields.Tabulate(t.Files))

	joined := func(name, value, join string) viewColumn {
		return viewColumn{name, relation.Q(value), []relation.SQL{relation.Q(join)}}
	}
	const signature = `LEFT JOIN "#signatures" args ON args.id = e.signature`
	addView(query, t, fullViewName, append(eventColumns(t),
		joined("run", "runs.run", `JOIN "#runs" runs ON runs.file = e.file`),
		joined("dtype", "args.dtype", signature),
		joined("flops", "work.flops", `LEFT JOIN "#flops" work ON work.path = e.path AND work.signature = e.signature`),
		joined("grid", "TRY_CAST(args.grid AS BIGINT[])", signature),
		joined("block", "TRY_CAST(args.block AS BIGINT[])", signature),
		joined("registers", "TRY_CAST(args.registers AS BIGINT)", signature),
		joined("occupancy", "TRY_CAST(args.occupancy AS DOUBLE)", signature),
		joined("group_size", "TRY_CAST(args.group_size AS BIGINT)", signature),
	))
	return nil
}
