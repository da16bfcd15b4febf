package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	editCount = 40
	// keystroke is the pause between two edits or requests: fast typing.
	keystroke = 30 * time.Millisecond
	// editedLine is where specText puts the query that is edited.
	editedLine = 2
)

// specText returns a spec whose first query takes the events that last over some nanoseconds, followed by other queries.
func specText(t trace, keys string, over, others int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "traces: {run: %q}\nqueries:\n  edited: {%s, duration: '>%dns'}\n", t.path, keys, over)
	for i := range others {
		fmt.Fprintf(&text, "  other%d: {verb: stats, type: kernel, limit: %d}\n", i, i+1)
	}
	return text.String()
}

// edits measures the time from an edit to its new inlay hint.
func (b *bench) edits(ctx context.Context) error {
	t, yardstick, err := b.warmed(ctx, trainingTrace)
	if err != nil {
		return err
	}
	const kernelStats = "verb: stats, type: kernel"
	var alone []time.Duration
	for _, keys := range []string{kernelStats, "verb: stats", "verb: search", "verb: search, name: '*gemm*', sort: 'duration:desc'"} {
		times, err := b.editTimes(ctx, t, keys, 0)
		if err != nil {
			return err
		}
		if keys == kernelStats {
			alone = times
		}
		p95 := percentile(times, 95)
		ratio(&b.report, fmt.Sprintf("Edit to hint, p95, `%s` (%s): time to `json.load`'s", keys, seconds(p95)), p95, yardstick.wall, 1.0/200)
	}
	among, err := b.editTimes(ctx, t, kernelStats, 49)
	if err != nil {
		return err
	}
	// If one other query ran again, the time would double.
	ratio(&b.report, "Edit to hint among 50 queries: time to that of the query alone", percentile(among, 50), percentile(alone, 50), 1.5)
	return nil
}

// editTimes gives a query one new threshold after another, so that no answer is remembered, and times each until its hint is back.
func (b *bench) editTimes(ctx context.Context, t trace, keys string, others int) (times []time.Duration, err error) {
	e, err := b.openSpec(ctx, specText(t, keys, 0, others))
	if err != nil {
		return nil, err
	}
	e.await(&e.evaluated, e.version)
	for over := 1; over <= editCount && e.err == nil; over++ {
		time.Sleep(keystroke)
		times = append(times, timed(func() {
			// An edited query has no hint until it has its new one. As editors do, ask at once and after each refresh.
			e.edit(specText(t, keys, over, others))
			for seen := e.refreshes; e.err == nil && e.hints()[editedLine] == ""; seen = e.refreshes {
				e.await(&e.refreshes, seen+1)
			}
		}))
	}
	if hints := e.hints(); e.err == nil && (len(hints) != 2+others || !strings.Contains(hints[editedLine], " · ")) {
		e.err = fmt.Errorf("%s has the hints %v, which are not its answers", keys, hints)
	}
	return times, e.close()
}

// busy compares the server's latency while it reads a large trace with its latency afterwards.
func (b *bench) busy(ctx context.Context) error {
	t, err := b.tiled(trainingTrace, 10*b.size, ".json")
	if err := errors.Join(err, os.RemoveAll(b.cache())); err != nil {
		return err
	}
	text := specText(t, "verb: stats, type: kernel", 0, 0)
	e, err := b.openSpec(ctx, text)
	if err != nil {
		return err
	}
	const onVerb, inType = len("  edited: {ve"), len("  edited: {verb: stats, type: k")
	probes := []struct {
		name string
		do   func()
	}{
		{"Text diagnostics", func() {
			e.edit(fmt.Sprintf("%smistake%d: 1\n", text, e.version))
			e.await(&e.diagnosed, e.version)
		}},
		{"Hover", func() { e.at("textDocument/hover", editedLine, onVerb) }},
		{"Completion", func() { e.at("textDocument/completion", editedLine, inType) }},
	}
	sample := func(more func(taken int) bool) [][]time.Duration {
		times := make([][]time.Duration, len(probes))
		for taken := 0; e.err == nil && (taken == 0 || more(taken)); taken++ {
			for i, probe := range probes {
				time.Sleep(keystroke)
				times[i] = append(times[i], timed(probe.do))
			}
		}
		return times
	}
	loading := sample(func(int) bool { return e.evaluated == 0 })
	idle := sample(func(taken int) bool { return taken < editCount })
	if err := e.close(); err != nil {
		return err
	}
	for i, probe := range probes {
		during, after := percentile(loading[i], 50), percentile(idle[i], 50)
		ratio(&b.report, fmt.Sprintf("%s while a trace loads (%s; p95 %s): time to idle", probe.name, seconds(during), seconds(percentile(loading[i], 95))), during, after, 3)
	}
	return nil
}
