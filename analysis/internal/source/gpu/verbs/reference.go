package verbs

import (
	"slices"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source/gpu/analyze"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/result"
	"veloq-lsp/internal/jsonout"
)

var idsField = schema.Field{Name: "ids", Kind: schema.List, Required: true, Positional: true, Doc: "Row ids, such as `kernel:91`, as `search` gives them."}

// referenceFields describe an event wherever one is shown. The verb search, whose events stay in SQL, selects the same columns.
var referenceFields = relation.Fields[*analyze.Event]{
	relation.Of(keyColumn.Delayed(), func(r *analyze.Event) any { return r.ID }),
	relation.Of(rowIDColumn.Delayed(), func(r *analyze.Event) any { return r.ID }),
	relation.Of(relation.Col("type", result.Text, "The event's type.").OneOf(fixedValues(nil, "type")...).Detailed().Delayed(),
		func(r *analyze.Event) any { return r.Type.String() }),
	relation.Of(nameColumn.Delayed(), func(r *analyze.Event) any { return r.Name }),
	relation.Of(startColumn, func(r *analyze.Event) any { return r.Start }),
	relation.Of(durationColumn, func(r *analyze.Event) any { return r.Duration }),
	relation.Of(rankColumn, func(r *analyze.Event) any { return r.Rank.Cell() }),
	relation.Of(relation.Col("worker", result.Text, "The worker's name, or else the file's.").Detailed().Delayed(),
		func(r *analyze.Event) any { return r.Thread.WorkerName() }),
	relation.Of(relation.Col("device_id", result.ID, "The device's index within its rank."),
		func(r *analyze.Event) any { return r.Device.Cell() }),
	relation.Of(relation.Col("stream_id", result.ID, "The stream's id within its device."),
		func(r *analyze.Event) any { return r.Stream.Cell() }),
	relation.Of(stepColumn, func(r *analyze.Event) any { return r.Step.Cell() }),
	relation.Of(relation.Col("is_comm", result.Boolean, "Present if the event is communication.").Detailed(),
		func(r *analyze.Event) any { return orNil(r.IsComm) }),
	relation.Of(relation.Col("external_id", result.ID, "The profiler's `External id`.").Detailed(),
		func(r *analyze.Event) any { return r.External.Cell() }),
	relation.Of(relation.Col("correlation_id", result.ID, "Ties device work to its launch call.").Detailed(),
		func(r *analyze.Event) any { return r.Correlation.Cell() }),
	relation.Of(relation.Col("comm_kind", result.Text, "The kind of collective.").OneOf(tables.CommKinds...).Delayed(), commKindCell),
	relation.Of(relation.Col("bytes", result.Bytes, "The size of a copy, a fill or an allocation."),
		func(r *analyze.Event) any { return r.Bytes.Cell() }),
	relation.Of(relation.Col("shape", result.Text, "The operator's input shapes.").Delayed(),
		func(r *analyze.Event) any { return orNil(r.Shape) }),
}

func commKindCell(e *analyze.Event) any {
	if !e.IsComm {
		return nil
	}
	return tables.CommKinds[e.CommKind]
}

// reference returns the fields that an event has, as a JSON object.
func reference(e *analyze.Event) jsonout.Object {
	object := jsonout.Object{}
	for _, field := range referenceFields {
		if cell := field.Cell(e); cell != nil {
			object = append(object, jsonout.Member{Name: field.Name, Value: cell})
		}
	}
	return object
}

// referencePart returns some members of an event's reference, in the order of their names here.
func referencePart(e *analyze.Event, names ...string) jsonout.Object {
	whole, part := reference(e), jsonout.Object{}
	for _, name := range names {
		if at := slices.IndexFunc(whole, func(member jsonout.Member) bool { return member.Name == name }); at >= 0 {
			part = append(part, whole[at])
		}
	}
	return part
}

func references(events []*analyze.Event) []jsonout.Object {
	list := make([]jsonout.Object, len(events))
	for i, e := range events {
		list[i] = reference(e)
	}
	return list
}

// confidences say what each kind of link rests on.
var confidences = map[analyze.LinkKind]string{
	analyze.NestingLink: "interval", analyze.StepLink: "interval", analyze.ExternalLink: "external-id",
	analyze.CorrelationLink: "correlation-id", analyze.FlowLink: "ac2g",
}

// describeLinks returns links as an answer lists them.
func describeLinks(links []analyze.Link) []jsonout.Object {
	list := make([]jsonout.Object, len(links))
	for i, l := range links {
		list[i] = jsonout.Object{
			{Name: "key", Value: "link|" + string(l.Kind) + "|" + l.From.ID + "|" + l.To.ID},
			{Name: "from_row_id", Value: l.From.ID}, {Name: "to_row_id", Value: l.To.ID},
			{Name: "kind", Value: l.Kind}, {Name: "confidence", Value: confidences[l.Kind]},
		}
	}
	return list
}
