package verbs

import (
	"maps"
	"slices"

	"veloq-lsp/analysis/internal/schema"
	"veloq-lsp/analysis/internal/source"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/source/gpu/trace"
	"veloq-lsp/analysis/result"
)

// This file has the queries that lead on from a finding: its evidence, and a what-if for its remedy.

// evidence returns the query that shows a finding, on the rank and in the step that it was found in.
func (q *boundQuery) evidence(found advise.Row) source.Starter {
	starter := evidenceStarter(found.Rule.Name(), found.Evidence.Verb)
	for key, value := range found.Evidence.Keys {
		if starter.Args[key] = value; slices.Contains([]string{"type", "group-by", "sort"}, key) {
			starter.Args[key] = schema.SplitList(value)
		}
	}
	maps.Copy(starter.Args, q.carried("step"))
	if q.trace.MultiRank() && !found.Rule.ComparesRanks() {
		if found.Rank.Present() {
			starter.Args["rank"] = found.Rank.Value()
		} else {
			starter.Args["all-ranks"] = true
		}
	}
	if slices.ContainsFunc(starter.Args.List("group-by"), func(name string) bool {
		axis, _ := trace.FindAxis(name)
		return !q.trace.Has(axis.Needs)
	}) {
		delete(starter.Args, "group-by")
	}
	return starter
}

func evidenceStarter(finding, verb string) source.Starter {
	return source.Starter{Name: finding + "-evidence", Comment: "the evidence for " + finding, Verb: verb, Args: schema.Args{}}
}

// evidenceCell returns a query as a spec would have it.
func evidenceCell(starter source.Starter) any {
	object := map[string]any{"verb": starter.Verb}
	maps.Copy(object, starter.Args)
	return jsonCell(object)
}

// drillEvidence reads a row's evidence back from its cell.
func drillEvidence(_ *boundQuery, table *result.Table, row int) (source.Starter, bool) {
	var object map[string]any
	decodeCell(table.Cell(row, "evidence"), &object)
	starter := evidenceStarter(text(table.Cell(row, "finding")), text(object["verb"]))
	delete(object, "verb")
	for key, value := range object {
		switch value := value.(type) {
		case float64:
			starter.Args[key] = int64(value)
		case []any:
			for _, item := range value {
				starter.Args[key] = append(starter.Args.List(key), text(item))
			}
		default:
			starter.Args[key] = value
		}
	}
	return starter, starter.Verb != ""
}

// remedyQuery returns the what-if that replays the remedy of a finding, or those of several together.
func (q *boundQuery) remedyQuery(findings ...string) source.Starter {
	starter := source.Starter{Name: "without-" + findings[0], Comment: "a what-if for " + findings[0], Verb: whatIfName, Args: q.carried("rank", "step")}
	if len(findings) > 1 {
		starter.Name, starter.Comment = "all-remedies", "a what-if for all findings together"
	}
	starter.Args["findings"] = findings
	return starter
}

// adviceFollowUps offers each finding's evidence and its what-if, and then one what-if for them all.
func adviceFollowUps(q *boundQuery, table *result.Table) (starters []source.Starter) {
	var replayable []string
	for row := range table.Rows {
		if table.Cell(row, "status") == "removed" { // Only the baseline shows it.
			continue
		}
		if evidence, ok := drillEvidence(q, table, row); ok {
			starters = append(starters, evidence)
		}
		if finding := text(table.Cell(row, "finding")); table.Cell(row, "gain_pct") != nil {
			starters, replayable = append(starters, q.remedyQuery(finding)), append(replayable, finding)
		}
	}
	if len(replayable) > 1 {
		starters = append(starters, q.remedyQuery(replayable...))
	}
	return starters
}
