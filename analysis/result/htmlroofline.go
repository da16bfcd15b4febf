package result

import (
	"fmt"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/report"
)

// Roofline is the picture of rates against peaks. Its Values are the columns of a row's FLOPs per byte, its TFLOP/s and its weight.
const Roofline ChartKind = "roofline"

// A Roof holds the peaks that a Roofline is drawn under.
type Roof struct {
	Bandwidth float64 `json:"gbps,omitempty"`
	Peaks     []Peak  `json:"peaks,omitempty"`
}

// A Peak is a device's most TFLOP/s for one precision.
type Peak struct {
	Name   string  `json:"name"`
	TFLOPs float64 `json:"tflops"`
}

func (a Answer) rooflineChart() *report.Roofline {
	t := a.Table
	if t.Chart.Kind != Roofline || len(t.Chart.Values) != 3 || !t.hasColumns(t.Chart.Values...) {
		return nil
	}
	intensity, rate, weight := t.Chart.Values[0], t.Chart.Values[1], t.Chart.Values[2]
	chart := &report.Roofline{Note: "A point's area shows its " + spaced(title(weight)) + ". Rows without FLOPs are not drawn."}
	count := min(len(t.Rows), htmlRows)
	_, labels := a.rowLabels(count, t.namingColumns())
	for row := range count {
		point := report.Point{Row: row, Intensity: magnitude(t.Cell(row, intensity)), TFLOPs: magnitude(t.Cell(row, rate)), Weight: human.Float(t.Cell(row, weight))}
		if point.Intensity > 0 && point.TFLOPs > 0 {
			point.Title = fmt.Sprintf("%s\n%s TFLOP/s at %s FLOPs per byte", labels[row], human.Count(point.TFLOPs), human.Count(point.Intensity))
			chart.Points = append(chart.Points, point)
		}
	}
	if len(chart.Points) == 0 {
		return nil
	}
	if roof := t.Chart.Roof; roof != nil {
		chart.Bandwidth = roof.Bandwidth
		for _, peak := range roof.Peaks {
			chart.Peaks = append(chart.Peaks, report.Peak(peak))
		}
	}
	return chart
}
