package ingest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"veloq-lsp/analysis/internal/source/gpu/tables"
)

// A recorded is an event as a test states it. Device work runs on thread 7, and other events on thread 1 unless they say otherwise.
type recorded struct {
	typ         tables.Type
	name        string
	start, end  int64
	thread      string
	correlation int64
	with        func(*Builder, *Event)
}

// derived is what the builder made of some events, whose names are distinct.
type derived struct {
	t     *testing.T
	dir   string
	names []string
	rows  []tables.EventRow
}

func derive(t *testing.T, events ...recorded) derived {
	t.Helper()
	b, d := NewBuilder(0), derived{t: t, dir: t.TempDir()}
	for _, r := range events {
		if r.thread == "" {
			r.thread = "1"
			if r.typ.OnDevice() {
				r.thread = "7"
			}
		}
		e := Event{
			Type: r.typ, Name: b.Text(r.name), Start: r.start, Duration: r.end - r.start,
			Thread: b.Thread(Thread{PID: b.Text("1"), TID: b.Text(r.thread)}), Correlation: tables.PackIf(r.correlation, r.correlation != 0),
		}
		if r.with != nil {
			r.with(b, &e)
		}
		b.Add(&e)
		d.names = append(d.names, r.name)
	}
	err := b.Write(t.Context(), d.dir)
	if err == nil {
		d.rows, err = parquet.ReadFile[tables.EventRow](filepath.Join(d.dir, tables.EventsFile))
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// is checks what a function gives for the named events.
func (d derived) is(what string, of func(tables.EventRow) any, want map[string]any) {
	d.t.Helper()
	got := map[string]any{}
	for name := range want {
		got[name] = of(d.rows[slices.Index(d.names, name)])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		d.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (d derived) parent(row tables.EventRow) any {
	if row.Parent < 0 {
		return "none"
	}
	return d.names[row.Parent]
}

// path returns the names of a call path, with spaces between them.
func (d derived) path(id int64) string {
	paths, err := tables.ReadPaths(d.dir)
	if err != nil {
		d.t.Fatal(err)
	}
	var names []string
	for at := slices.IndexFunc(paths, func(p tables.PathRow) bool { return p.ID == id }); at >= 0; at = int(paths[at].Parent) - 1 {
		if i := slices.IndexFunc(d.names, func(name string) bool { return tables.TextID(name) == paths[at].Name }); i >= 0 {
			names = slices.Insert(names, 0, d.names[i])
		}
	}
	return strings.Join(names, " ")
}

func numbered(number int64) func(*Builder, *Event) {
	return func(_ *Builder, e *Event) { e.Step = tables.Pack(number) }
}

func TestEventsNestByTimeOnTheirOwnThread(t *testing.T) {
	d := derive(t,
		recorded{typ: tables.Operator, name: "inner", start: 120_000, end: 150_000},
		recorded{typ: tables.Operator, name: "outer", start: 100_000, end: 200_000},
		recorded{typ: tables.Annotation, name: "same times", start: 100_000, end: 200_000},
		recorded{typ: tables.Operator, name: "second", start: 160_000, end: 200_000},
		recorded{typ: tables.Operator, name: "other thread", start: 130_000, end: 140_000, thread: "2"},
		recorded{typ: tables.Operator, name: "later", start: 200_000, end: 300_000},
	)
	d.is("parents", d.parent, map[string]any{
		"inner": "outer", "second": "outer", "outer": "same times", "same times": "none", "other thread": "none", "later": "none",
	})
	d.is("self times", func(row tables.EventRow) any { return int(row.Self) }, map[string]any{"same times": 0, "outer": 30_000, "inner": 30_000})
}

func TestAPairOfHalvesIsOneEvent(t *testing.T) {
	extent := func(extent Extent) func(*Builder, *Event) { return func(_ *Builder, e *Event) { e.Extent = extent } }
	d := derive(t,
		recorded{typ: tables.Other, name: "end", start: 90, end: 90, with: extent(Ends)},
		recorded{typ: tables.Operator, name: "paired", start: 10, end: 10, with: extent(Begins)},
		recorded{typ: tables.Operator, name: "never ended", start: 95, end: 95, with: extent(Begins)},
	)
	d.is("types and durations", func(row tables.EventRow) any { return fmt.Sprint(tables.Type(row.Type), " ", row.Duration) },
		map[string]any{"paired": "cpu-op 80", "never ended": "other 0"})
}

func TestDeviceWorkTakesTheContextOfItsLaunchCall(t *testing.T) {
	d := derive(t,
		recorded{typ: tables.Operator, name: "linear", start: 10, end: 90},
		recorded{typ: tables.Operator, name: "mm", start: 20, end: 80, with: func(b *Builder, e *Event) {
			e.Args[tables.ArgShapes], e.Args[tables.ArgTypes] = b.Text("[[2,3]]"), b.Text("[float16]")
		}},
		recorded{typ: tables.Runtime, name: "launch", start: 30, end: 50, correlation: 5},
		recorded{typ: tables.Driver, name: "driver call", start: 35, end: 45, correlation: 5},
		recorded{typ: tables.Runtime, name: "graph launch", start: 100, end: 110, correlation: 6},
		recorded{typ: tables.Kernel, name: "gemm", start: 200, end: 230, correlation: 5, with: func(b *Builder, e *Event) { e.Args[tables.ArgGrid] = b.Text("[8,1,1]") }},
		recorded{typ: tables.Kernel, name: "first", start: 240, end: 244, correlation: 6},
		recorded{typ: tables.Memcpy, name: "second", start: 250, end: 253, correlation: 6},
		recorded{typ: tables.Kernel, name: "queued earlier", start: 5, end: 9, correlation: 4},
	)
	d.is("launch calls", d.parent, map[string]any{"gemm": "launch", "first": "graph launch", "second": "graph launch", "queued earlier": "none"})
	d.is("device times", func(row tables.EventRow) any { return int(row.GPU) }, map[string]any{"linear": 30, "mm": 30, "graph launch": 7, "driver call": 0})
	d.is("paths", func(row tables.EventRow) any { return d.path(row.Path) }, map[string]any{"gemm": "linear mm launch", "queued earlier": ""})

	signatures, err := tables.ReadSignatures(d.dir)
	if err != nil {
		t.Fatal(err)
	}
	d.is("signatures", func(row tables.EventRow) any { return *signatures[row.Signature] }, map[string]any{
		"mm":   tables.Signature{tables.ArgShapes: "[[2,3]]", tables.ArgTypes: "[float16]"},
		"gemm": tables.Signature{tables.ArgShapes: "[[2,3]]", tables.ArgTypes: "[float16]", tables.ArgGrid: "[8,1,1]"},
	})
}

func TestWorkHasTheStepOfItsLaunchCall(t *testing.T) {
	d := derive(t,
		recorded{typ: tables.Step, name: "step 4", start: 100, end: 200, with: numbered(4)},
		recorded{typ: tables.Step, name: "step 5", start: 200, end: 300, with: numbered(5)},
		recorded{typ: tables.Operator, name: "before", start: 10, end: 20},
		recorded{typ: tables.Operator, name: "on another thread", start: 210, end: 220, thread: "2"},
		recorded{typ: tables.Runtime, name: "launch", start: 150, end: 160, correlation: 1},
		recorded{typ: tables.Kernel, name: "runs a step later", start: 250, end: 280, correlation: 1},
	)
	d.is("steps", func(row tables.EventRow) any { return row.Step.String() }, map[string]any{
		"before": "none", "on another thread": "5", "launch": "4", "runs a step later": "4", "step 5": "5",
	})
	d.is("device times", func(row tables.EventRow) any { return int(row.StepGPU) }, map[string]any{"step 4": 30, "step 5": 0})
}

func TestBackwardWorkIsChargedToTheStackOfItsForwardOperator(t *testing.T) {
	const node = "autograd::engine::evaluate_function: MmBackward0"
	sequenced := func(_ *Builder, e *Event) { e.Sequence = tables.Pack(9) }
	d := derive(t,
		recorded{typ: tables.Python, name: "train", start: 0, end: 1000},
		recorded{typ: tables.Python, name: "forward", start: 10, end: 100},
		recorded{typ: tables.Operator, name: "mm", start: 20, end: 50, with: sequenced},
		recorded{typ: tables.Python, name: "backward", start: 200, end: 400},
		recorded{typ: tables.Operator, name: node, start: 220, end: 300, thread: "2", with: sequenced},
		recorded{typ: tables.Runtime, name: "launch", start: 230, end: 240, thread: "2", correlation: 1},
		recorded{typ: tables.Kernel, name: "gradient", start: 250, end: 290, correlation: 1},
		recorded{typ: tables.Operator, name: "listed", start: 2000, end: 2010, with: func(_ *Builder, e *Event) {
			e.CallStack = &CallStack{Frames: []string{"train", "backward"}}
		}},
	)
	d.is("attributed stacks", func(row tables.EventRow) any { return d.path(row.AttributedStack) }, map[string]any{
		"mm": "train forward", node: "train forward", "gradient": "train forward", "listed": "train backward",
	})
	d.is("call stacks", func(row tables.EventRow) any { return d.path(row.CallStack) }, map[string]any{
		"mm": "train forward mm", "launch": node + " launch",
	})
}
