package verbs

import (
	"fmt"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/advise"
	"veloq-lsp/analysis/internal/spread"
	"veloq-lsp/analysis/result"
)

// describeSpread words how a percentage varies over many ranks, and names those that stand out by more than a point.
func describeSpread(percents []float64, rankAt func(i int) string) string {
	s := spread.Of(percents, 1)
	words := fmt.Sprintf("from %s to %s, with a median of %s.", human.Percent(percents[s.Least]), human.Percent(percents[s.Most]), human.Percent(percents[s.Median]))
	if len(s.Outliers) == 0 {
		return words
	}
	outliers := make([]string, len(s.Outliers))
	for i, at := range s.Outliers {
		outliers[i] = fmt.Sprintf("rank %s (%s)", rankAt(at), human.Percent(percents[at]))
	}
	return words + " Far from the others: " + human.List(outliers) + "."
}

// breakdownSpread says how each part of the time varies, if there is a row for each of many devices.
func breakdownSpread(q *boundQuery, table *result.Table) (remarks []string) {
	if len(table.Rows) < spread.Many || int64(len(table.Rows)) < table.Matched || q.groupsBy("step") {
		return nil
	}
	for _, part := range breakdownParts {
		var percents []float64
		var rows []int
		matters := false
		for row := range table.Rows {
			if share := 100 * human.Float(table.Cell(row, part.column)) / human.Float(table.Cell(row, "span_ns")); share >= 0 {
				percents, rows, matters = append(percents, share), append(rows, row), matters || share >= 1
			}
		}
		if matters {
			rankAt := func(i int) string { return label(table.Cell(rows[i], "rank")) }
			remarks = append(remarks, fmt.Sprintf("Over %s, the share of %s is %s", human.Plural(len(rows), "device"), part.name, describeSpread(percents, rankAt)))
		}
	}
	return remarks
}

// findingSpread says which ranks of a large job show a finding, if they are few, or else how its gain varies.
// It is empty for a small job.
func findingSpread(advice advise.Advice, found advise.Row) string {
	switch {
	case advice.Ranks < spread.Many:
		return ""
	case len(found.Ranks) < spread.Many:
		return fmt.Sprintf("They are %s. ", human.List(found.Ranks))
	case !found.Predicted:
		return ""
	}
	percents := make([]float64, len(found.Gains))
	for i, gain := range found.Gains {
		percents[i] = gain.Percent
	}
	return fmt.Sprintf("Their predicted gains are %s ", describeSpread(percents, func(i int) string { return found.Gains[i].Rank.String() }))
}
