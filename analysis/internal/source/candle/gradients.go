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

var gradientsVerb = newVerb(source.Verb{
	Name: "gradients",
	Doc:  "Each parameter's gradient beside what the contract expects of it, those at fault first.",
	Fields: []schema.Field{
		{Name: keyParameter, Doc: "A glob on the parameter's key, or on `root/key`."},
		{Name: keyFamily, Doc: "A glob on the family."},
		{Name: keyState, Kind: schema.List, Choices: choices(evidence.State("").Choices()), Doc: "The states."},
		{Name: keyGroupBy, Choices: []schema.Choice{{Value: "family", Doc: "Count the states of each family."}}, Doc: "What a row is, if not a parameter."},
	},
	Limit:   defaultLimit,
	Filters: []string{keyParameter, keyFamily, keyState},
}, source.Funcs{
	Headline: gradientsHeadline,
	Drill: func(_ schema.Args, _ source.Trace, table *result.Table, row int) (source.Starter, bool) {
		family, ok := table.Cell(row, "family").(string)
		return source.Starter{Name: "family", Comment: "The gradients of one family.", Verb: "gradients", Args: schema.Args{keyFamily: family}}, ok
	},
}, planGradients)

// The verdicts on a gradient.
const (
	verdictNonFinite  = "non_finite"
	verdictLeak       = "leak"
	verdictShort      = "below_minimum"
	verdictUndeclared = "undeclared"
	verdictRepeated   = "repeated"
	verdictUnrecorded = "unrecorded"
	verdictOK         = "ok"
)

// verdicts has the worst first.
var verdicts = []string{verdictNonFinite, verdictLeak, verdictShort, verdictUndeclared, verdictRepeated, verdictUnrecorded, verdictOK}

func compareVerdicts(a, b string) int {
	return cmp.Compare(slices.Index(verdicts, a), slices.Index(verdicts, b))
}

// A gradientRow is a gradient record, or without a state a parameter of the contract that has none.
type gradientRow struct {
	evidence.Gradient
	family  evidence.Family
	verdict string
}

// gradientRows joins the gradients to the contract, whether or not the capture is valid.
func (t *trace) gradientRows() []gradientRow {
	if t.Graph == nil {
		return nil
	}
	contract := t.Packet.Provenance.Contract.Manifest
	families, short := contract.Membership(), map[string]bool{}
	if contract != nil {
		for _, tally := range contract.Tally(t.Graph.Gradients) {
			short[tally.Name] = tally.Short() && (t.Packet.Health.Complete || len(tally.Seen) == tally.Members)
		}
	}
	var rows []gradientRow
	seen := map[evidence.Parameter]bool{}
	for _, g := range t.Graph.Gradients {
		family, declared := families[g.Parameter]
		row := gradientRow{g, family, verdictOK}
		switch {
		case g.State == evidence.NonFinite:
			row.verdict = verdictNonFinite
		case contract == nil:
		case !declared:
			row.verdict = verdictUndeclared
		case seen[g.Parameter]:
			row.verdict = verdictRepeated
		case family.Expectation == evidence.Inactive && g.State != evidence.Missing:
			row.verdict = verdictLeak
		case short[family.Name] && g.State != evidence.Present:
			row.verdict = verdictShort
		}
		rows, seen[g.Parameter] = append(rows, row), true
	}
	if contract != nil {
		for _, e := range contract.Expected {
			if !seen[e.Parameter] {
				rows, seen[e.Parameter] = append(rows, gradientRow{evidence.Gradient{Parameter: e.Parameter}, families[e.Parameter], verdictUnrecorded}), true
			}
		}
	}
	return rows
}

var (
	familyColumn      = relation.Col("family", result.Text, "Its family in the contract.")
	expectationColumn = relation.Col("expectation", result.Text, "`active`, `inactive` or `data_conditional`.")
	verdictColumn     = relation.Col("verdict", result.Text, "`ok`, `non_finite`, `leak`, `below_minimum`, `undeclared`, `repeated` or `unrecorded`.")
	faultsColumn      = relation.Col("faults", result.Number, "How many have a verdict other than `ok`.").Summed()
	presentColumn     = relation.Col("present", result.Number, "How many are finite and not zero.").Summed()
)

var gradientColumns = []column[gradientRow]{
	{relation.Col("key", result.Text, "The parameter."), func(r gradientRow) any { return r.Key }},
	{relation.Col("state", result.Text, "`present`, `missing`, `zero` or `non_finite`. Unknown without a record."), func(r gradientRow) any { return human.TextCell(r.State) }},
	{relation.Col("norm", result.Number, "The gradient's norm.").Floating(), func(r gradientRow) any { return r.Norm }},
	{verdictColumn, func(r gradientRow) any { return r.verdict }},
	{familyColumn, func(r gradientRow) any { return human.TextCell(r.family.Name) }},
	{expectationColumn, func(r gradientRow) any { return human.TextCell(r.family.Expectation) }},
	{relation.Col("root", result.Text, "The model or variable map that holds the parameter."), func(r gradientRow) any { return r.Root }},
	{presentColumn.Detailed(), func(r gradientRow) any { return count(r.State == evidence.Present) }},
	{nonFiniteColumn.Detailed(), func(r gradientRow) any { return count(r.State == evidence.NonFinite) }},
	{faultsColumn.Detailed(), func(r gradientRow) any { return count(r.verdict != verdictOK) }},
}

// A familyRow is the gradients of one family, the worst first.
type familyRow []gradientRow

func (f familyRow) count(has func(gradientRow) bool) (n int) {
	for _, row := range f {
		n += count(has(row))
	}
	return n
}

func inState(state evidence.State) func(familyRow) any {
	return func(f familyRow) any { return f.count(func(r gradientRow) bool { return r.State == state }) }
}

var familyColumns = []column[familyRow]{
	{familyColumn, func(f familyRow) any { return human.TextCell(f[0].family.Name) }},
	{expectationColumn, func(f familyRow) any { return human.TextCell(f[0].family.Expectation) }},
	{verdictColumn, func(f familyRow) any { return f[0].verdict }},
	{presentColumn, inState(evidence.Present)},
	{relation.Col("min_present", result.Number, "How many the contract wants present."), func(f familyRow) any { return when(f[0].family.Expectation != "", f[0].family.MinPresent) }},
	{nonFiniteColumn, inState(evidence.NonFinite)},
	{relation.Col("zero", result.Number, "How many are zero.").Summed(), inState(evidence.Zero)},
	{relation.Col("missing", result.Number, "How many the backward pass did not reach.").Summed(), inState(evidence.Missing)},
	{relation.Col("members", result.Number, "How many there are.").Summed(), func(f familyRow) any { return len(f) }},
	{faultsColumn.Detailed(), func(f familyRow) any { return f.count(func(r gradientRow) bool { return r.verdict != verdictOK }) }},
}

func planGradients(t *trace, args schema.Args) (relation.Relation, error) {
	if _, err := t.graph(); err != nil {
		return relation.Relation{}, err
	}
	rows := t.gradientRows()
	if len(rows) == 0 {
		return relation.Relation{}, unrecorded("gradients", "record_gradient")
	}
	rows = slices.DeleteFunc(rows, func(r gradientRow) bool {
		return !matches(args, keyParameter, r.Key, r.Root+"/"+r.Key) || !matches(args, keyFamily, r.family.Name) || !listed(args, keyState, r.State)
	})
	slices.SortStableFunc(rows, func(a, b gradientRow) int { return compareVerdicts(a.verdict, b.verdict) })

	var rel relation.Relation
	var err error
	if args.Has(keyGroupBy) {
		rel, err = tabulate(familyColumns, byFamily(rows), func(f familyRow) string { return f[0].family.Name })
		rel.Main = presentColumn.Name
	} else {
		rel, err = tabulate(gradientColumns, rows, func(r gradientRow) string { return r.Root + "\x00" + r.Key })
		rel.Main = "norm"
	}
	if contract := t.Packet.Provenance.Contract.Manifest; contract != nil {
		rel.Auxiliary = map[string]any{"manifest_sha256": contract.Digest, "digest_matches": contract.Digest == contract.ComputeDigest()}
	}
	return rel, err
}

func byFamily(rows []gradientRow) []familyRow {
	var families []familyRow
	index := map[string]int{}
	for _, row := range rows {
		i, ok := index[row.family.Name]
		if !ok {
			i, index[row.family.Name], families = len(families), len(families), append(families, nil)
		}
		families[i] = append(families[i], row)
	}
	return families
}

func gradientsHeadline(args schema.Args, from source.Trace, table *result.Table) string {
	total := func(c relation.Column) float64 { return human.Float(table.Totals[c.Name]) }
	name, all := "key", float64(table.Matched)
	if args.Has(keyGroupBy) {
		name, all = familyColumn.Name, human.Float(table.Totals["members"])
	}
	var finding string
	switch contract := from.(*trace).Packet.Provenance.Contract.Manifest; {
	case total(nonFiniteColumn) > 0:
		finding = human.Count(total(nonFiniteColumn)) + " non-finite"
	case contract != nil && contract.Digest != contract.ComputeDigest():
		finding = "contract's digest is wrong"
	case total(faultsColumn) > 0:
		finding = human.Count(total(faultsColumn)) + " against the contract"
	default:
		return human.Join("no faults", human.Count(total(presentColumn))+" of "+human.Count(all)+" present")
	}
	for row := range table.Rows {
		if human.Float(table.Cell(row, faultsColumn.Name)) > 0 && table.Cell(row, name) != nil {
			return fitted(finding+" · ", table.Cell(row, name), "")
		}
	}
	return finding
}
