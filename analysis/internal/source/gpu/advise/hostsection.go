package advise

import (
	"cmp"
	"fmt"
	"slices"

	"veloq-lsp/analysis/internal/human"
	"veloq-lsp/analysis/internal/source/gpu/analyze/dependency"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/analysis/internal/source/gpu/trace"
)

var hostSection = &Rule{
	Code: code("host-section", "The device waits while the host runs long sections of its own.",
		"At least 20% of the critical path is host time in stretches of over a millisecond that launch nothing: preprocessing, logging, metrics or a slow loop. "+
			"Move that work to the DataLoader's workers, to another thread or to the device. If the section is `Python GC`, it is a pause of the garbage collector, "+
			"which the profiler records with `record_python_gc_info`. The gain is an upper bound.", `
loader = DataLoader(dataset, collate_fn=tokenize, num_workers=8)  # Was: batch = tokenize(batch), in the loop.
gc.freeze()  # For a GC pause: later collections pass over all that exists now.
`),
	Unit: ofSteps, UpperBound: true, threshold: 20, find: findHostSection,
}

const garbageCollection = "Python GC"

func findHostSection(r *rank) (pattern, error) {
	blocking := make([]dependency.Event, len(r.Waits()))
	for i, wait := range r.Waits() {
		blocking[i] = wait.Call
	}
	time := r.hostPieces().long.Subtract(r.Time(blocking))
	return pattern{measure: r.onPath(time), remedy: dependency.ScaleHost(time, 0), describe: func(f *Finding) error {
		t, err := r.tallyPath(time, nil)
		if err != nil {
			return err
		}
		f.Place = t.place()
		f.Operator = t.section()
		f.Seen = fmt.Sprintf("Host sections of over 1 ms that launch nothing are %s of %s.", human.Percent(f.Measure), r.period())
		f.Assumption = "if those sections took no time"
		f.Remedy = "Move that work to the DataLoader's workers, to another thread or to the device."
		f.Evidence = query("critical-path", "group-by", "kind,name")
		switch {
		case f.Operator == garbageCollection:
			f.Seen += " Most of that is a GC pause."
			f.Remedy = "Call gc.freeze() after setting up, or collect on all ranks at once."
		case f.Operator != "":
			f.Seen += " Most of that is in " + shortName(f.Operator) + "."
		case !r.File.HasPythonStack:
			f.Seen += " No one annotation covers most of that. To name the functions, capture with " + r.File.HowToCapture(tables.StacksOption) + "."
		}
		if f.Operator != "" {
			f.Evidence = query("search", "name", f.Operator, "sort", "duration:desc")
		}
		return nil
	}}, nil
}

// section returns the innermost frame, annotation or operator that covers most of the time, or "" if none does.
// Of those that cover over half, the one that covers least is the innermost. Of equals, it is the shortest.
func (t *tally) section() string {
	covered := map[int64]int64{}
	for i, path := range t.List {
		if t.byPath[i] > 0 {
			coverNames(covered, path, t.byPath[i])
		}
		if t.byStack[i] > 0 {
			coverNames(covered, path, t.byStack[i])
		}
	}
	var most []*trace.Name
	for id, time := range covered {
		if 2*time > t.total {
			most = append(most, t.trace.Names.Find(id))
		}
	}
	if len(most) == 0 {
		return ""
	}
	return slices.MinFunc(most, func(a, b *trace.Name) int {
		return cmp.Or(cmp.Compare(covered[a.ID], covered[b.ID]), cmp.Compare(a.Total, b.Total), cmp.Compare(a.Text, b.Text))
	}).Text
}

// coverNames adds some time to each name on a path, once.
func coverNames(covered map[int64]int64, path *trace.Path, time int64) {
	seen := map[int64]bool{}
	for p := path; p != nil; p = p.Outer {
		if p.Name != 0 && p.LastType() != tables.Step && !seen[p.Name] {
			covered[p.Name] += time
			seen[p.Name] = true
		}
	}
}
