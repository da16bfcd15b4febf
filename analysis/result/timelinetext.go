package result

import (
	"fmt"
	"math"

	"veloq-lsp/analysis/internal/human"
)

// listedEvents is the most rows of a timeline that text lists below its lines. More would only scroll the picture away.
const listedEvents = 60

const trackNameWidth = 40

// listsRows reports whether text and Markdown show the answer's rows.
func (a Answer) listsRows() bool { return !a.IsTimeline() || len(a.Table.Rows) <= listedEvents }

// timelineFooter says what text leaves out of a timeline, and where it is.
func (a Answer) timelineFooter(shownTracks int) string {
	var cut string
	if tracks := len(a.trackLines(1)); 0 < shownTracks && shownTracks < tracks {
		cut = fmt.Sprintf("%d of %d tracks", shownTracks, tracks)
	}
	return human.Join(cut, "--format html and the editor's panel show each event")
}

// trackLines pictures how busy each track of a timeline is, in width cells.
func (a Answer) trackLines(width int) []sparkline {
	view := a.Table.Chart.View
	tracks, events := a.Table.trackEvents()
	width = max(width, 1)
	cellsPerNS := float64(width) / float64(max(view.End-view.Start, 1))
	busy := make([][]float64, len(tracks))
	for i := range busy {
		busy[i] = make([]float64, width)
	}
	// Steps and annotations cover a thread whatever it does, so a track's other events say when it was at work.
	// Those nest, and a cell is as busy as the busiest level makes it.
	level := make([]float64, width)
	for i, e := range events {
		if i > 0 && (e.track != events[i-1].track || e.depth != events[i-1].depth) {
			clear(level)
		}
		if e.typ == "step" || e.typ == "annotation" || e.duration <= 0 {
			continue
		}
		from, to := max(float64(e.start-view.Start)*cellsPerNS, 0), min(float64(e.end()-view.Start)*cellsPerNS, float64(width))
		density := min(float64(e.busy)/float64(e.duration), 1)
		for cell := int(from); float64(cell) < to; cell++ {
			level[cell] += density * (min(to, float64(cell+1)) - max(from, float64(cell)))
			busy[e.track][cell] = min(max(busy[e.track][cell], level[cell]), 1)
		}
	}
	var lines []sparkline
	for i, name := range tracks {
		line, sum := make([]rune, width), 0.0
		for cell, share := range busy[i] {
			line[cell], sum = heightRunes[int(math.Ceil(share*8-1e-9))], sum+share
		}
		if sum > 0 {
			lines = append(lines, sparkline{human.Name(name, trackNameWidth), string(line), fmt.Sprintf("%.0f%% busy", 100*sum/float64(width))})
		}
	}
	return lines
}
