package candle

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/candle/evidence"
	"veloq-lsp/analysis/result"
	"veloq-lsp/diagnostics"
)

var evidenceVerb = newVerb(source.Verb{
	Name:   "evidence",
	Doc:    "What the capture shows and how far to trust it: health, capabilities, findings, facts, gaps and GPU reports.",
	Fields: []schema.Field{{Name: keySection, Kind: schema.List, Choices: sectionChoices(), Doc: "The parts to list. By default all but `activations`."}},
}, source.Funcs{
	Headline: evidenceHeadline,
}, planEvidence)

// An evidenceRow is one item of any section.
type evidenceRow struct {
	section, code, level, message, source string
	duration, bytes, count                *uint64
	// subject tells apart the rows of one code, if another run has the same ones.
	subject string
}

var sections = []struct {
	name, doc string
	rows      func(*trace) []evidenceRow
}{
	{"health", "The issues, errors first.", healthRows},
	{"findings", "Where the most time went.", findingRows},
	{"facts", "The headline figures.", factRows},
	{"capabilities", "How far each kind of evidence can be trusted.", capabilityRows},
	{"gaps", "What the capture cannot show.", gapRows},
	{"gpu", "Kernels, calls, copies and phases from Nsight Systems.", gpuRows},
	{"activations", "The operations that produce activations, slowest first.", activationRows},
}

func sectionChoices() []schema.Choice {
	var list []schema.Choice
	for _, section := range sections {
		list = append(list, schema.Choice{Value: section.name, Doc: section.doc})
	}
	return list
}

var evidenceColumns = []column[evidenceRow]{
	{relation.Col("code", result.Text, "What the row is about."), func(r evidenceRow) any { return human.TextCell(r.code) }},
	{relation.Col("level", result.Text, "An issue's severity, or how far the evidence can be trusted."), func(r evidenceRow) any { return human.TextCell(r.level) }},
	{relation.Col("message", result.Text, "The row in words, or the name of what it measures."), func(r evidenceRow) any { return human.TextCell(r.message) }},
	{relation.Col("duration_ns", result.Duration, "Its figure, if that is a time."), func(r evidenceRow) any { return r.duration }},
	{relation.Col("bytes", result.Bytes, "Its figure, if that is a size."), func(r evidenceRow) any { return r.bytes }},
	{relation.Col("count", result.Number, "Its figure, if that is a count."), func(r evidenceRow) any { return r.count }},
	{relation.Col("section", result.Text, "The part of the evidence."), func(r evidenceRow) any { return r.section }},
	{relation.Col("source", result.Text, "What it rests on.").Detailed(), func(r evidenceRow) any { return human.TextCell(r.source) }},
}

func planEvidence(t *trace, args schema.Args) (relation.Relation, error) {
	p := &t.Packet
	// Programs also get the sections as the packet has them.
	parts := map[string]any{
		"health": p.Health, "findings": p.Findings, "facts": p.Facts, "capabilities": p.Capabilities, "gaps": p.Gaps, "gpu": p.GPU.Members,
	}
	var rows []evidenceRow
	for _, section := range sections {
		if _, usual := parts[section.name]; !listed(args, keySection, section.name) || !usual && len(args.List(keySection)) == 0 {
			delete(parts, section.name)
			continue
		}
		for _, row := range section.rows(t) {
			row.section = section.name
			rows = append(rows, row)
		}
	}
	rel, err := tabulate(evidenceColumns, rows, func(r evidenceRow) string { return r.section + " " + r.code + " " + r.subject })
	if err != nil {
		return rel, err
	}
	if slices.ContainsFunc(rows, func(r evidenceRow) bool { return r.subject != "" && r.duration != nil }) {
		rel.Main = "duration_ns"
	}
	rel.Auxiliary, err = rawJSON(parts)
	return rel, err
}

func healthRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	for _, severity := range []diagnostics.Severity{diagnostics.Error, diagnostics.Warning} {
		for _, issue := range t.Packet.Health.Issues {
			if issue.Severity == severity {
				rows = append(rows, evidenceRow{code: issue.Code, level: string(severity), message: issue.Message})
			}
		}
	}
	return rows
}

func findingRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	for _, f := range t.Packet.Findings {
		rows = append(rows, evidenceRow{code: f.Code, level: string(f.Qualification), message: f.Summary, source: f.Source})
	}
	return rows
}

func factRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	for _, f := range t.Packet.Facts {
		row := evidenceRow{code: f.Code, message: f.Label, source: f.Source}
		figure := map[string]**uint64{"duration_ns": &row.duration, "bytes": &row.bytes, "count": &row.count}[f.Value.Kind]
		if n := new(uint64); figure != nil && json.Unmarshal(f.Value.Value, n) == nil {
			*figure = n
		} else {
			row.message += ": " + strings.Trim(string(f.Value.Value), `"`)
		}
		rows = append(rows, row)
	}
	return rows
}

func capabilityRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	for _, key := range slices.Sorted(maps.Keys(t.Packet.Capabilities)) {
		c := t.Packet.Capabilities[key]
		rows = append(rows, evidenceRow{code: key, level: string(c.Level), message: c.Reason, source: c.Source})
	}
	return rows
}

func gapRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	for _, gap := range t.Packet.Gaps {
		rows = append(rows, evidenceRow{code: "gap", message: gap, subject: gap})
	}
	return rows
}

func gpuRows(t *trace) []evidenceRow {
	gpu := &t.Packet.GPU
	rows := []evidenceRow{{code: "status", level: gpu.Status, message: *cmp.Or(gpu.Reason, new(""))}}
	for _, message := range gpu.Diagnostics {
		rows = append(rows, evidenceRow{code: "diagnostic", message: message})
	}
	addTotals := func(code string, totals []evidence.GPUTotal) {
		for _, total := range totals {
			rows = append(rows, evidenceRow{code: code, message: total.Name, subject: total.Name, duration: &total.Total, count: total.Count})
		}
	}
	addTotals("kernel", gpu.Kernels)
	addTotals("runtime_call", gpu.RuntimeCalls)
	addTotals("memory_operation", gpu.MemoryOperations)
	for _, phase := range gpu.Phases {
		rows = append(rows, evidenceRow{code: "phase", message: phase.Label, subject: phase.Label, duration: &phase.Busy, count: &phase.Operations})
	}
	return rows
}

func activationRows(t *trace) []evidenceRow {
	var rows []evidenceRow
	seen := namesakes{}
	for _, a := range t.Activations {
		rows = append(rows, evidenceRow{code: "activation", message: a.Name, subject: seen.number(a.Name), source: a.ID, duration: &a.Duration, bytes: a.DenseBytes})
	}
	slices.SortStableFunc(rows, func(a, b evidenceRow) int { return cmp.Compare(*b.duration, *a.duration) })
	return rows
}

func evidenceHeadline(args schema.Args, from source.Trace, table *result.Table) string {
	t := from.(*trace)
	if row := largest(table, "duration_ns"); row >= 0 && table.Main != "" && !listed(args, keySection, "health") {
		return fitted("", table.Cell(row, "message"), " "+human.Duration(human.Float(table.Cell(row, "duration_ns"))))
	}
	issues := func(severity diagnostics.Severity) string {
		if n := countIssues(&t.Packet, severity); n > 0 {
			return human.Plural(n, string(severity))
		}
		return ""
	}
	return human.Join(cmp.Or(t.trouble(), "valid"), issues(diagnostics.Error), issues(diagnostics.Warning), human.Plural(len(t.Packet.Gaps), "gap"))
}
