package trace

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"veloq-lsp/analysis/internal/relation"
	"veloq-lsp/analysis/internal/source/gpu/tables"
	"veloq-lsp/diagnostics"
)

// The kernels of a graph replay have one launch call between them, and so no operators, shapes or stacks.
// A trace of the graph's capture has those, for calls that launched nothing. The n-th call belongs to the replay's n-th item.

var codeUnpaired = Codes.Add(diagnostics.Warning, "gpu.capture-unpaired", "Some graph replays could not be paired with the trace in `capture`.",
	"A replay is paired with a captured graph that has as many launches, of the same kinds and, where they are recorded, with the same kernels and grids. "+
		"If no graph fits, or several do and their operators differ, its kernels stay under `(graph)`, since a guess would give them wrong shapes. "+
		"Profile the capture of the graph that is replayed, with `record_shapes=True`. A server captures one graph for each batch size.")

// A CapturedCall is a launch call that was recorded into a graph.
type CapturedCall struct {
	// Operators are those around it, outermost first.
	Operators []CapturedOperator

	index                                   int64 // Its place in the capture's calls.
	event, path, attributedStack, callStack int64
	isKernel                                bool
	kernel, grid                            string // Each is empty if it was not recorded.
}

// A CapturedOperator is an operator that ran during a graph's capture.
type CapturedOperator struct{ ID, Name, Path, Shape, Signature int64 }

// shape returns that of the innermost operator, as device work has.
func (c *CapturedCall) shape() int64 {
	if len(c.Operators) == 0 {
		return 0
	}
	return c.Operators[len(c.Operators)-1].Shape
}

// A capture is a trace in which graphs were captured.
type capture struct {
	*Trace
	calls  []*CapturedCall   // Those of all graphs.
	graphs [][]*CapturedCall // Each is a part of calls.
}

// CapturedCalls lists the calls that the column captured_call of Events indexes.
func (t *Trace) CapturedCalls() []*CapturedCall {
	if t.capture == nil {
		return nil
	}
	return t.capture.calls
}

// FilesWithCapture returns the trace's files, and then those of its capture, whose call paths and signatures its events may have.
func (t *Trace) FilesWithCapture() []*File {
	if t.capture == nil {
		return t.Files
	}
	return slices.Concat(t.Files, t.capture.Files)
}

// takeCapture pairs the trace's replays with the graphs of a capture, or of the one that its whole trace has.
func (t *Trace) takeCapture(ctx context.Context, captured *Trace) error {
	if t.whole != nil {
		t.capture = t.whole.capture
	} else if captured != nil {
		t.capture = &capture{Trace: captured}
		signatures, err := captured.Signatures()
		for _, f := range captured.Files {
			if err == nil {
				err = t.capture.readFile(ctx, f, signatures)
			}
		}
		if err != nil {
			return err
		}
	}
	if t.capture == nil {
		return nil
	}
	for _, n := range t.capture.Names.List {
		if t.Names.byID[n.ID] == nil { // It names no event of this trace.
			t.Names.byID[n.ID] = &Name{ID: n.ID, Text: n.Text}
		}
	}
	return t.pairReplays(ctx)
}

var launchesWork = regexp.MustCompile(`Launch(Cooperative)?Kernel|Mem(cpy|set)`)

func (c *capture) readFile(ctx context.Context, f *File, signatures map[int64]*tables.Signature) error {
	type hostEvent struct {
		CapturedOperator
		typ    tables.Type
		parent int64
	}
	events := map[int64]hostEvent{}
	var e hostEvent
	var call CapturedCall
	graphStart := -1 // The index of the first call of the graph that is being captured.
	// Calls of any thread count, since autograd's thread launches the backward pass into the same graph.
	return c.Store.Scan(ctx, relation.Q(`SELECT event, type, parent, name, path, shape, signature, attributed_stack, call_stack FROM ?
		WHERE type <= ? AND type != ? ORDER BY start, duration DESC, type, event`, c.Events([]*File{f}), tables.Driver, tables.Python),
		[]any{&call.event, &e.typ, &e.parent, &e.Name, &e.Path, &e.Shape, &e.Signature, &call.attributedStack, &call.callStack}, func() error {
			e.ID = f.Index<<32 | call.event
			events[call.event] = e
			outer, nested := events[e.parent]
			name := c.Names.Text(e.Name)
			switch {
			case !e.typ.Launches() || nested && outer.typ.Launches(): // A driver call inside a runtime call is the same launch.
			case strings.Contains(name, "StreamBeginCapture"):
				graphStart = len(c.calls)
			case strings.Contains(name, "StreamEndCapture") && graphStart >= 0:
				c.graphs, graphStart = append(c.graphs, slices.Clone(c.calls[graphStart:])), -1
			case graphStart >= 0 && launchesWork.MatchString(name):
				found := call
				found.path, found.isKernel = e.Path, strings.Contains(name, "Kernel")
				if signature := signatures[e.Signature]; signature != nil {
					found.kernel, found.grid = signature[tables.ArgKernel], signature[tables.ArgGrid]
				}
				for ; nested; outer, nested = events[outer.parent] {
					if outer.typ == tables.Operator {
						found.Operators = slices.Insert(found.Operators, 0, outer.CapturedOperator)
					}
				}
				found.index = int64(len(c.calls))
				c.calls = append(c.calls, &found)
			}
			return nil
		})
}

// A replayedItem is one kernel, copy or fill of a replay.
type replayedItem struct {
	isKernel   bool
	name, grid string
}

// fits reports whether nothing that was recorded tells the item from the call. A runtime may carry out a copy or a fill as a kernel.
func (item replayedItem) fits(call *CapturedCall) bool {
	return !call.isKernel || item.isKernel && (call.kernel == "" || call.kernel == item.name)
}

// graphOf returns the captured graph that some items replay, or nil if there is none or it is in doubt.
func (c *capture) graphOf(items []replayedItem) []*CapturedCall {
	keep := func(graphs [][]*CapturedCall, test func(replayedItem, *CapturedCall) bool) [][]*CapturedCall {
		return slices.DeleteFunc(slices.Clone(graphs), func(calls []*CapturedCall) bool { return !slices.EqualFunc(items, calls, test) })
	}
	fitting := keep(c.graphs, replayedItem.fits)
	if len(fitting) > 1 { // The graphs of different batch sizes often have the same kernels.
		fitting = keep(fitting, func(item replayedItem, call *CapturedCall) bool {
			return !call.isKernel || call.grid == "" || call.grid == item.grid
		})
	}
	for _, other := range fitting {
		if !slices.EqualFunc(fitting[0], other, func(a, b *CapturedCall) bool { return a.path == b.path && a.shape() == b.shape() }) {
			return nil
		}
	}
	if len(fitting) == 0 {
		return nil
	}
	return fitting[0]
}
