package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A report is the benchmark's output: what each tool cost, and the ratios that are judged.
type report struct {
	costs, ratios [][]string
}

const notMeasured = "not measured"

// cost adds a tool's usage. One without CPU time is a latency.
func (r *report) cost(what string, u usage) {
	row := []string{what, "", seconds(u.wall), ""}
	if u.cpu > 0 {
		row[1] = seconds(u.cpu)
	}
	if u.memory > 0 {
		row[3] = fmt.Sprintf("%.0f MB", float64(u.memory)/megabyte)
	}
	r.costs = append(r.costs, row)
}

// ratio adds the ratio of our figure to another, and the most that it may be. A figure of 0 was not measured.
func ratio[T time.Duration | int64](r *report, what string, ours, theirs T, most float64) {
	if ours == 0 || theirs == 0 {
		r.ratios = append(r.ratios, []string{what, notMeasured, fraction(most), ""})
		return
	}
	value, verdict := float64(ours)/float64(theirs), "yes"
	if value > most {
		verdict = "**no**"
	}
	r.ratios = append(r.ratios, []string{what, fraction(value), fraction(most), verdict})
}

func fraction(value float64) string {
	switch {
	case value > 0.5:
		return fmt.Sprintf("%.3g×", value)
	case value > 0.1:
		return fmt.Sprintf("1/%.2g", 1/value)
	}
	return fmt.Sprintf("1/%.0f", 1/value)
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func (r *report) write(w io.Writer) {
	table := func(header, rule string, rows [][]string) {
		fmt.Fprintf(w, "\n%s\n%s\n", header, rule)
		for _, row := range rows {
			fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
		}
	}
	table("| Ratio | Measured | Goal | Reached |", "|---|--:|--:|---|", r.ratios)
	table("| Run | CPU | Wall | Peak memory |", "|---|--:|--:|--:|", r.costs)
}
